"""What the commands say of each kind of file and result: plain values for JSON, and the same as text."""
