"""How a gear's synchronous average has changed, whatever its phase.

Both measures take complex amplitudes, channels × harmonics of the gear's turn, and give values and their scatter.
"""

import numpy as np
from scipy import fft

from geartwin.identification.averages import waveform
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

_WINDOW_TEETH = 6  # a tooth is in mesh for up to three, and the housing rings on
_PICKED = 2.0  # scatters by which the highest window stands above the others, with no burst at all


def burst(gearbox: Gearbox, gear: str, now: Array, before: Array) -> tuple[Array, Array]:
    """For each channel, the energy that is new in a few teeth's part of the turn, beyond what is new all round."""
    motion, numbers = kinematics(gearbox), np.arange(now.shape[1])
    own = motion.gears[gear]
    # A line of a faster shaft has a phase of its own, and the mesh lines drift with more than one tooth's health.
    shared = [(own.order / each.order).denominator for each in motion.gears.values() if each.order > own.order]
    kept = np.all([numbers % step > 0 for step in (own.teeth, *shared)], axis=0)
    now, before = now * kept, _turned(before * kept, now * kept)
    samples = fft.next_fast_len(4 * len(numbers))
    width = max(round(samples * min(_WINDOW_TEETH / own.teeth, 1 / 3)), 1)
    squares = np.cumsum(np.tile(waveform(now - before, samples) ** 2, 2), axis=1) / samples
    windows = squares[:, width : width + samples] - squares[:, :samples]
    peak = int((windows / (windows.mean(axis=1, keepdims=True) + 1e-30)).sum(axis=0).argmax())
    others = np.roll(windows, -peak, axis=1)[:, width : samples - width + 1]
    energy = windows[:, peak] - others.mean(axis=1)
    # The burst also beats with the background, by 2 √(their product / the window's degrees of freedom).
    beating = 2 * np.maximum(energy, 0) * others.var(axis=1) / (others.mean(axis=1) + 1e-30)
    return energy, np.sqrt((_PICKED * others.std(axis=1)) ** 2 + beating) + 1e-30


def _turned(spectrum: Array, onto: Array) -> Array:
    """Turned through the angle at which it is most like the other."""
    numbers, size = np.arange(spectrum.shape[1]), fft.next_fast_len(16 * spectrum.shape[1])
    product = (onto * spectrum.conj() / (np.square(np.abs(spectrum)).sum(axis=1, keepdims=True) + 1e-30)).sum(axis=0)
    angle = 2 * np.pi * fft.irfft(product, size).argmax() / size
    for _ in range(3):  # Newton's method
        terms = product * np.exp(1j * numbers * angle)
        angle -= (numbers @ terms).imag / ((numbers**2 @ terms).real + 1e-30)
    return spectrum * np.exp(-1j * numbers * angle)


def line_changes(gearbox: Gearbox, gear: str, now: Array, before: Array) -> tuple[Array, Array]:
    """In dB, of the gear's own order, the mesh harmonics and their first sidebands. Weak lines hardly change."""
    teeth, numbers = gearbox.gears[gear].teeth, np.arange(now.shape[1])
    kept = (numbers > 0) & ((numbers + 1) % teeth <= 2)
    now, before = np.abs(now) ** 2, np.abs(before) ** 2
    floor = np.median(before, axis=1, keepdims=True) + 1e-30
    changes = 10 * np.log10((now[:, kept] + floor) / (before[:, kept] + floor)).ravel()
    return changes, np.ones(len(changes))
