"""The compiled loops of `references.py` and `profile.py`, which say what they are for. Training runs each some ten
thousand times. Arrays are channels × harmonics unless they are said to be otherwise.
"""

import math

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import inlined, kernel

HOP = 16
"""Harmonics; a window of the regression spans two."""
_RIDGE = 0.01
_LEVELLING, _SMOOTHING = 5, 7  # harmonics


@inlined
def _power(value: complex) -> float:
    return value.real**2 + value.imag**2


@kernel
def _smooth(lines: Array, width: int, only_presence: bool) -> Array:
    """The running mean of one channel's power, or of whether it has any; mirrored at the ends."""
    count, reach = len(lines), width // 2
    padded, means = np.empty(count + 2 * reach), np.empty(count)
    for place in range(len(padded)):
        line = lines[max(min(place - reach, 2 * count - 1 + reach - place), reach - 1 - place)]
        padded[place] = (line != 0) if only_presence else _power(complex(line))
    for place in range(count):
        total = 0.0
        for step in range(width):
            total += padded[place + step]
        means[place] = max(total / width, 1e-30)
    return means


@kernel
def level(lines: Array, levelled: Array) -> None:
    """Each line over the RMS of its neighbours."""
    for row in range(len(lines)):
        power = _smooth(lines[row], _LEVELLING, False)
        for place in range(len(power)):
            levelled[row, place] = lines[row, place] * (1 / math.sqrt(power[place]))


