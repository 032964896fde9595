"""How well a course of damage explains the readings, allowing for a twin that may be wrong in two ways.

Its transmission path may be wrong: each series then has a gain of its own, which is the same at every age. And its
teeth may be wrong: the series then starts elsewhere and strays from the twin's path as a random walk that returns. How
wrong it is in each way is not assumed but inferred, among a few classes, so a twin that fits gives a narrow answer and
one that does not gives a wide one.
"""

import math

import numpy as np

from geartwin.prognosis.particles.epochs import Summary
from geartwin.prognosis.particles.kernels import weigh
from geartwin.prognosis.particles.likeness import Likeness
from geartwin.prognosis.particles.series import CHANGE, LINE, Series, run_series
from geartwin.prognosis.particles.signatures import Signatures
from geartwin.prognosis.particles.variants import refined
from geartwin.simulation.aliases import Array

# Standard deviations for each class of path, of the logarithm of the gain: each series's own, and that common to all.
OWN_GAIN = np.array([0.01, 0.15, 0.55, 1.1])
_COMMON_GAIN = {True: np.array([0.0, 0.15, 0.22, 0.3]), False: np.array([0.0, 0.2, 0.6, 2.0])}  # if calibrated
# For each class of teeth, as shares: of a series's level at its start, and of its whole change.
OFFSET = np.array([0.0, 0.15, 0.1, 0.3, 0.8])
STRAYING = np.array([0.01, 0.12, 0.08, 0.2, 0.5])
_GAIN_PER_SPEED, _MOST_GAIN = 8.0, 0.9  # away from the simulated speeds
_POOLED = 0.25  # of a line's own gain, in a series that pools many
_PINNED = 0.9
_TINY = 1e-60


class Evidence:
    """Holds the summary's series, whitened once for each class of teeth. `ages` are those of all its epochs."""

    def __init__(self, summary: Summary, signatures: Signatures, likeness: Likeness) -> None:
        self.ages = np.array([epoch.age for run in summary.runs for epoch in run.epochs])
        longest, start, blocks = max(len(run.epochs) for run in summary.runs), 0, []
        for run in summary.runs:
            twin, distance = signatures.at(run.speed, run.torque)
            self.latest = list(run_series(run, summary.families, twin, summary.scatter))
            sensors = np.isfinite(np.hstack(run.epochs[0].lines)).any(axis=1).sum()
            blocks += [_block(each, likeness, distance, start, longest, sensors) for each in self.latest]
            start += len(run.epochs)
        self._arrays, self._common = None, _COMMON_GAIN[signatures.calibrated]
        if blocks:
            *arrays, volumes = zip(*blocks, strict=True)
            self._volumes = sum(volumes)
            axes = (0, 1, 1, 1, 1, 0, 0)
            self._arrays = [np.ascontiguousarray(np.concatenate(*each)) for each in zip(arrays, axes, strict=True)]

    def __call__(self, places: Array, variants: Array, teeth: Array, gains: Array) -> Array:
        """Log likelihoods, particles × classes of path, from places among the nodes (particles × mechanisms × epochs),
        variants of the gearbox, classes of teeth, and common gains in standard deviations.
        """
        if self._arrays is None:
            return np.zeros((len(places), len(OWN_GAIN)))
        return weigh(places, variants, teeth, np.outer(gains, self._common), *self._arrays) + self._volumes[teeth, None]


def _block(
    series: Series, likeness: Likeness, distance: float, start: int, longest: int, sensors: int
) -> tuple[Array, ...]:
    """The kernel's arguments for some series, and the logarithm of their normalising constant."""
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
    strays = STRAYING**2 + likeness.straying[kind] ** 2 + distance**2
    covariance = offsets[..., None, None] + strays[:, None, None, None] * bridge
    covariance += np.eye(epochs) * (series.noise + 1e-12 * offsets[..., None] + _TINY)[..., None]
    freedom = 1.0 if kind == LINE else 0.5  # a real value is half a complex one
    inverse = np.linalg.inv(np.linalg.cholesky(covariance))
    volume = 2 * freedom * np.log(np.einsum("...ii->...i", inverse)).sum(axis=2)
    filters = np.zeros((len(OFFSET), count, longest, longest))
    filters[..., :epochs, :epochs] = math.sqrt(freedom) * inverse
    whitened = (filters[..., :epochs] @ values[..., None].astype(complex))[..., 0]

    # Every sensor hears the same teeth, so together they count as one.
    sensors, own = (sensors, OWN_GAIN) if kind == LINE else (1, _POOLED * OWN_GAIN)
    weights = np.tile((1 / sensors, freedom * epochs), (count, 1))
    spread = np.sqrt(
        own**2 + likeness.gain[kind] ** 2 + (own[1] / OWN_GAIN[1] * min(_GAIN_PER_SPEED * distance, _MOST_GAIN)) ** 2
    )
    spans, totals = np.tile((start, start + epochs), (count, 1)), np.square(np.abs(whitened)).sum(axis=2)
    return spans, paths, whitened, filters, totals, np.tile(spread, (count, 1)), weights, volume.sum(axis=1) / sensors
