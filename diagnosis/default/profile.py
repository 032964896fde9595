"""Where round a gear the new part of its harmonics lies, and how large it is there."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from geartwin.diagnosis.default import kernels
from geartwin.diagnosis.default.references import Remainder
from geartwin.simulation.aliases import Array

PER_TOOTH = 4
"""Points of a profile."""
_EDGES = np.array([0, 1, 2, 4, np.inf])  # of the bands, in mesh harmonics
_NEIGHBOURS = 2.5  # teeth either side that one damaged tooth disturbs
_REACHES = np.array([[1], [_NEIGHBOURS], [1.25]])  # teeth: of the peak's two widths, and of a band's value at it
_NO_LINES = np.full((2, 1), np.nan)
VALUES = 10 + 4 * (len(_EDGES) - 1) + 5
UNEXPLAINED, PROMINENCE = slice(10, 14), VALUES - 3
"""Places in `Profile.values`."""


@dataclass(frozen=True, eq=False)
class Profile:
    """`power` is that of the new part over one turn, with mean 1, from the angle of the references.

    `values` are logarithms, NaN where the band does not reach. They are, for a weighting that favours low harmonics (a
    soft tooth) and one that does not (a sharp impact): the peak, and the peak over the next one and over the median.
    Then the peak's width in two ways, and each weighting at the other's peak. Then for each band: the unexplained share
    of the power; the new part over the noise; its peak over its mean; and its peak over the gear's usual level. Then
    the new part over the first two mesh lines. Last, each weighting's prominence, less where the healthy gear is
    restless; and how restless it is at the first one's peak.
    """

    power: Array
    values: Array


def profile_of(
    remainder: Remainder, teeth: int, mesh_lines: Array = _NO_LINES, restless: Array | None = None
) -> Profile:
    """`mesh_lines` are the logarithms of the mesh harmonics' amplitudes, harmonics × channels. `restless` is the mean
    `power` of healthy recordings.
    """
    count, points = remainder.new.shape[1], PER_TOOTH * teeth
    at, weights, bands, in_bands = _windows(count, teeth)
    parts, spread = np.zeros((5, len(at), len(remainder.new), points), np.complex64), np.empty(remainder.new.shape)
    kernels.weigh(remainder.lines, remainder.new, remainder.noise, at, weights, parts, spread)
    power = np.zeros((len(parts), len(in_bands), points))
    kernels.sum_power(fft.ifft(parts, norm="forward", overwrite_x=True), bands, power)
    both, (own, left, total) = power[:2].sum(axis=1), power[2:]
    both *= points / both.sum(axis=1, keepdims=True)
    peaks = both.argmax(axis=1)
    apart, top = _apart(teeth)[peaks], both.max(axis=1)
    second, middles = (both * (apart > min(_NEIGHBOURS, teeth / 3))).max(axis=1), _medians(both)
    values = [top[each] / over for each in (0, 1) for over in (1, second[each], middles[each])]
    near, wide, there = (mask / mask.sum() for mask in apart[0] <= _REACHES)
    values += [both[0] @ near / top[0], both[0] @ wide / top[0], both[0, peaks[1]], both[1, peaks[0]]]

    spread = np.log(spread).sum(axis=0) / len(spread)
    with np.errstate(invalid="ignore", divide="ignore"):
        over_noise = np.exp(in_bands @ (spread - np.log(remainder.noise).sum(axis=0) / len(remainder.noise)))
        values += [*left.sum(axis=1) / total.sum(axis=1), *over_noise]
        values += [*points * own @ there / own.sum(axis=1), *left @ there / _medians(total)]
    for number, amplitudes in enumerate(mesh_lines[:2], 1):
        around = spread[number * teeth] if number * teeth < count else np.nan
        values.append(np.exp(around - 2 * amplitudes.sum() / len(amplitudes)))
    both = both.take(np.arange(points) - round(remainder.shift * points), axis=1, mode="wrap")
    restless = np.ones(points) if restless is None else restless
    values += [*_prominences(both / np.maximum(restless, 1), teeth), restless[both[0].argmax()]]
    return Profile(both[int(top[1] > top[0])], np.log(np.array(values) + 1e-12))


def _medians(power: Array) -> Array:
    """Of rows of even length; numpy's own is slow to call."""
    ordered, half = np.sort(power), power.shape[1] // 2
    return np.asarray(ordered[:, half - 1] + ordered[:, half]) / 2


def _prominences(power: Array, teeth: int) -> Array:
    """Each row's peak over the mean of what is clear of it, and over what chance gives among so many teeth."""
    clear = PER_TOOTH * _apart(teeth)[power.argmax(axis=1)] > round(PER_TOOTH * min(_NEIGHBOURS, teeth / 3))
    return np.asarray(power.max(axis=1) * clear.sum(axis=1) / np.vecdot(power, clear) / math.log(teeth))


@lru_cache(maxsize=64)
def _apart(teeth: int) -> Array:
    """Points × points: the distance round the gear, in teeth."""
    steps = np.arange(2 * PER_TOOTH * teeth) / PER_TOOTH
    return sliding_window_view(np.abs((steps + teeth / 2) % teeth - teeth / 2), PER_TOOTH * teeth)[:0:-1]


@lru_cache(maxsize=256)
def _windows(count: int, teeth: int) -> tuple[Array, Array, Array, Array]:
    """Overlapping windows two mesh harmonics wide: their harmonics, their weights and their bands; and each harmonic's
    share of each band, which is NaN for a band that is not reached.
    """
    centres = np.arange(0.5, max(count / teeth, 0.6), 1.0)
    at = np.floor((centres[:, None] - 1) * teeth).astype(int) + np.arange(2 * teeth)
    weights = np.sin(np.pi * (np.arange(2 * teeth) + 0.5) / (2 * teeth)) * ((at >= 0) & (at < count))
    at, bands, shares = at.clip(0, count - 1), _EDGES.searchsorted(centres) - 1, np.zeros((len(_EDGES) - 1, count))
    np.add.at(shares, (bands[:, None], at), weights**2)
    with np.errstate(invalid="ignore"):
        return at, weights.astype(np.float32), bands, shares / shares.sum(axis=1, keepdims=True)
