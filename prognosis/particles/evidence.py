"""How well a course of damage explains the readings, allowing for a twin that may be wrong in two ways.

Its transmission path may be wrong: each series then has a gain of its own, which is the same at every age. And its
teeth may be wrong: the series then starts elsewhere and strays from the twin's path as a random walk that returns. How
wrong it is in each way is not assumed but inferred, among a few classes, so a twin that fits gives a narrow answer and
one that does not gives a wide one.
"""

import math
from typing import NamedTuple

import numpy as np

from geartwin.prognosis.particles.epochs import Summary
from geartwin.prognosis.particles.kernels import project
from geartwin.prognosis.particles.likeness import Likeness
from geartwin.prognosis.particles.series import CHANGE, LINE, Series, run_series, unused_miss
from geartwin.prognosis.particles.signatures import Signatures
from geartwin.prognosis.particles.variants import refined
from geartwin.simulation.aliases import Array

# For each class of path, standard deviations of the logarithm of the gain: each line's own, and that common to all.
_CALIBRATED = np.array([[0.01, 0.15, 0.33, 0.7], [0.0, 0.15, 0.25, 0.25]])
_AS_DRAWN = np.array([[0.01, 0.15, 0.5, 1.2], [0.0, 0.2, 0.6, 2.0]])
_TOOTH_ERRORS = np.array([0.0, 0.15, 0.3, 0.3])  # the sidebands tell the path only as well as the gears' grade is known
# For each class of teeth, as shares: of a series's level at its start, and of its whole change.
OFFSET = np.array([0.0, 0.15, 0.1, 0.3, 0.8])
STRAYING = np.array([0.01, 0.12, 0.08, 0.2, 0.5])
_GAIN_PER_SPEED, _MOST_GAIN = 8.0, 0.9  # away from the simulated speeds
_POOLED = 0.25  # of a line's own gain, in a series that pools many
_TAILS = 3.0  # degrees of freedom of the scale of each series's errors: one that fits badly soon stops counting
_APART = 0.4  # how far a mesh's lines count apart: one remounting changes them all
_EXACT, _SURE = 0.12, 4.0  # lines that miss by less speak for an exact twin, by at most this log likelihood ratio
_STEADIER = 0.3  # of a line's straying, in the pooled change of sidebands
_PINNED = 0.9
_TINY = 1e-60


class _Block(NamedTuple):
    """Some series: the first three are `project`'s. For each class of teeth, `totals` are their sums of squares
    and `volumes` the logarithms of their normalising constants. `spreads` are of the gain, for each class of path.
    """

    paths: Array
    filters: Array
    whitened: Array
    totals: Array
    volumes: Array
    spreads: Array
    shares: Array
    freedoms: Array


class Evidence:
    """Holds the summary's series, whitened once for each class of teeth. `ages` are those of all its epochs."""

    def __init__(self, summary: Summary, signatures: Signatures, likeness: Likeness) -> None:
        self.ages = np.array([epoch.age for run in summary.runs for epoch in run.epochs])
        (own, self._common), start = _CALIBRATED if signatures.calibrated else _AS_DRAWN, 0
        self._odds = np.zeros((len(own), 1))
        self._blocks: list[tuple[slice, _Block]] = []
        for run in summary.runs:
            twin, distance = signatures.at(run.speed, run.torque)
            self.latest = list(run_series(run, summary.families, twin, summary.scatter))
            sensors = np.isfinite(np.hstack(run.epochs[0].lines)).any(axis=1).sum()
            if blocks := [_block(each, likeness, own, distance, sensors) for each in self.latest]:
                self._blocks.append((slice(start, start + len(run.epochs)), _joined(blocks)))
            if (miss := unused_miss(run, summary.families, twin)) is not None:
                self._odds[0] += _SURE * max(1 - (miss / _EXACT) ** 2, -1) * len(run.epochs) / len(self.ages)
            start += len(run.epochs)

    def __call__(self, places: Array, variants: Array, teeth: Array, gains: Array) -> Array:
        """Log likelihoods, particles × classes of path, from places among the nodes (particles × mechanisms × epochs),
        variants of the gearbox, classes of teeth, and common gains in standard deviations.
        """
        result = np.repeat(self._odds, len(places), axis=1)
        factors = np.exp(np.clip(np.outer(self._common, gains), -15, 15))
        for epochs, block in self._blocks:
            lengths, matches = project(np.ascontiguousarray(places[..., epochs]), variants, teeth, *block[:3])
            left = _TAILS + np.maximum(block.totals[teeth].T - matches**2, 0)
            freedoms = _TAILS + block.freedoms
            scale = np.sqrt((freedoms[:, None] - 1) / left)
            costs = _gain_costs(lengths * scale * factors[:, None], matches * scale, block.spreads[..., None])
            misfits = np.log(np.maximum(1 + costs / (freedoms[:, None] - 1).astype(np.float32), 1e-3))
            weights = block.shares * freedoms
            result += (block.volumes @ block.shares)[teeth] - weights @ np.log(left) - weights @ misfits
        return result.T


