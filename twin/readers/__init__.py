"""Users' files in: YAML, tables, and the recordings that acquisition systems write."""
