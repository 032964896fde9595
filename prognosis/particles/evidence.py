"""How well a course of damage explains the readings, allowing for a twin that may be wrong in two ways.

Its transmission path may be wrong: each series then has a gain of its own, which is the same at every age. And its
teeth may be wrong: the series then starts elsewhere and strays from the twin's path as a random walk. How wrong it is
in each way is not assumed but inferred, among a few classes, so a twin that fits gives a narrow answer and one that
does not gives a wide one.
"""

from dataclasses import dataclass, field

import numpy as np

from geartwin.prognosis.particles.epochs import Summary
from geartwin.prognosis.particles.families import Family
from geartwin.prognosis.particles.kernels import weigh
from geartwin.prognosis.particles.series import CHANGE, LEVEL, LINE, Series, run_series
from geartwin.prognosis.particles.signatures import Signatures
from geartwin.simulation.aliases import Array

# Standard deviations for each class of path, of the logarithm of the gain: each series's own, and that common to all.
OWN_GAIN = np.array([0.01, 0.12, 0.35, 0.9])
COMMON_GAIN = np.array([0.0, 0.15, 0.3, 0.8])
# For each class of teeth, as shares: of a series's level at its start, and of its whole change.
OFFSET = np.array([0.0, 0.1, 0.3, 0.8])
STRAYING = np.array([0.01, 0.06, 0.18, 0.5])
_GAIN_PER_SPEED, _MOST_GAIN = 8.0, 0.9  # away from the simulated speeds
_TINY = 1e-60


@dataclass(frozen=True, eq=False)
class Likeness:
    """How units of one design differ, for each kind of series: in the same three ways as a wrong twin does."""

    gain: Array = field(repr=False)
    offset: Array = field(repr=False)
    straying: Array = field(repr=False)

    @classmethod
    def between(cls, families: tuple[Family, ...], twin: list[Array], siblings: list[Array]) -> "Likeness":
        """From each family's signatures, of the twin and (along a further first axis) of units with other tooth errors."""
        found: list[list[Array]] = [[], [], []]
        for family, ours, theirs in zip(families, twin, siblings, strict=True):
            if not (bands := len(family.bands)):
                found[LINE].append(_differences(ours, theirs, 0))
                continue
            found[CHANGE].append(_differences(ours[..., :bands], theirs[..., :bands], 1))
            levels = (np.exp(np.nanmean(np.log(each[..., bands:]), axis=-1, keepdims=True)) for each in (ours, theirs))
            found[LEVEL].append(_differences(*levels, 0))  # type: ignore[call-arg]
        return cls(*np.transpose([np.mean(each, axis=0) if each else np.zeros(3) for each in found]))


def _differences(ours: Array, theirs: Array, first: int) -> Array:
    """Typical gain, offset and straying of units × mechanisms × nodes × channels × values, from node `first` on."""
    ours, theirs = np.moveaxis(ours[:, first:], (0, 1), (-2, -1)), np.moveaxis(theirs[:, :, first:], (1, 2), (-2, -1))
    held = np.isfinite(ours).all(axis=(-2, -1))
    ours, theirs = ours[held], theirs[:, held]
    gains = (theirs * ours.conj()).sum(axis=(-2, -1), keepdims=True) / (
        np.square(np.abs(ours)).sum(axis=(-2, -1), keepdims=True) + _TINY
    )
    misses = theirs - gains * ours
    offsets = np.abs(misses[..., 0]) ** 2 / (np.mean(np.abs(ours) ** 2, axis=-1) + _TINY)
    changes = np.square(np.abs(theirs - theirs[..., :1])).max(axis=(-2, -1))
    # A random walk's mean square is half of that at its end.
    strays = 2 * np.square(np.abs(misses - misses[..., :1])).mean(axis=-1).max(axis=-1) / (changes + _TINY)
    squares = np.log(np.abs(gains) + _TINY) ** 2, offsets, strays
    return np.minimum(np.sqrt([np.median(each.mean(axis=0)) if each.size else 0.0 for each in squares]), 0.5)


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
        self._arrays = None
        if blocks:
            *arrays, volumes = zip(*blocks, strict=True)
            self._volumes = sum(volumes)
            axes = (0, 0, 1, 1, 1, 0, 0)
            self._arrays = [np.ascontiguousarray(np.concatenate(*each)) for each in zip(arrays, axes, strict=True)]

    def __call__(self, places: Array, teeth: Array, gains: Array) -> Array:
        """Log likelihoods, particles × classes of path, from places among the nodes (particles × mechanisms × epochs),
        classes of teeth, and common gains in standard deviations.
        """
        if self._arrays is None:
            return np.zeros((len(places), len(OWN_GAIN)))
        return weigh(places, teeth, np.outer(gains, COMMON_GAIN), *self._arrays) + self._volumes[teeth, None]


def _block(
    series: Series, likeness: Likeness, distance: float, start: int, longest: int, sensors: int
) -> tuple[Array, ...]:
    """The kernel's arguments for some series, and the logarithm of their normalising constant."""
    kind, values, (count, epochs) = series.kind, series.values, series.values.shape
    paths = series.paths.astype(complex)
    paths[:, 1:] -= paths[:, 1:, :1]
    power, theirs = np.mean(np.abs(values) ** 2, axis=1), np.mean(np.abs(series.paths) ** 2, axis=(1, 2))
    # A line that happens to cancel is no better known than its neighbours on the twin's path.
    level = (power + theirs * np.median(power / (theirs + _TINY))) / 2
    moved = np.maximum.accumulate(np.abs(values - values[:, :1]), axis=1)
    steps = np.diff(moved, prepend=0.0) * moved[:, -1:]
    offsets = (OFFSET**2 + likeness.offset[kind] ** 2 + distance**2)[:, None] * level
    strays = (STRAYING**2 + likeness.straying[kind] ** 2 + distance**2)[:, None]
    variance = np.broadcast_to(1e2 * (power + theirs), offsets.shape) if kind == CHANGE else offsets
    freedom = 1.0 if kind == LINE else 0.5  # a real value is half a complex one

    whitened, filters = np.zeros((len(OFFSET), count, longest), complex), np.zeros((len(OFFSET), count, longest, 2))
    mean, volume = np.zeros(offsets.shape, complex), np.zeros(offsets.shape)
    for step in range(epochs):
        variance = variance + strays * steps[:, step]
        total = variance + series.noise[:, step]
        filters[:, :, step, 0], filters[:, :, step, 1] = variance / total, np.sqrt(freedom / total)
        whitened[:, :, step] = (values[:, step] - mean) * filters[:, :, step, 1]
        mean = mean + variance / total * (values[:, step] - mean)
        variance, volume = variance * series.noise[:, step] / total, volume - freedom * np.log(total)

    # Every sensor hears the same teeth, so together they count as one.
    weights = np.tile((1 / sensors, freedom * epochs), (count, 1))
    spread = np.sqrt(OWN_GAIN**2 + likeness.gain[kind] ** 2 + min(_GAIN_PER_SPEED * distance, _MOST_GAIN) ** 2)
    spans, totals = np.tile((start, start + epochs), (count, 1)), np.square(np.abs(whitened)).sum(axis=2)
    return spans, paths, whitened, filters, totals, np.tile(spread, (count, 1)), weights, volume.sum(axis=1) / sensors
