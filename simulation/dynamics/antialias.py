"""The acquisition system's anti-alias filter: flat to 0.4 of the sample rate, and 70 dB down from 0.5 on."""

from functools import lru_cache

import numpy as np

from geartwin.simulation.aliases import Array

REACH = 22
"""Samples to each side of the middle. With the window below, from Kaiser's formulas for 70 dB over 0.1 of the rate."""
PASSBAND = 0.4
_CUTOFF, _KAISER_BETA = 0.45, 6.76


def impulse_response(offsets: Array) -> Array:
    """At offsets in samples, within `REACH`; its integral is 1."""
    window = np.i0(_KAISER_BETA * np.sqrt(1 - (offsets / REACH) ** 2)) / np.i0(_KAISER_BETA)
    return 2 * _CUTOFF * np.sinc(2 * _CUTOFF * offsets) * window


@lru_cache(maxsize=128)
def decimating_taps(steps_per_sample: int, averages: int, differentiate: bool) -> Array:
    """The filter for values in the middle of each step. It undoes the droop of so many `averages` over one step, and
    may differentiate, per sample.
    """
    count = 2 * REACH * steps_per_sample
    taps = impulse_response((np.arange(count) + 0.5) / steps_per_sample - REACH) / steps_per_sample
    per_sample = np.fft.rfftfreq(4 * count, 1 / steps_per_sample)
    correction = np.sinc(per_sample / steps_per_sample) ** -averages * (per_sample <= 0.5)
    # Negative, because the kernel correlates with the taps.
    slope = -2j * np.pi * per_sample if differentiate else 1.0
    taps = np.fft.irfft(np.fft.rfft(taps, 4 * count) * correction * slope)[:count]
    return taps - taps.mean() if differentiate else taps
