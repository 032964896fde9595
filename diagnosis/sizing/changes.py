"""How a gear's synchronous average has changed, whatever its phase.

The measures take complex amplitudes, channels × harmonics of the gear's turn.
For a burst, give only the harmonics that no mesh and no faster shaft has too: those have phases of their own.
"""

import numpy as np
from scipy import fft

from geartwin.identification.averages import waveform
from geartwin.simulation.aliases import Array

_WINDOW_TEETH = 6  # a tooth is in mesh for up to three, and the housing rings on
_PICKED = 2.0  # scatters by which the highest window stands above the others, with no burst at all


def burst(teeth: int, now: Array, before: Array) -> tuple[Array, Array]:
    """For each channel, the energy that is new in a few teeth's part of the turn, beyond what is new all round;
    and its scatter.
    """
    before = turned(before, now)
    samples = fft.next_fast_len(4 * now.shape[1])
    width = max(round(samples * min(_WINDOW_TEETH / teeth, 1 / 3)), 1)
    squares = np.cumsum(np.tile(waveform(now - before, samples) ** 2, 2), axis=1) / samples
    windows = squares[:, width : width + samples] - squares[:, :samples]
    peak = int((windows / (windows.mean(axis=1, keepdims=True) + 1e-30)).sum(axis=0).argmax())
    others = np.roll(windows, -peak, axis=1)[:, width : samples - width + 1]
    energy = windows[:, peak] - others.mean(axis=1)
    # The burst also beats with the background, by 2 √(their product / the window's degrees of freedom).
    beating = 2 * np.maximum(energy, 0) * others.var(axis=1) / (others.mean(axis=1) + 1e-30)
    return energy, np.sqrt((_PICKED * others.std(axis=1)) ** 2 + beating) + 1e-30


def likeness(one: Array, other: Array) -> float:
    """The correlation of two averages, at the angle where it is highest."""
    return float(np.vdot(turned(one, other), other).real / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-30))


def likely_shifts(teeth: int, later: Array, first: Array) -> list[int]:
    """By how many teeth one change comes later in the turn than a like one; the likeliest first."""
    product = (later * first.conj()).sum(axis=0)
    delays = np.exp(2j * np.pi * np.outer(np.arange(teeth), np.arange(len(product))) / teeth)
    return np.argsort(-np.abs(delays @ product)).tolist()


def turned(spectrum: Array, onto: Array) -> Array:
    """Turned through the angle at which it is most like the other."""
    numbers, size = np.arange(spectrum.shape[1]), fft.next_fast_len(16 * spectrum.shape[1])
    product = (onto * spectrum.conj() / (np.square(np.abs(spectrum)).sum(axis=1, keepdims=True) + 1e-30)).sum(axis=0)
    angle = 2 * np.pi * fft.irfft(product, size).argmax() / size
    for _ in range(3):  # Newton's method
        terms = product * np.exp(1j * numbers * angle)
        angle -= (numbers @ terms).imag / ((numbers**2 @ terms).real + 1e-30)
    return spectrum * np.exp(-1j * numbers * angle)


def line_changes(teeth: int, now: Array, before: Array) -> Array:
    """In dB, of the gear's own order, the mesh harmonics and their first sidebands. Weak lines hardly change."""
    numbers = np.arange(now.shape[1])
    kept = (numbers > 0) & ((numbers + 1) % teeth <= 2)
    now, before = np.abs(now) ** 2, np.abs(before) ** 2
    floor = np.median(before, axis=1, keepdims=True) + 1e-30
    return 10 * np.log10((now[:, kept] + floor) / (before[:, kept] + floor)).ravel()
