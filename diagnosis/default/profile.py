"""Where round a gear the new part of its harmonics lies, and how large it is there."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from geartwin.diagnosis.default.references import Remainder, smooth
from geartwin.simulation.aliases import Array

PER_TOOTH = 4
"""Points of a profile."""
_EDGES = np.array([0, 1, 2, 4, np.inf])  # of the bands, in mesh harmonics
_SMOOTHING = 7  # harmonics
_NEIGHBOURS = 2.5  # teeth either side that one damaged tooth disturbs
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
    lines, new, count = remainder.lines, remainder.new, remainder.new.shape[1]
    live = smooth(lines != 0, _SMOOTHING)
    level, spread = (smooth(np.abs(part) ** 2, _SMOOTHING) / live + 1e-3 * remainder.noise for part in (lines, new))
    spread = np.maximum(spread, remainder.noise)
    # A harmonic counts by how deeply the healthy pattern was cancelled there, or else by standing clear of the noise.
    shows = np.maximum(level / spread - 1, 0) + np.maximum(1 - 2 * remainder.noise / spread, 0) + 0.01
    soft, sharp = shows / (shows + 300) / (1 + (np.arange(count) / (1.6 * teeth)) ** 2), shows / (shows + 3)
    white, usual = new / np.sqrt(spread), np.sqrt(level)
    parts = np.array([white * np.sqrt(soft), white * np.sqrt(sharp), white, new / usual, lines / usual])
    at, weights, groups = _windows(count, teeth)
    envelope = fft.ifft((parts[..., at] * weights).astype(np.complex64), PER_TOOTH * teeth, norm="forward")
    power = uniform_filter1d((envelope.real**2 + envelope.imag**2).sum(axis=1), PER_TOOTH - 1, mode="wrap") + 1e-30
    both = power[:2].sum(axis=1)
    both /= both.mean(axis=1, keepdims=True)
    peaks = both.argmax(axis=1)
    apart = np.abs(((np.arange(both.shape[1]) - peaks[:, None]) / PER_TOOTH + teeth / 2) % teeth - teeth / 2)
    top = both.max(axis=1)
    second = np.where(apart > min(_NEIGHBOURS, teeth / 3), both, 0).max(axis=1)
    values = [*np.stack([top, top / second, top / np.median(both, axis=1)], axis=1).ravel()]
    values += [both[0, apart[0] <= reach].mean() / top[0] for reach in (1, _NEIGHBOURS)]
    values += [both[0, peaks[1]], both[1, peaks[0]]]

    own, left, total = (groups @ part for part in power[2:])
    there = apart[0] <= 1.25
    with np.errstate(invalid="ignore", divide="ignore"):
        in_band = groups @ (weights**2 * (np.log(spread / remainder.noise).mean(axis=0))[at]).sum(axis=1)
        values += [*left.mean(axis=1) / total.mean(axis=1), *np.exp(in_band / (groups @ (weights**2).sum(axis=1)))]
        values += [*own[:, there].mean(axis=1) / own.mean(axis=1)]
        values += [*left[:, there].mean(axis=1) / np.median(total, axis=1)]
    for number, amplitudes in enumerate(mesh_lines[:2], 1):
        around = np.log(spread[:, number * teeth]) if number * teeth < count else np.nan
        values.append(np.exp(np.mean(around - 2 * amplitudes)))
    both = np.roll(both, round(remainder.shift * both.shape[1]), axis=1)
    restless = np.ones(both.shape[1]) if restless is None else restless
    values += [*(_prominence(each / np.maximum(restless, 1), teeth) for each in both), restless[both[0].argmax()]]
    return Profile(both[int(top[1] > top[0])], np.log(np.array(values) + 1e-12))


def _prominence(power: Array, teeth: int) -> float:
    """The peak over the mean of what is clear of it, and over what chance gives among so many teeth."""
    reach = round(PER_TOOTH * min(_NEIGHBOURS, teeth / 3))
    return float(power.max() / np.roll(power, -power.argmax())[reach + 1 : -reach].mean() / np.log(teeth))


@lru_cache(maxsize=256)
def _windows(count: int, teeth: int) -> tuple[Array, Array, Array]:
    """Overlapping windows two mesh harmonics wide: their harmonics, their weights, and their sums into bands."""
    centres = np.arange(0.5, max(count / teeth, 0.6), 1.0)
    at = np.floor((centres[:, None] - 1) * teeth).astype(int) + np.arange(2 * teeth)
    weights = np.sin(np.pi * (np.arange(2 * teeth) + 0.5) / (2 * teeth)) * ((at >= 0) & (at < count))
    groups = (centres > _EDGES[:-1, None]) & (centres <= _EDGES[1:, None])
    return np.clip(at, 0, count - 1), weights, groups.astype(float)
