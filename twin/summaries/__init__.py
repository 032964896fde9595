"""What `geartwin show` says of each kind of file: plain values, and the same as text."""
