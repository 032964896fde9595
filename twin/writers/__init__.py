"""Recordings and tables out, in formats that other programs read."""
