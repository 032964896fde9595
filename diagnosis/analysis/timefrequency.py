"""Short-time Fourier transforms and Morlet scalograms, along the last axis of any array."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError, suggest

MORLET_CENTRE = 5.0
"""In radians per sample at scale 1, so scale s lies at 5 / (2π s) of the sample rate."""

_WINDOWS = {"hann": 0.5, "hamming": 0.54}
_SCALES = range(1, 21)


def stft(
    signals: ArrayLike, length: int = 256, hop: int | None = None, window: str = "hann", fft_length: int | None = None
) -> Array:
    """Complex amplitudes, … × frequencies × frames, so that a sine of amplitude A reads A.

    Frame j starts at sample j × `hop` (default: half the `length`), and none reaches past the signal. Row k lies at
    k / `fft_length` of the sample rate. Single precision stays single.
    """
    signals = np.asarray(signals)
    if window not in _WINDOWS:
        raise InputError(f'There is no window "{window}". {suggest(window, _WINDOWS)}')
    if not 2 <= length <= min(signals.shape[-1], fft_length or length) or (hop is not None and hop < 1):
        raise InputError(
            f"A window of {length} samples does not fit a signal of {signals.shape[-1]}, or its hop or FFT. Give 2 or "
            "more, no more than either length, and a hop of 1 or more."
        )
    weights = _WINDOWS[window] - (1 - _WINDOWS[window]) * np.cos(2 * np.pi * np.arange(length) / length)
    weights = (2 * weights / weights.sum()).astype(np.result_type(signals.dtype, np.float32))
    frames = sliding_window_view(signals, length, axis=-1)[..., :: hop or length // 2, :]
    return np.asarray(fft.rfft(frames * weights, fft_length)).swapaxes(-1, -2)


def morlet_scalogram(signals: ArrayLike, scales: ArrayLike = _SCALES) -> Array:
    """Magnitudes, … × scales × samples, of the transform with the wavelet exp(5it − t²/2), t = sample / scale.

    A sine of amplitude A reads A at its own scale. Beyond its ends the signal is taken to stay at its mean. Single
    precision stays single.
    """
    signals, scales = np.asarray(signals), np.atleast_1d(np.asarray(scales, dtype=float))
    samples = signals.shape[-1]
    if not (scales.min() > 0 and scales.max() <= samples):
        raise InputError(
            f"Scales run from {scales.min():g} to {scales.max():g}. Keep them above 0 and up to {samples}."
        )
    length = fft.next_fast_len(samples + math.ceil(5 * scales.max()))
    spectrum = fft.rfft(signals - signals.mean(axis=-1, keepdims=True), length)
    gains = 2 * np.exp(-((np.outer(scales, 2 * np.pi * fft.rfftfreq(length)) - MORLET_CENTRE) ** 2) / 2)
    gains[gains < 1e-12] = 0  # Denormal numbers are slow.
    return np.asarray(
        np.abs(fft.ifft(spectrum[..., None, :] * gains.astype(spectrum.real.dtype), length)[..., :samples])
    )
