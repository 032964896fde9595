"""Fitting a gearbox to healthy recordings."""
