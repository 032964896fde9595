"""Alarm thresholds for a false-alarm rate: from simulated healthy units, raised where the machine's own call for it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import boxcox, stdtrit

from geartwin.diagnosis.default.baseline import STANDINGS
from geartwin.simulation.aliases import Array

_SHARES = (0.4, 0.05, 0.45, 0.5)
"""Of the rate, for the networks' odds against health and each of `Findings.signs`. Their false alarms overlap."""
_SLACK = 1.15  # so far, a few recordings overshoot a right threshold by chance
_TAIL = 0.15  # the share of the simulated scores that the tail is fitted to
_SHAPES = (-0.2, 0.1)  # so few scores could not tell a shorter tail, or a longer
_POOLED = 15  # a standing's middle and spread lean on those of all, by the weight of so many scores
_PRIOR = 6  # the simulated scatter counts as so many of the machine's own recordings


@dataclass(frozen=True, eq=False)
class Thresholds:
    """Standings × scores: `limits`, the healthy `middles`, and the part of the limits that was `raised`."""

    limits: Array = field(repr=False)
    middles: Array = field(repr=False)
    raised: Array = field(repr=False)

    @classmethod
    def of(cls, scores: Array, standings: Array, rate: float) -> Self:
        """From recordings × scores of simulated healthy units. The standings share the shape of the tail."""
        middles, spreads = np.empty((2, STANDINGS, len(_SHARES)))
        overall = np.median(scores, axis=0)
        for standing, own in enumerate(scores[standings == each] for each in range(STANDINGS)):
            middles[standing] = np.median([*own, *[overall] * (_POOLED // 5)], axis=0)
        above = np.maximum(scores - middles[standings], 0)
        for standing, own in enumerate(above[standings == each] for each in range(STANDINGS)):
            spreads[standing] = np.mean([*own, *[above.mean(axis=0) + 1e-3] * _POOLED], axis=0)
        reach = [
            _quantile(own, rate * share) for own, share in zip((above / spreads[standings]).T, _SHARES, strict=True)
        ]
        return cls(middles + spreads * np.maximum(reach, 1), middles, np.zeros_like(middles))

    def checked(self, scores: Array, standings: Sequence[int], rate: float) -> Self:
        """With the scores of the machine's own healthy recordings, each against a baseline that left it out."""
        if not len(scores):
            return self
        count, shares = len(scores), 1 - rate * np.array(_SHARES)
        reach = self.limits - self.middles
        errors = (scores - self.middles[list(standings)]) / reach[list(standings)]
        factor = stdtrit(_PRIOR + count - 1, shares)
        variance = (_PRIOR / factor**2 + count * errors.var(axis=0)) / (_PRIOR + count - 1)
        raised = reach * np.maximum(errors.mean(axis=0) + factor * np.sqrt(variance) - _SLACK, 0)
        return type(self)(self.limits + raised, self.middles, raised)

    def score(self, scores: Array, standing: int) -> Array:
        """Of each: 0 where health is usual, and 1 at the alarm."""
        reach = self.limits[standing] - self.raised[standing] - self.middles[standing]
        return np.asarray(1 + (scores - self.limits[standing]) / reach)


def _quantile(scores: Array, rate: float) -> float:
    """The score that this share exceeds. The tail is a generalised Pareto one, fitted by its moments."""
    start = float(np.quantile(scores, 1 - max(rate, _TAIL)))
    excess = scores[scores >= start] - start
    shape = float(np.clip((1 - excess.mean() ** 2 / (excess.var() + 1e-12)) / 2, *_SHAPES))
    return start + float(excess.mean() * (1 - shape) * boxcox(max(_TAIL / rate, 1), shape))
