"""The size of a known fault, fitted by simulating it."""
