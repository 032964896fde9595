"""Arithmetic on small arrays in which NaN stands for what is unknown. numpy's own functions for it are slow to call."""

import numpy as np

from geartwin.simulation.aliases import Array


def or_zero(values: Array) -> Array:
    """With 0 for NaN."""
    return np.where(np.isnan(values), 0, values)


def known_mean(values: Array) -> Array:
    """Over the first axis, of what is not NaN."""
    count = np.isfinite(values).sum(axis=0)
    return np.asarray(or_zero(values).sum(axis=0) / np.where(count, count, np.nan))
