"""Recordings from the files that acquisition systems write."""
