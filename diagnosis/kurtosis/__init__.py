"""Spectral kurtosis: a map of damaged teeth, and its adaptation to a new operating condition."""
