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
_SMOOTHING = 11  # harmonics
_NEIGHBOURS = 2.5  # teeth either side that one damaged tooth disturbs
VALUES = 10 + 4 * (len(_EDGES) - 1) + 2
SOFT_PEAK, SHARP_PEAK, UNEXPLAINED = 0, 3, slice(10, 14)
"""Places in `Profile.values`."""


@dataclass(frozen=True, eq=False)
class Profile:
    """`power` is that of the new part over one turn, with mean 1, from the angle of the nearest reference.

    `values` are logarithms, NaN where the band does not reach. They are, for a weighting that favours low harmonics (a
    soft tooth) and one that does not (a sharp impact): the peak, and the peak over the next one and over the median.
    Then the peak's width in two ways, and each weighting at the other's peak. Then for each band: the unexplained share
    of the power; the new part over the noise; its peak over its mean; and its peak over the gear's usual level. Last
    comes the new part over the first two mesh lines.
    """

    power: Array
    values: Array

    @property
    def tooth(self) -> int:
        """Where it peaks, counted from 1."""
        return int(self.power.argmax()) // PER_TOOTH + 1


def profile_of(remainder: Remainder, teeth: int, mesh_lines: Array) -> Profile:
    """`mesh_lines` are the logarithms of the mesh harmonics' amplitudes, harmonics × channels."""
    lines, new, count = remainder.lines, remainder.new, remainder.new.shape[1]
    live = smooth(lines != 0, _SMOOTHING)
    level, spread = (smooth(np.abs(part) ** 2, _SMOOTHING) / live + 1e-3 * remainder.noise for part in (lines, new))
    spread = np.maximum(spread, remainder.noise)
    # A harmonic counts by how deeply the healthy pattern was cancelled there, or else by standing clear of the noise.
    shows = np.maximum(level / spread - 1, 0) + np.maximum(1 - 2 * remainder.noise / spread, 0) + 0.01
    soft, sharp = shows / (shows + 300) / (1 + (np.arange(count) / (1.2 * teeth)) ** 2), shows / (shows + 3)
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
    shown = both[int(top[1] > top[0])]
    return Profile(np.roll(shown, round(remainder.shift * len(shown))), np.log(np.array(values) + 1e-12))


@lru_cache(maxsize=256)
def _windows(count: int, teeth: int) -> tuple[Array, Array, Array]:
    """Overlapping windows two mesh harmonics wide: their harmonics, their weights, and their sums into bands."""
    centres = np.arange(0.5, max(count / teeth, 0.6), 1.0)
    at = np.floor((centres[:, None] - 1) * teeth).astype(int) + np.arange(2 * teeth)
    weights = np.sin(np.pi * (np.arange(2 * teeth) + 0.5) / (2 * teeth)) * ((at >= 0) & (at < count))
    groups = (centres > _EDGES[:-1, None]) & (centres <= _EDGES[1:, None])
    return np.clip(at, 0, count - 1), weights, groups.astype(float)
