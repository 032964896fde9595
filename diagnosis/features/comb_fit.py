"""Every gear's harmonics, fitted to a recording all at once.

A synchronous average lets through those lines of other shafts that lie within a few bins of its own. That leak is as
large as a small crack. A joint least-squares fit under a Hann weight has none, and leaves the non-synchronous rest.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

import numpy as np
from scipy import fft
from scipy.linalg import solveh_banded
from scipy.ndimage import uniform_filter1d

from geartwin.identification.averages import can_average
from geartwin.identification.tracking import Tracked
from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

MESH_HARMONICS = 10
_REACH = 8  # bins either side of a line that its window touches
_CLOSEST = 2.0  # bins between a gear's harmonics: it has to make as many turns
_RIDGE = 1e-5
_REPEATS = 4  # of a synchronous average, to part its lines
_QUIETEST = 1e-9  # noise in a line, as a share of the strongest's power: resampling is no truer


@dataclass(frozen=True, eq=False)
class Family:
    """The gears that turn at one `order`. Of its harmonics 0, 1, 2, …, those are its `own` that no mesh and no faster
    gear has too.
    """

    order: float
    gears: tuple[str, ...]
    teeth: tuple[int, ...]
    own: Array = field(repr=False)
    slots: Array = field(repr=False)
    """Each harmonic's place among the distinct lines of the whole gearbox."""


@dataclass(frozen=True, eq=False)
class CombFit:
    """For each family, channels × harmonics: complex `lines` in m/s², and the variance of their `noise`.

    A family that made too few turns has no harmonics. `rest` is the spectrum of what no line explains, in bins of
    `step` orders, scaled so that its power is the noise of a line there.
    """

    lines: tuple[Array, ...]
    noise: tuple[Array, ...]
    rest: Array
    step: float


def families(gearbox: Gearbox) -> tuple[Family, ...]:
    """From the fastest to the slowest."""
    return _layout(gearbox)[0]


@lru_cache(maxsize=16)
def _layout(gearbox: Gearbox) -> tuple[tuple[Family, ...], Array]:
    return _layout_of(tuple((gear.name, gear.teeth, gear.order) for gear in kinematics(gearbox).gears.values()))


@lru_cache(maxsize=16)
def _layout_of(gears: tuple[tuple[str, int, Fraction], ...]) -> tuple[tuple[Family, ...], Array]:
    orders, members, lines = sorted({order for *_, order in gears}, reverse=True), [], []
    for place, order in enumerate(orders):
        names, teeth = zip(*((name, count) for name, count, its in gears if its == order), strict=True)
        harmonics = np.arange(math.floor((MESH_HARMONICS + 0.5) * max(teeth)))
        own = harmonics > 0
        for other in [*orders[:place], *(count * its for _, count, its in gears)]:
            own &= harmonics % min((other / order).numerator, len(harmonics)) != 0
        members.append((float(order), names, teeth, own))
        lines.append(np.round(harmonics * float(order), 9))
    distinct, slots = np.unique(np.concatenate(lines), return_inverse=True)
    parts = np.split(slots, np.cumsum([len(each) for each in lines])[:-1])
    return tuple(Family(*member, part) for member, part in zip(members, parts, strict=True)), distinct


def fit_comb(tracked: Tracked, gearbox: Gearbox, highest_order: float = math.inf) -> CombFit:
    """Fit the lines up to an order. Their phases are those at the middle of the recording."""
    members, orders = _layout(gearbox)
    signals = tracked.signals if tracked.angle else np.tile(tracked.signals, _REPEATS)
    spectrum, step = _spectrum(signals, tracked.rate)
    top = min(tracked.highest_order, highest_order, (spectrum.shape[1] - _REACH - 2) * step)
    counts = [
        min(math.floor(top / family.order) + 1, len(family.own))
        if family.order >= _CLOSEST * step and can_average(tracked, family.order)
        else 0
        for family in members
    ]
    used = np.unique(np.concatenate([family.slots[1:count] for family, count in zip(members, counts, strict=True)]))
    lines, noise = (np.zeros((len(signals), len(orders)), kind) for kind in (np.complex64, np.float32))
    if len(used):
        lines[:, used], noise[:, used] = _solve(spectrum, orders[used] / step)
    noise += _QUIETEST * np.abs(lines).max(axis=1, keepdims=True) ** 2 + 1e-30
    lines_of, noise_of = (
        tuple(values[:, family.slots[:count]] for family, count in zip(members, counts, strict=True))
        for values in (lines, noise)
    )
    return CombFit(lines_of, noise_of, spectrum[:, : max(math.floor(top / step), 0)] * np.float32(math.sqrt(1.5)), step)


