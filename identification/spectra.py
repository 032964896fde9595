"""What all spectra here share: the window, and the level between their lines."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from geartwin.simulation.aliases import Array


def hann(length: int) -> Array:
    """The periodic window, in single precision."""
    return np.asarray(np.sin(np.arange(length, dtype=np.float32) * np.float32(np.pi / length)) ** 2)


def floor_under(power: Array, width: int) -> Array:
    """The level between the lines of spectra (the last axis): medians of `width` bins, joined up."""
    width = min(width, power.shape[-1])
    stride = max(width // 2, 1)
    medians = np.sort(sliding_window_view(power, width, axis=-1)[..., ::stride, :])[..., width // 2, None]
    ramps = medians[..., :-1, :] + np.diff(medians, axis=-2) * (np.arange(stride, dtype=power.dtype) / stride)
    floor, end = np.empty_like(power), width // 2 + stride * ramps.shape[-2]
    floor[..., : width // 2], floor[..., end:] = medians[..., 0, :], medians[..., -1, :]
    floor[..., width // 2 : end] = ramps.reshape(*power.shape[:-1], -1)
    # Without a limit, the rounding errors of a noise-free signal would count as lines.
    return np.asarray(np.maximum(floor, 1e-7 * power.max(axis=-1, keepdims=True) + np.finfo(power.dtype).tiny))
