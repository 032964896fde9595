"""The particles that explain a unit's history, and the damage that they carry at any age."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from geartwin.prognosis.particles import priors
from geartwin.prognosis.particles.evidence import OFFSET, Evidence
from geartwin.prognosis.particles.kernels import grow
from geartwin.prognosis.particles.loads import Running
from geartwin.prognosis.particles.mechanism import LIMIT, NODES, Mechanism
from geartwin.prognosis.particles.priors import Prior
from geartwin.prognosis.particles.sampler import sample
from geartwin.simulation.aliases import Array

_INSPECTION_ERROR, _LEAST_INSPECTED = 0.05, 0.05  # shares: of the size, and of the limit
_STILL_RUN = np.log(0.1)  # the chance that a unit past its limit is still in service


class Inspection(NamedTuple):
    """A size that was measured, for the mechanism at this index."""

    age: float
    mechanism: int
    size: float


class Course:
    """Grows particles through some running. A gear that was replaced starts at its age in `births`.

    The rate may have drifted at `pivot`, as it does when the oil changes or an earlier load is not known.
    """

    def __init__(self, mechanisms: Sequence[Mechanism], running: Running, births: Array, pivot: float) -> None:
        self.mechanisms, running = mechanisms, running.cut(np.append(births, pivot))
        self.edges, self._durations = running.edges, running.durations
        self._recent = (running.edges[:-1] >= pivot).astype(float)
        rates = running.rates * (running.edges[:-1, None] >= births)[..., None]
        self._rates = np.ascontiguousarray(rates.swapaxes(0, 1))
        self._tilts = [each.tilts(own, running.speeds) for each, own in zip(mechanisms, self._rates, strict=True)]
        self._drives = [np.outer(running.peaks, each.intensities) for each in mechanisms]

    def __call__(self, rows: Array, starts: Array | None = None) -> tuple[Array, Array]:
        """Places among the nodes, particles × mechanisms × edges, and the time to each mechanism's limit."""
        places = np.empty((len(rows), len(self.mechanisms), len(self.edges)))
        times, variants = np.empty(places.shape[:2]), priors.variants_of(rows, self.mechanisms)
        for index, mechanism in enumerate(self.mechanisms):
            own = rows[:, priors.COLUMNS * index :]
            head = priors.head_starts(own[:, priors.HEAD_START]) * mechanism.limit
            new = np.where(head > mechanism.sizes[2], np.interp(head, mechanism.sizes[2:], NODES[2:]), 0.0)
            start = new if starts is None else starts[:, index].copy()
            thresholds = mechanism.thresholds * np.exp(own[:, priors.THRESHOLD : priors.HEAD_START])
            factors = np.column_stack([own[:, : priors.THRESHOLD], thresholds, rows[:, priors.DRIFT]])
            places[:, index, 1:], times[:, index] = grow(
                start,
                factors,
                mechanism.shifts[variants],
                self._durations,
                self._rates[index],
                self._tilts[index],
                self._drives[index],
                self._recent,
                LIMIT,
            )
            places[:, index, 0] = start
        return places, times

    def sizes(self, places: Array) -> Array:
        """In SI."""
        return np.stack(
            [np.interp(places[:, at], NODES, each.sizes) for at, each in enumerate(self.mechanisms)], axis=1
        )


@dataclass(frozen=True, eq=False)
class Posterior:
    """Equally likely `rows`, with their `places` at the course's edges.

    `seen` is the log likelihood ratio of the best particle against a gearbox that is healthy, and `grown` against one
    whose damage stays as it is. `exact` is the chance that the twin's path is right.
    """

    rows: Array
    places: Array
    seen: float
    grown: float
    exact: float


def infer(course: Course, evidence: Evidence, inspections: Sequence[Inspection], rng: np.random.Generator) -> Posterior:
    """The course's edges must hold the ages of the evidence and of the inspections."""
    mechanisms, prior = course.mechanisms, Prior(course.mechanisms)
    epochs = np.minimum(np.searchsorted(course.edges, evidence.ages), len(course.edges) - 1)

    def signals(rows: Array, sizes: Array) -> Array:
        teeth = priors.teeth_classes(rows)
        shown = sizes[:, :, epochs] * np.exp(rows[:, priors.SIZE])[:, None, None]
        places = [np.interp(shown[:, at], each.signature_sizes, NODES[:-1]) for at, each in enumerate(mechanisms)]
        return evidence(np.stack(places, axis=1), priors.variants_of(rows, mechanisms), teeth, rows[:, priors.GAIN])

    def densities(points: Array) -> tuple[Array, Array]:
        rows, joint = prior.full(points), prior.densities(points)
        places = course(rows)[0]
        sizes = course.sizes(places)
        marginal = _log_sum(joint)
        likelihood = _log_sum(joint + signals(rows, sizes)) - marginal
        likelihood += _STILL_RUN * (places[:, :, -1] >= LIMIT).any(axis=1)
        for age, index, size in inspections:
            least = _LEAST_INSPECTED * mechanisms[index].limit
            then = sizes[:, index, np.searchsorted(course.edges, age)]
            # Heavy tails, but so high a peak that an inspection outweighs a wrong twin.
            likelihood -= 10 * np.log1p((np.log((then + least) / (size + least)) / _INSPECTION_ERROR) ** 2 / 20)
        return marginal, likelihood

    points = sample(prior.draw, densities, rng, prior.ridge)
    rows = prior.full(points)
    places = course(rows)[0]
    some = slice(-len(rows) // 8, None)
    fits = signals(rows[some], course.sizes(places[some]))
    joint = fits + prior.densities(points[some])
    healthy, unchanged = _without_growth(
        evidence, len(mechanisms), priors.variants_of(rows[some], mechanisms)[fits.max(axis=1).argmax()]
    )
    exact = float(np.exp(joint[:, 0] - _log_sum(joint)).mean())
    return Posterior(rows, places, float(fits.max() - healthy), float(fits.max() - unchanged), exact)


def _without_growth(evidence: Evidence, mechanisms: int, variant: int) -> tuple[float, float]:
    """The best log likelihood of a healthy gearbox, and of one with any damage that does not change."""
    grid = np.meshgrid(NODES[:-1], np.arange(mechanisms), np.arange(len(OFFSET)), (-1.0, 0.0, 1.0), indexing="ij")
    nodes, damaged, teeth, gains = (each.ravel() for each in grid)
    places = np.zeros((len(nodes), mechanisms, len(evidence.ages)))
    places[np.arange(len(nodes)), damaged] = nodes[:, None]
    fits = np.stack([evidence(places, np.full(len(nodes), each), teeth, gains) for each in {0, variant}], axis=1)
    return fits[nodes == 0].max(), fits.max()


def _log_sum(logs: Array) -> Array:
    """scipy's logsumexp along rows, without its overhead: this runs at every move of the sampler."""
    top = logs.max(axis=1)
    return np.asarray(top + np.log(np.exp(logs - top[:, None]).sum(axis=1)))