def _spectrum(signals: Array, rate: float) -> tuple[Array, float]:
    """Through a sine window, about the middle, and scaled so that a line's squared bins add up to its amplitude²."""
    length = fft.prev_fast_len(signals.shape[1] // 2, real=True) * 2
    window = np.sin(np.arange(length, dtype=np.float32) * np.float32(np.pi / length)) * np.float32(8**0.5 / length)
    signals = signals[:, :length]
    spectrum = fft.rfft((signals - signals.mean(axis=1, keepdims=True)).astype(np.float32) * window)
    spectrum[:, 1::2] *= -1
    return spectrum, rate / length


def _solve(spectrum: Array, places: Array) -> tuple[Array, Array]:
    """The amplitudes of lines at these fractional bins, and their noise. They are taken out of `spectrum`."""
    starts, (channels, size) = np.floor(places).astype(int) + 1 - _REACH, spectrum.shape
    bands = max((starts.searchsorted(starts + 2 * _REACH) - np.arange(len(starts))).max(), 3)
    taps, gram = np.zeros((len(starts), 2 * _REACH)), np.zeros((bands, len(starts)))
    seen, taken = np.zeros((len(starts), channels), complex), np.zeros(size)
    _normal_equations(spectrum, places, starts, taps, gram, seen)
    lines = np.ascontiguousarray(solveh_banded(gram, seen.view(float), lower=True, check_finite=False)).view(complex)
    _take_out(spectrum, starts, taps, lines, taken)
    end = min(starts[-1] + 6 * _REACH - 1, size)
    taken = uniform_filter1d(taken[:end], 4 * _REACH)
    left = uniform_filter1d(np.abs(spectrum[:, :end]).astype(float) ** 2, 4 * _REACH)
    floor = left / np.maximum(1 - 1.2 * taken, 0.2)  # the lines took some of the noise with them
    overlap = np.concatenate(([0], gram[1, :-1] ** 2, [0]))
    crowding = 1 / np.maximum((1 - overlap[:-1]) * (1 - overlap[1:]), 1e-4)
    return lines.T, 1.5 * np.maximum(floor[:, starts + _REACH], 0) * crowding


@kernel
def _normal_equations(spectrum: Array, places: Array, starts: Array, taps: Array, gram: Array, seen: Array) -> None:
    """Fill in each line's `taps` on the bins from its start on, the lower bands of their inner products, and their
    products with the spectrum. A tap at x bins from the line is (sinc(x − ½) + sinc(x + ½))/√2.
    """
    for line in range(len(places)):
        past = places[line] - math.floor(places[line]) - 0.5
        past = past if past else 1e-12  # of the middle between two bins, where the quotient is 0/0
        height = math.sin(math.pi * past) / (math.pi * math.sqrt(2))
        for tap in range(max(-starts[line], 0), 2 * _REACH):
            below, above = (tap - _REACH) - past, (tap - _REACH + 1) - past
            taps[line, tap] = weight = height * (2 * ((tap - _REACH) & 1) - 1) / (below * above)
            for channel in range(len(spectrum)):
                seen[line, channel] += weight * spectrum[channel, starts[line] + tap]
        for lag in range(min(len(gram), line + 1)):
            shift, total = starts[line] - starts[line - lag], 0.0 if lag else _RIDGE
            for tap in range(2 * _REACH - shift):
                total += taps[line - lag, tap + shift] * taps[line, tap]
            gram[lag, line - lag] = total


@kernel
def _take_out(spectrum: Array, starts: Array, taps: Array, lines: Array, taken: Array) -> None:
    """Subtract lines × channels from the spectrum, and add up in `taken` the squared taps on each bin."""
    for line in range(len(starts)):
        for tap in range(max(-starts[line], 0), 2 * _REACH):
            taken[starts[line] + tap] += taps[line, tap] ** 2
            for channel in range(len(spectrum)):
                spectrum[channel, starts[line] + tap] -= taps[line, tap] * lines[line, channel]
