"""The published prognosers, which make a health index of each recording and extrapolate it."""
