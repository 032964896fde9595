"""Values as smooth functions of the operating point: a Gaussian process that all of them share."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Self

import numpy as np

from geartwin.simulation.aliases import Array

# Over which values change with speed, load and severity, as shares of each axis's range.
_LENGTHS = ((0.1, 0.25, 0.6, 2.0), (0.7, 2.5), (0.3, 0.7, 2.5))
_STEADY = (0.0, 3.0, 30.0)  # the variance of the part that does not depend on speed, over that of the rest
_NUGGETS = (1e-4, 1e-3, 1e-2, 1e-1, 1.0)  # and of the scatter between recordings
_SPANNED = 0.05  # of the range; along an axis that the points span less, the values are taken as constant


@dataclass(frozen=True, eq=False)
class Schedule:
    """`points` are speed, load and severity, scaled to about 0 … 1. Far from them the values return to `mean`, so
    they never run away.
    """

    points: Array = field(repr=False)
    scales: Array = field(repr=False)
    steady: float
    mean: Array = field(repr=False)
    coefficients: Array = field(repr=False)

    @classmethod
    def fit(cls, points: Array, values: Array) -> Self:
        """From points × axes and points × anything. The covariance is the likeliest of a few."""
        flat = values.reshape(len(points), -1)
        spread = flat - flat.mean(axis=0)
        _, scales, steady, shares, projector = min(_trials(points, spread @ spread.T), key=lambda trial: trial[0])
        return cls(points, scales, steady, np.tensordot(shares, values, 1), projector @ flat)

    def __call__(self, point: Array) -> Array:
        change = _covariance(point[None], self.points, self.scales, self.steady) @ self.coefficients
        return self.mean + change.reshape(self.mean.shape)


def _trials(points: Array, gram: Array) -> Iterator[tuple[float, Array, float, Array, Array]]:
    """Each covariance's restricted deviance and settings, and what gives the mean and the coefficients from values."""
    choices = []
    for lengths, axis in zip(_LENGTHS, points.T, strict=True):
        # A length under the gaps between points cannot be told from scatter, and would join them by the mean.
        gap = np.diff(np.sort(axis)).max(initial=0)
        choices.append(
            [each for each in lengths if each >= min(gap, lengths[-1])] if np.ptp(axis) > _SPANNED else [np.inf]
        )
    for chosen, steady in product(product(*choices), _STEADY):
        scales = 1 / np.array(chosen)
        variances, axes = np.linalg.eigh(_covariance(points, points, scales, steady))
        for nugget in _NUGGETS:
            inverse = axes / (variances + nugget) @ axes.T
            total = inverse.sum(axis=0)
            projector = inverse - np.outer(total, total) / total.sum()
            misfit = (len(points) - 1) * np.log(max(np.vdot(projector, gram), 1e-300))
            deviance = misfit + np.log(variances + nugget).sum() + np.log(total.sum())
            yield deviance, scales, steady, total / total.sum(), projector


def _covariance(left: Array, right: Array, scales: Array, steady: float) -> Array:
    """Matérn's of order 5/2 over all axes, plus the same over load and severity alone."""
    squares = 5 * ((left[:, None] - right) * scales) ** 2
    distances = np.sqrt([squares.sum(axis=2), squares[..., 1:].sum(axis=2)])
    return np.tensordot([1, steady], (1 + distances + distances**2 / 3) * np.exp(-distances), 1)
