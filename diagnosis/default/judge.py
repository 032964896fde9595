"""From clues to calibrated probabilities and sizes: a few networks, each checked on units that it never saw."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import log_softmax, logsumexp

from geartwin.diagnosis.default.network import Network
from geartwin.diagnosis.default.rehearsal import FIRST_SUSPECT, Lessons
from geartwin.diagnosis.default.suspects import Suspect
from geartwin.diagnosis.features.gaps import known_mean
from geartwin.simulation.aliases import Array, Progress
from geartwin.simulation.parallel import Workers, collect, parallel_map

_FOLDS = 4
COVERAGE = 0.9


class Opinion(NamedTuple):
    """Recordings × classes: log probabilities. Recordings × suspects: log sizes in SI, and the half-widths of their
    intervals.
    """

    beliefs: Array
    sizes: Array
    widths: Array

    @property
    def odds(self) -> Array:
        """The log odds against health."""
        return np.asarray(logsumexp(self.beliefs[:, 1:], axis=1) - self.beliefs[:, 0])


@dataclass(frozen=True, eq=False)
class Judge:
    """`scale` is 4 × clues: mean, standard deviation, and the range trained on. `spans` is 2 × suspects: the middle and
    the half-width of their log sizes.
    """

    scale: Array = field(repr=False)
    spans: Array = field(repr=False)
    networks: tuple[Network, ...] = ()
    temperature: float = 1.0
    stretch: float = 1.0

    @classmethod
    def fit(
        cls,
        lessons: Lessons,
        suspects: tuple[Suspect, ...],
        gears: list[str],
        seed: int,
        workers: Workers,
        progress: Progress,
    ) -> tuple[Self, Opinion]:
        """With its opinion of each lesson, from the network that was not trained on that unit."""
        flat = lessons.clues.reshape(-1, lessons.clues.shape[2])
        mean = np.nan_to_num(known_mean(flat))
        filled = np.where(np.isnan(flat), mean, flat)
        scale = np.array([mean, filled.std(axis=0) + 0.03, *np.quantile(filled, (0.001, 0.999), axis=0)], np.float32)
        ends = np.log([(each.low, each.high) for each in suspects]).reshape(-1, 2).T
        judge = cls(scale, np.array([ends.mean(axis=0), np.maximum((ends[1] - ends[0]) / 2, 0.1)]))
        kinds = sorted({each.kind for each in suspects})
        places = np.array([(gears.index(each.gear), kinds.index(each.kind)) for each in suspects], int).reshape(-1, 2).T
        rows = np.flatnonzero(lessons.classes >= FIRST_SUSPECT)
        which, sizes = lessons.classes[rows] - FIRST_SUSPECT, np.zeros(len(lessons.classes), np.float32)
        sizes[rows] = (np.log(lessons.sizes[rows]) - judge.spans[0, which]) / judge.spans[1, which]
        clues, folds = judge._standard(lessons.clues), lessons.groups % _FOLDS
        task = partial(_fit_without, clues, lessons.classes, sizes, places, folds, seed)
        networks = collect(parallel_map(task, range(_FOLDS), workers), progress, "Learning", _FOLDS)
        held = [np.choose(folds[:, None], parts) for parts in zip(*(each(clues) for each in networks), strict=True)]
        temperatures = np.geomspace(0.5, 4, 22)
        fits = [
            log_softmax(held[0] / each, axis=1)[np.arange(len(folds)), lessons.classes].mean() for each in temperatures
        ]
        errors = np.abs(held[1][rows, which] - sizes[rows]) / np.exp(held[2][rows, which])
        stretch = float(np.quantile(errors, COVERAGE)) if len(rows) else 1.0
        judge = replace(
            judge, networks=tuple(networks), temperature=float(temperatures[np.argmax(fits)]), stretch=stretch
        )
        return judge, judge._opinion(*held)

    def __call__(self, clues: Array) -> Opinion:
        """Of recordings × gears × clues."""
        standard = self._standard(clues)
        logits, sizes, spreads = map(np.array, zip(*(network(standard) for network in self.networks), strict=True))
        variance = np.exp(2 * spreads).mean(axis=0) + sizes.var(axis=0) / len(sizes)
        return self._opinion(logits.mean(axis=0), sizes.mean(axis=0), np.log(variance) / 2)

    def _standard(self, clues: Array) -> Array:
        """Nothing outside the range trained on reaches the networks, which would make anything of it."""
        mean, deviation, low, high = self.scale
        return np.nan_to_num((np.clip(clues, low, high) - mean) / deviation)

    def _opinion(self, logits: Array, sizes: Array, spreads: Array) -> Opinion:
        beliefs = log_softmax(logits.astype(float) / self.temperature, axis=1)
        return Opinion(beliefs, self.spans[0] + self.spans[1] * sizes, self.stretch * self.spans[1] * np.exp(spreads))


def _fit_without(
    clues: Array, classes: Array, sizes: Array, places: Array, folds: Array, seed: int, fold: int
) -> Network:
    kept = folds != fold
    return Network.fit(clues[kept], classes[kept], sizes[kept], places, np.random.default_rng([seed, 3, fold]))
