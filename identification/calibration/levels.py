"""What calibration compares, whatever the phase: mesh harmonics, sidebands in bands, and the floor between them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import fft

from geartwin.identification.tracking import Tracked
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

FINE = 2 ** (np.arange(-24, 453) / 24)
"""Frequencies in Hz, 24 to the octave, at which the floor is given."""
THIRDS = 1000 * 10 ** (np.arange(-30, 27) / 10)
"""Centres of the third-octave bands, in Hz."""

_HARMONICS, _SCORED_HARMONICS = 16, 8  # of each mesh
_BANDS_PER_OCTAVE = 6
_SKIRT = np.arange(-6, 7)  # bins about a line that are cleared of it
_AWAY = 2.5  # bins from a synchronous line; a Hann window's main lobe ends at 2
_FEWEST_BINS = 16  # in one estimate of the floor
_HANN_BINS = 1.5  # the window's noise bandwidth
_DB_SQUARED = (10 / math.log(10)) ** 2


@dataclass(frozen=True, eq=False)
class Grid:
    """In orders of the input shaft: the mesh harmonics, which of them are scored, the edges of the sideband bands, the
    rotations whose harmonics are sidebands, and the fastest mesh.
    """

    lines: Array
    scored: Array
    edges: Array
    rotations: Array
    fastest: float

    @classmethod
    def of(cls, gearbox: Gearbox) -> Self:
        motion = kinematics(gearbox)
        meshes = [stage.mesh_order for stage in motion.stages]
        lines = sorted({harmonic * mesh for mesh in meshes for harmonic in range(1, _HARMONICS + 1)})
        scored = [any(line % mesh == 0 and line <= _SCORED_HARMONICS * mesh for mesh in meshes) for line in lines]
        bands = math.ceil(_BANDS_PER_OCTAVE * math.log2(8 * lines[-1] / lines[0]))
        rotations = {gear.order for gear in motion.gears.values()} | {abs(stage.carrier) for stage in motion.stages}
        edges = float(lines[0]) * 2 ** ((np.arange(bands + 1) - 0.5) / _BANDS_PER_OCTAVE - 2)
        turning = np.array(sorted(rotations - {0}), float)
        return cls(np.array(lines, float), np.array(scored), edges, turning, float(max(meshes)))

    @property
    def orders(self) -> Array:
        """Of the features: the lines, then the middles of the bands."""
        return np.concatenate([self.lines, np.sqrt(self.edges[1:] * self.edges[:-1])])

    @property
    def is_line(self) -> Array:
        return np.arange(len(self.lines) + len(self.edges) - 1) < len(self.lines)

    @property
    def tops(self) -> Array:
        """The highest order of each feature."""
        return np.concatenate([self.lines, self.edges[1:]])


@dataclass(frozen=True, eq=False)
class Levels:
    """Mean squares in (m/s²)², a row for each channel, and NaN beyond the recorded band.

    `features` are the grid's, with the `noise` that the floor puts into each over so many independent `bins`. `floor`
    is per Hz, at `FINE`. `thirds` hold everything, at `THIRDS`.
    """

    features: Array
    noise: Array
    bins: Array
    floor: Array
    thirds: Array

    @classmethod
    def mean(cls, several: Sequence["Levels"]) -> Self:
        means = {item.name: np.mean([getattr(each, item.name) for each in several], axis=0) for item in fields(cls)}
        return cls(**means | {"bins": means["bins"] * len(several)})

    @property
    def excess_db(self) -> Array:
        """The features without the floor. One that the floor hides is given as the most that it could be."""
        return decibels(np.maximum(self.features - self.noise, self.noise / np.sqrt(self.bins)))

    @property
    def variances(self) -> Array:
        """Of `excess_db`, from the floor alone, in dB²."""
        share = self.noise / 10 ** (self.excess_db / 10)
        return _DB_SQUARED * 2 * share * (1 + share) / self.bins


def decibels(power: Array) -> Array:
    return 10 * np.log10(np.maximum(power, 1e-25))


@lru_cache(maxsize=32)
def _window(samples: int) -> Array:
    """Hann's, scaled so that a sine's bin is its RMS."""
    return (np.sin(np.pi * np.arange(samples) / samples) ** 2 * (2 * math.sqrt(2) / samples)).astype(np.float32)


def split_lines(signals: Array, turns: float, orders: Array) -> tuple[Array, Array]:
    """The mean square at each exact order, and in each bin of what is left; bin k stands at order k / `turns`."""
    spectrum = fft.rfft((signals - signals.mean(axis=1, keepdims=True)) * _window(signals.shape[1]))
    places = orders * turns
    inside = (places >= 2) & (places < spectrum.shape[1] - len(_SKIRT))
    bins = np.rint(places[inside]).astype(int)[:, None] + _SKIRT
    off = bins - places[inside, None]
    shapes = (np.sinc(off) + (np.sinc(off - 1) + np.sinc(off + 1)) / 2) * np.exp(-1j * np.pi * off) * (bins > 0)
    amplitudes = spectrum[:, bins[:, len(_SKIRT) // 2]] / shapes[:, len(_SKIRT) // 2]
    spectrum[:, bins] -= amplitudes[:, :, None] * shapes
    lines = np.full((len(signals), len(orders)), np.nan)
    lines[:, inside] = np.abs(amplitudes) ** 2
    return lines, (spectrum.real**2 + spectrum.imag**2) / _HANN_BINS


def band_sums(values: Array, edges: Array) -> Array:
    """Sums along the last axis between rising edges, which are counted in bins."""
    ends = np.clip(np.ceil(edges).astype(int), 0, values.shape[-1] - 1)
    return np.add.reduceat(values, ends, axis=-1, dtype=float)[..., :-1] * (np.diff(ends) > 0)


def levels_of(tracked: Tracked, grid: Grid) -> Levels:
    """Those of a recording. The floor is the mean of the bins that lie away from every gear's harmonics."""
    assert tracked.speed is not None
    turns, per_hz = tracked.turns, tracked.turns * 2 * math.pi / tracked.speed
    top = tracked.highest_order * turns
    lines, rest = split_lines(tracked.signals, turns, grid.lines)
    bins = np.arange(min(int(top), rest.shape[1] - 1) + 1)
    rest, apart = rest[:, : len(bins)], np.full(len(bins), np.inf)
    for spacing in grid.rotations * turns:
        np.minimum(apart, np.abs(bins - spacing * np.rint(bins / spacing)), out=apart)
    away = apart >= min(_AWAY, np.quantile(apart, 0.85))  # a short recording leaves no gap, so take its lowest ground
    away[:2] = False

    sums, kept = np.pad(np.cumsum(rest[:, away], axis=1, dtype=float), ((0, 0), (1, 0))), bins[away]

    def floor_between(low: Array, high: Array) -> Array:
        first, last = np.searchsorted(kept, low), np.searchsorted(kept, high)
        more = np.maximum(_FEWEST_BINS - (last - first) + 1, 0) // 2
        first, last = np.maximum(first - more, 0), np.minimum(last + more, len(kept))
        return (sums[:, last] - sums[:, first]) / np.maximum(last - first, 1)

    edges, places, fine = grid.edges * turns, grid.lines * turns, FINE * per_hz
    near = band_sums(~away, edges)
    features = np.hstack([lines, band_sums(rest * ~away, edges)])
    noise = np.hstack(
        [_HANN_BINS * floor_between(places / 1.02, places * 1.02), near * floor_between(edges[:-1], edges[1:])]
    )
    features[:, (grid.tops * turns > top) | (np.concatenate([np.ones(len(places)), near]) == 0)] = np.nan

    floor = floor_between(fine / 2 ** (1 / 48), fine * 2 ** (1 / 48))
    # Below the bands the model is not compared, so the floor stands for everything there.
    below = np.flatnonzero((fine < edges[0]) & (fine >= 3))
    floor[:, below] = _resampled(rest, fine[below] / 2 ** (1 / 48), fine[below] * 2 ** (1 / 48))
    floor[:, (fine < 3) | (fine > top)] = np.nan

    limits = np.append(THIRDS, THIRDS[-1] * 10**0.1) / 10**0.05 * per_hz
    inside = (places >= limits[:-1, None]) & (places < limits[1:, None])
    thirds = band_sums(rest, limits) + np.nan_to_num(lines) @ inside.T
    thirds[:, (limits[1:] > top) | (THIRDS * per_hz < edges[0]) | (np.diff(limits) < 4)] = np.nan
    counts = np.concatenate([np.ones(len(places)), np.maximum(near / 2, 1)])
    return Levels(features, noise, counts, floor * per_hz, thirds)


def _resampled(values: Array, low: Array, high: Array) -> Array:
    """Each row's means between places that need not be whole bins."""
    ends, sums = np.arange(values.shape[1]) + 0.5, np.cumsum(values, axis=1, dtype=float)
    return np.array([np.interp(high, ends, row) - np.interp(low, ends, row) for row in sums]) / (high - low)


def drawn_spectrum(tracked: Tracked, frequencies: Array) -> Array:
    """For pictures: the highest bin between these frequencies (Hz), in dB re 1 m/s² RMS."""
    assert tracked.speed is not None
    _, power = split_lines(tracked.signals, tracked.turns, np.zeros(0))
    starts = np.rint(frequencies * tracked.turns * 2 * math.pi / tracked.speed).astype(int)
    return decibels(_HANN_BINS * np.maximum.reduceat(power, np.minimum(starts, power.shape[1] - 1), axis=1)[:, :-1])
