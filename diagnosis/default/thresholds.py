"""Alarm thresholds for a false-alarm rate: from simulated healthy units, raised where the machine's own call for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import stdtrit

from geartwin.diagnosis.default.baseline import STANDINGS
from geartwin.diagnosis.default.judge import Opinion
from geartwin.diagnosis.default.profile import PROMINENCE
from geartwin.simulation.aliases import Array

STRANGENESS = 1
"""Its place among the scores."""
_SHARES = (0.45, 0.1, 0.45)  # of the rate, for each score
_TAIL = 0.2  # the share of the simulated scores that the tail is fitted to
_FEWEST = 20  # simulated scores of one standing; with fewer, all standings count
_PRIOR = 6  # the simulated scatter counts as so many of the machine's own recordings


def scores_of(opinion: Opinion, clues: Array, strangeness: Sequence[float] | Array) -> Array:
    """Recordings × the scores that can raise an alarm: the odds against health, the strangeness of the features as a
    whole, and the prominence of any one tooth.
    """
    prominence = np.nan_to_num(clues[:, :, PROMINENCE]).max(axis=1)
    return np.stack([opinion.odds, strangeness, prominence], axis=1)


@dataclass(frozen=True, eq=False)
class Thresholds:
    """Standings × the three scores: `limits`, the healthy `middles`, and the part of the limits that was `raised`."""

    limits: Array = field(repr=False)
    middles: Array = field(repr=False)
    raised: Array = field(repr=False)

    @classmethod
    def of(cls, scores: Array, standings: Array, rate: float) -> Self:
        """From recordings × 3 scores of simulated healthy units."""
        groups = [
            scores[standings == each] if (standings == each).sum() >= _FEWEST else scores for each in range(STANDINGS)
        ]
        limits = [[_quantile(own, rate * share) for own, share in zip(each.T, _SHARES, strict=True)] for each in groups]
        return cls(
            np.array(limits),
            np.array([np.median(each, axis=0) for each in groups]),
            np.zeros((STANDINGS, len(_SHARES))),
        )

    def checked(self, scores: Array, standings: Sequence[int], rate: float) -> Self:
        """With the scores of the machine's own healthy recordings, each against a baseline that left it out."""
        if not len(scores):
            return self
        count, shares = len(scores), 1 - rate * np.array(_SHARES)
        reach = self.limits - self.middles
        errors = (scores - self.middles[list(standings)]) / reach[list(standings)]
        factor = stdtrit(_PRIOR + count - 1, shares)
        variance = (_PRIOR / factor**2 + count * errors.var(axis=0)) / (_PRIOR + count - 1)
        raised = reach * np.maximum(errors.mean(axis=0) + factor * np.sqrt(variance) - 1, 0)
        return type(self)(self.limits + raised, self.middles, raised)

    def score(self, scores: Array, standing: int) -> Array:
        """Of each of the three: 0 where health is usual, and 1 at the alarm."""
        reach = self.limits[standing] - self.raised[standing] - self.middles[standing]
        return np.asarray(1 + (scores - self.limits[standing]) / reach)


def _quantile(scores: Array, rate: float) -> float:
    """The score that this share exceeds. Beyond the highest fifth, the tail is taken as exponential."""
    start = float(np.quantile(scores, 1 - max(rate, _TAIL)))
    scale = float(np.mean(scores[scores >= start] - start))
    return max(start + scale * math.log(max(_TAIL / rate, 1)), float(np.median(scores)) + 1e-3)