def _gain_costs(expected: Array, found: Array, spreads: Array) -> Array:
    """Minus the log likelihood that is lost to the complex gain, for lengths in units of the noise.

    The gain is integrated out. Its phase is uniform, which gives a Bessel function. Its magnitude is lognormal, which
    Laplace's method handles: a normal stands in that has the same density at the best gain.
    """
    expected, found = (np.clip(each, 1e-8, 1e8).astype(np.float32) for each in (expected, found))
    ratios = np.clip(found / expected, 0.02, 3000.0)
    chords = (ratios - 1) / (np.log(ratios) + 1e-20) + (ratios == 1)
    shrunk = (expected - found) / (1 + 2 * np.square(spreads * chords * expected))
    lengths = found + shrunk
    twice = 2 * lengths * found
    root = np.sqrt(np.square(twice) + 2.25)
    widths = (0.25 + root / 2) * (1 + 2 * np.square(lengths * spreads))
    return np.asarray(shrunk * (expected - found) + 1.5 - 2.25 / (root + twice) + 0.5 * np.log(widths))


def _block(series: Series, likeness: Likeness, own: Array, distance: float, sensors: int) -> _Block:
    """With the series along the last axis, and still complex."""
    kind, values, (count, epochs) = series.kind, series.values, series.values.shape
    paths = refined(series.paths.swapaxes(0, 1)).astype(complex)
    paths[:, :, 1:] -= paths[:, :, 1:, :1]
    power, theirs = np.mean(np.abs(values) ** 2, axis=1), np.mean(np.abs(series.paths) ** 2, axis=(1, 2, 3))
    # A line that happens to cancel is no better known than its neighbours on the twin's path.
    level = (power + theirs * np.median(power / (theirs + _TINY))) / 2
    offsets = (OFFSET**2 + likeness.offset[kind] ** 2 + distance**2)[:, None] * level
    if kind == CHANGE:
        offsets[:] = 1e2 * (power + theirs)
    # The gain answers for the whole change, so only its course strays: nearly a Brownian bridge along the way gone.
    moved = np.maximum.accumulate(np.abs(values - values[:, :1]), axis=1)
    early, late = moved[:, :, None], moved[:, None, :]
    bridge = np.minimum(early, late) * moved[:, -1:, None] - _PINNED * early * late
    strays = (STRAYING * (_STEADIER if kind == CHANGE else 1.0)) ** 2 + likeness.straying[kind] ** 2 + distance**2
    covariance = offsets[..., None, None] + strays[:, None, None, None] * bridge
    covariance += np.eye(epochs) * (series.noise + 1e-12 * offsets[..., None] + _TINY)[..., None]
    freedom = 1.0 if kind == LINE else 0.5  # a real value is half a complex one
    inverse = np.linalg.inv(np.linalg.cholesky(covariance))
    volume = 2 * freedom * np.log(np.einsum("...ii->...i", inverse)).sum(axis=2)
    filters = math.sqrt(freedom) * inverse
    whitened = (filters @ values[..., None].astype(complex))[..., 0]

    # Every sensor hears the same teeth, so together they count as one.
    share, pooled = (_APART / sensors, 1.0) if kind == LINE else (1.0, _POOLED)
    apart = min(_GAIN_PER_SPEED * distance, _MOST_GAIN)
    spreads = pooled**2 * (own**2 + apart**2) + likeness.gain[kind] ** 2 + (kind == CHANGE) * _TOOTH_ERRORS**2
    spreads = np.sqrt(spreads).astype(np.float32)
    return _Block(
        np.moveaxis(paths, 1, -1),
        np.moveaxis(filters, 1, -1),
        np.moveaxis(whitened, 1, -1),
        np.square(np.abs(whitened)).sum(axis=2),
        volume,
        *(np.repeat(np.asarray(each)[..., None], count, axis=-1) for each in (spreads, share, freedom * epochs)),
    )


def _joined(blocks: list[_Block]) -> _Block:
    """As one, with real and imaginary parts side by side."""
    paths, filters, whitened, *rest = (np.concatenate(each, axis=-1) for each in zip(*blocks, strict=True))
    pairs = (paths.real, paths.imag), (filters, filters), (whitened.real, whitened.imag)
    return _Block._make([*(np.ascontiguousarray(np.concatenate(each, axis=-1)) for each in pairs), *rest])