@kernel
def regress(
    lines: Array, noise: Array, references: Array, taper: Array, basis: Array, owners: Array, new: Array
) -> None:
    """Fill `new` with the residuals of ridge regressions in overlapping windows, scaled for the freedom that the fit
    has used. Regressor p is reference `owners[p]` times `basis[p]`, and `taper` blends the windows.

    The regressors are made orthonormal in turn, as if the ridge were further rows. Complex values are held as two rows,
    so that the loops vectorise.
    """
    count, size = lines.shape[1], min(lines.shape[1], 2 * HOP)
    columns, scaled = np.zeros((len(owners) + 1, 2, 2 * HOP)), np.zeros((len(references), 2, 2 * HOP))
    target, leverage = columns[-1], np.zeros(2 * HOP)
    for channel in range(len(lines)):
        scale, weights = _smooth(lines[channel], _LEVELLING, False), np.zeros(count)
        for place in range(count):
            scale[place], new[channel, place] = 1 / math.sqrt(0.01 * scale[place] + noise[channel, place]), 0
        for unclipped in range(-HOP // 2, count - size + HOP, HOP) if count > size else range(1):
            start = max(min(unclipped, count - size), 0)
            for owner in range(len(references)):
                norm = 0.0
                for at in range(size):
                    factor = scale[start + at] * (lines[channel, start + at] != 0)
                    value = references[owner, channel, start + at]
                    scaled[owner, 0, at], scaled[owner, 1, at] = factor * value.real, factor * value.imag
                    norm += scaled[owner, 0, at] ** 2 + scaled[owner, 1, at] ** 2
                norm = 1 / (math.sqrt(norm) + 1e-30)
                for at in range(size):
                    scaled[owner, 0, at] *= norm
                    scaled[owner, 1, at] *= norm
            for at in range(size):
                value, leverage[at] = lines[channel, start + at], 0
                target[0, at], target[1, at] = scale[start + at] * value.real, scale[start + at] * value.imag
            for term in range(len(owners)):
                for at in range(2 * HOP):
                    columns[term, 0, at] = scaled[owners[term], 0, at] * basis[term, at]
                    columns[term, 1, at] = scaled[owners[term], 1, at] * basis[term, at]
                norm = 1 / math.sqrt(_project_out(columns, term) + _RIDGE**2)
                for at in range(2 * HOP):
                    columns[term, 0, at] *= norm
                    columns[term, 1, at] *= norm
                    leverage[at] += columns[term, 0, at] ** 2 + columns[term, 1, at] ** 2
            _project_out(columns, len(owners))
            for at in range(size):
                factor = taper[at] / math.sqrt(max(1 - leverage[at], 0.05))
                new[channel, start + at] += complex(factor * target[0, at], factor * target[1, at])
                weights[start + at] += taper[at]
        for place in range(count):
            new[channel, place] *= 1 / (scale[place] * weights[place])


@kernel
def _project_out(columns: Array, last: int) -> float:
    """Take from a column what it shares with each of those before it. Returns the power that is left to it."""
    shared, left = np.empty((last, 2)), 0.0
    for at in range(2 * HOP):
        left += columns[last, 0, at] ** 2 + columns[last, 1, at] ** 2
    for other in range(last):
        real = imaginary = 0.0
        for at in range(2 * HOP):
            real += columns[other, 0, at] * columns[last, 0, at] + columns[other, 1, at] * columns[last, 1, at]
            imaginary += columns[other, 0, at] * columns[last, 1, at] - columns[other, 1, at] * columns[last, 0, at]
        shared[other, 0], shared[other, 1], left = real, imaginary, left - real**2 - imaginary**2
    for other in range(last):
        real, imaginary = shared[other, 0], shared[other, 1]
        for at in range(2 * HOP):
            columns[last, 0, at] -= real * columns[other, 0, at] - imaginary * columns[other, 1, at]
            columns[last, 1, at] -= real * columns[other, 1, at] + imaginary * columns[other, 0, at]
    return left


@kernel
def weigh(lines: Array, new: Array, noise: Array, at: Array, weights: Array, parts: Array, spreads: Array) -> None:
    """Fill `parts` (5 × windows × channels × harmonics) from the harmonics `at` each window, with its `weights`.

    They are the new part as a soft tooth would show, as a sharp impact would, whitened, and over the usual level; and
    the lines over that level. `spreads` receives the new part's local power.
    """
    count, teeth = lines.shape[1], at.shape[1] // 2
    weighed = np.empty((len(parts), count), np.complex64)
    for channel in range(len(lines)):
        live, usual = _smooth(lines[channel], _SMOOTHING, True), _smooth(lines[channel], _SMOOTHING, False)
        left = _smooth(new[channel], _SMOOTHING, False)
        for place in range(count):
            floor, value = noise[channel, place], new[channel, place]
            power, spread = usual[place] / live[place] + 1e-3 * floor, left[place] / live[place] + 1e-3 * floor
            spreads[channel, place] = spread = max(spread, floor)
            # A harmonic counts by how deeply the healthy pattern was cancelled there, or by clearing the noise.
            shows = max(power / spread - 1, 0) + max(1 - 2 * floor / spread, 0) + 0.01
            soft, sharp = shows / (shows + 300) / (1 + (place / (1.6 * teeth)) ** 2), shows / (shows + 3)
            weighed[0, place], weighed[1, place] = value * math.sqrt(soft / spread), value * math.sqrt(sharp / spread)
            weighed[2, place], weighed[3, place] = value * math.sqrt(1 / spread), value * math.sqrt(1 / power)
            weighed[4, place] = lines[channel, place] * math.sqrt(1 / power)
        for part in range(len(parts)):
            for window in range(len(at)):
                for place in range(at.shape[1]):
                    parts[part, window, channel, place] = weighed[part, at[window, place]] * weights[window, place]


@kernel
def sum_power(envelopes: Array, bands: Array, power: Array) -> None:
    """Add that of parts × windows × channels × points to parts × the windows' `bands` × points, each point as the mean
    of itself and its two neighbours round the gear.
    """
    points = envelopes.shape[3]
    own = np.empty(points + 2)
    for part in range(len(envelopes)):
        for window in range(len(bands)):
            for point in range(points):
                own[point + 1] = 1e-30
            for channel in range(envelopes.shape[2]):
                for point in range(points):
                    own[point + 1] += _power(envelopes[part, window, channel, point])
            own[0], own[-1] = own[points], own[1]
            for point in range(points):
                power[part, bands[window], point] += (own[point] + own[point + 1] + own[point + 2]) / 3
