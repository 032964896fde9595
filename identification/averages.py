"""Synchronous averages, and their Fourier coefficients: the amplitudes at exact shaft orders."""

import math
from fractions import Fraction

import numpy as np
from scipy import fft

from geartwin.identification.resampling import fold, wrap
from geartwin.identification.tracking import Tracked
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

_OVERSAMPLING = 4
_TAPERED = 0.25


def order_spectrum(tracked: Tracked, gearbox: Gearbox, gear: str) -> Array:
    """Complex amplitudes c in m/s², channels × harmonics, with x = Re Σ c[k] exp(2πi k θ) at θ turns of a gear.

    c[0] is the mean and c[teeth] the mesh line. The turns of a planetary gear are counted from its carrier.
    """
    gearbox.check_gear(gear, ())
    return harmonics(tracked, float(kinematics(gearbox).gears[gear].order), f'"{gear}"')


def synchronous_average(tracked: Tracked, gearbox: Gearbox, gear: str, samples: int | None = None) -> Array:
    """The mean turn of a gear, channels × samples in m/s². By default it is sampled as densely as `tracked`."""
    if samples is not None and samples < 2:
        raise InputError(f"An average cannot have {samples} samples. Give 2 or more.")
    spectrum = order_spectrum(tracked, gearbox, gear)
    return waveform(spectrum, samples or math.ceil(tracked.rate / kinematics(gearbox).gears[gear].order - 1e-6))


def hunting_tooth_average(tracked: Tracked, gearbox: Gearbox, *gears: str) -> Array:
    """The mean over the period in which these gears (default: all) bring every pair of their teeth together."""
    for gear in gears:
        gearbox.check_gear(gear, ())
    period = kinematics(gearbox).period(*gears)
    return waveform(harmonics(tracked, float(1 / period), "the hunting-tooth period"), math.ceil(tracked.rate * period))


def can_average(tracked: Tracked, order: float) -> bool:
    """Whether there is a whole turn at this order. A synchronous average must hold whole turns and nothing more."""
    if tracked.angle is None:
        turns = tracked.turns * order / tracked.shaft_order
        return math.isclose(turns, round(turns))
    return tracked.turns * order > 1 - 1e-9


def harmonics(tracked: Tracked, order: float, what: str = "that shaft") -> Array:
    """Complex amplitudes at 0, 1, 2, … times any order of the input shaft, up to the Nyquist order.

    The weights are a box of whole turns with smooth ends, so every angle counts equally, harmonics do not leak into
    each other, and lines of other shafts leak far less than in a plain mean.
    """
    if not can_average(tracked, order):
        if tracked.angle is None:
            raise InputError(f"{tracked.name} is a synchronous average of another shaft, which says nothing of {what}.")
        raise InputError(
            f"{tracked.name}: too few revolutions: one turn of {what} takes {1 / order:.4g} of the input shaft, and "
            f"there are {tracked.turns}. Record for longer."
        )
    period, samples = tracked.rate / order, tracked.signals.shape[1]
    count = math.ceil(period / 2 - 1e-6)
    if tracked.angle is None:
        spectrum = fft.rfft(tracked.signals, norm="forward")[:, :: round(samples / period)][:, :count]
    else:
        flat = period * max(math.floor((1 - _TAPERED) * samples / period), 1)
        spectrum = _sums(tracked, order, count, flat, max(samples - flat, 0.5)) / flat
    spectrum[:, 1:] *= 2
    return np.asarray(spectrum)


def _sums(tracked: Tracked, order: float, count: int, flat: float, ramp: float) -> Array:
    """Tapered Fourier sums at the first multiples of an order.

    If a few input turns make whole turns at that order, the samples wrap onto them exactly. Otherwise this is a
    non-uniform FFT: samples are spread on a fine circle with a cubic B-spline, whose spectrum, sinc⁴, is divided out.
    """
    channels, ratio = len(tracked.signals), Fraction(order).limit_denominator(max(tracked.turns // 4, 1))
    if math.isclose(ratio, order, rel_tol=1e-14):
        grid = np.zeros((channels, ratio.denominator * tracked.samples_per_rev))
        wrap(tracked.signals, flat, ramp, grid)
        grid = np.roll(grid, tracked.start * tracked.samples_per_rev, axis=1)
        return np.asarray(fft.rfft(grid)[:, :: ratio.numerator][:, :count])
    cells = fft.next_fast_len(math.ceil(_OVERSAMPLING * tracked.rate / order), real=True)
    grid = np.zeros((channels, cells + 3))
    fold(tracked.signals, tracked.start * order % 1 * cells, cells * order / tracked.rate, flat, ramp, grid)
    grid[:, :3] += grid[:, cells:]
    cycles = np.arange(count) / cells
    return np.asarray(fft.rfft(grid[:, :cells])[:, :count] * (np.exp(2j * np.pi * cycles) / np.sinc(cycles) ** 4))


def waveform(spectrum: Array, samples: int) -> Array:
    """One turn from its complex amplitudes (the last axis), without the harmonics that so many samples cannot hold."""
    halved = spectrum[..., : (samples + 1) // 2] / 2
    halved[..., 0] *= 2
    return np.asarray(fft.irfft(halved, samples, norm="forward"))
