"""The compiled loops of order tracking: band-limited interpolation, and folding onto one turn."""

import math
from functools import lru_cache

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel
from geartwin.simulation.recording import SignalSource

PASSBAND = 0.4
"""Share of the lower of the two sample rates that resampling leaves untouched."""

_ATTENUATION_DB = 80.0
_LEVELS_PER_OCTAVE = 32
_STRETCH = 256


def resample(source: SignalSource, positions: Array) -> Array:
    """Channels at rising, fractional sample positions, by a Kaiser-windowed sinc.

    Where the positions lie more than a sample apart the sinc widens, so that nothing above their own Nyquist
    frequency gets through. Beyond its ends the source is mirrored; `reach` says how near them that matters.
    """
    edges = np.r_[0 : len(positions) - 1 : _STRETCH, len(positions) - 1]
    levels = _level(np.diff(positions[edges]) / np.diff(edges))
    margin = _filters(levels.max()).shape[1] // 2
    first, last = math.floor(positions[0]) - margin, math.floor(positions[-1]) + margin + 1
    signals = np.ascontiguousarray(source[:, max(first, 0) : last], dtype=float)
    if first < 0 or last > source.shape[1]:
        signals = np.pad(signals, ((0, 0), (max(-first, 0), max(last - source.shape[1], 0))), "reflect")
    # Single precision doubles the speed, and its rounding lies far below the filter's ripple once the offset is out.
    offsets = signals[:, :_STRETCH].mean(axis=1)
    centred = np.subtract(signals, offsets[:, None], out=np.empty(signals.shape, np.float32), casting="same_kind")
    result = np.empty((len(signals), len(positions)))
    changes = np.r_[0, np.flatnonzero(np.diff(levels)) + 1]
    for level, start, stop in zip(levels[changes], edges[changes], [*edges[changes[1:]], len(positions)], strict=True):
        _convolve(centred, offsets, positions, first, _filters(level), start, stop, result)
    return result


def reach(spacing: float) -> int:
    """Samples that `resample` reads on each side of positions that lie this many samples apart."""
    return _filters(_level(np.array([spacing]))[0]).shape[1] // 2 + 1


def _level(spacings: Array) -> Array:
    return np.ceil(_LEVELS_PER_OCTAVE * np.log2(np.maximum(spacings / 1.005, 1))).astype(int)


@lru_cache(maxsize=256)
def _filters(level: int) -> Array:
    """Taps for evenly spaced fractional delays from 0 to 1 sample. Kaiser's formulas give the length and the shape."""
    spacing = 2 ** (level / _LEVELS_PER_OCTAVE)
    # When no samples are dropped there is nothing to alias, and only the passband's images need stopping.
    passed, stopped = (1.025 * PASSBAND / spacing, 0.5 / spacing) if level else (PASSBAND, 1 - PASSBAND)
    half = 4 * math.ceil((_ATTENUATION_DB - 7.95) / (14.36 * (stopped - passed)) / 8 - 0.2)
    delays = np.arange(1 - half, half + 1) - np.linspace(0, 1, math.ceil(256 / spacing) + 1)[:, None]
    window = np.i0(0.1102 * (_ATTENUATION_DB - 8.7) * np.sqrt(1 - (delays / half) ** 2))
    taps = np.sinc((passed + stopped) * delays) * window
    return np.asarray(taps / taps.sum(axis=1, keepdims=True), dtype=np.float32)


@kernel
def _convolve(
    signals: Array, offsets: Array, positions: Array, first: int, filters: Array, start: int, stop: int, result: Array
) -> None:
    phases, taps = filters.shape[0] - 1, filters.shape[1]
    for index in range(start, stop):
        position = positions[index] - first
        whole = int(position)
        delay = (position - whole) * phases
        phase = int(delay)
        blend = np.float32(delay - phase)
        # Unsigned indices spare the test for negative ones, which would keep the loop from vectorising.
        left, row = np.uint64(whole + 1 - taps // 2), np.uint64(phase)
        for channel in range(signals.shape[0]):
            total = np.float32(0)
            for tap in range(np.uint64(taps)):
                weight = filters[row, tap] + blend * (filters[row + np.uint64(1), tap] - filters[row, tap])
                total += weight * signals[channel, left + np.uint64(tap)]
            result[channel, index] = total + offsets[channel]


@kernel
def cubic(values: Array, first: float, step: float, count: int) -> Array:
    """Values at the fractional indices first + step × (0 … count − 1), by the cubic through the nearest four."""
    result = np.empty(count)
    for index in range(count):
        position = first + step * index
        left = min(max(int(position) - 1, 0), len(values) - 4)
        u = position - left
        a, b, c, d = values[left], values[left + 1], values[left + 2], values[left + 3]
        result[index] = a + u * (b - a + (u - 1) * ((c - 2 * b + a) / 2 + (u - 2) * (d - 3 * (c - b) - a) / 6))
    return result


@kernel
def _taper(index: int, flat: float, ramp: float) -> float:
    """A weight that rises smoothly over `ramp` samples, and falls in the same way from sample `flat` on."""
    up, down = min((index + 0.5) / ramp, 1.0), min(max((index + 0.5 - flat) / ramp, 0.0), 1.0)
    return up * up * (3 - 2 * up) - down * down * (3 - 2 * down)


@kernel
def wrap(signals: Array, flat: float, ramp: float, grid: Array) -> None:
    """Add tapered samples to a circular grid, one to a cell."""
    for channel in range(signals.shape[0]):
        for start in range(0, signals.shape[1], grid.shape[1]):
            lap, cells = signals[channel, start : start + grid.shape[1]], grid[channel]
            for index in range(len(lap)):
                cells[index] += _taper(start + index, flat, ramp) * lap[index]


@kernel
def fold(signals: Array, first: float, step: float, flat: float, ramp: float, grid: Array) -> None:
    """Add tapered samples to a circular grid, at positions first + step × index, each spread as a cubic B-spline.

    The grid has three cells more than the circle, which belong at its start, and lags by one cell.
    """
    cells = grid.shape[1] - 3
    position = first
    for index in range(signals.shape[1]):
        weight = _taper(index, flat, ramp) / 6
        cell = int(position)
        u = position - cell
        v = 1 - u
        w0, w3 = weight * v * v * v, weight * u * u * u
        w1, w2 = weight * (4 - 3 * u * u * (1 + v)), weight * (4 - 3 * v * v * (1 + u))
        for channel in range(signals.shape[0]):
            value = signals[channel, index]
            grid[channel, cell] += w0 * value
            grid[channel, cell + 1] += w1 * value
            grid[channel, cell + 2] += w2 * value
            grid[channel, cell + 3] += w3 * value
        position += step
        if position >= cells:
            position -= cells
