"""How likely some features are under each labelled case, allowing for what speed and load do to them.

Each feature is a Gaussian process: a trend over the conditions that all cases share, an offset for each case, and
trends of their own for each case and for each kind and gear. How large each part is, the feature's own examples decide.
One that tells no case from another then counts for nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from geartwin.diagnosis.features.conditions import Conditions
from geartwin.simulation.aliases import Array

_SHAPES = np.array(
    [
        (shared, offset, *own)
        for shared, offset, own in product(
            (0.3, 5, 100), (0, 0.5, 5, 50, 500), ((0, 0), (3, 0), (50, 0), (50, 2), (3, 3), (50, 50))
        )
    ]
)
"""Variances over that of the noise: shared trend, case's offset, trend of its kind and gear, and its own trend."""
_PENALTY = 1.0  # in log likelihood, for each part that sets cases apart
_LEVEL = 1e4  # variance of the mean, in effect unbounded
_REACHES = np.array([0.3, 1.5])[:, None, None]  # in speed and torque
_TAILS = 4.0  # degrees of freedom of Student's t


@dataclass(frozen=True, eq=False)
class Likeness:
    """`values` is examples × features, less their `mean`. `labels` numbers each example's case, and `verdicts` each
    case's kind and gear. Each feature has one of the `shapes`, and a `noise` variance.
    """

    conditions: Conditions
    labels: Array = field(repr=False)
    verdicts: Array = field(repr=False)
    mean: Array = field(repr=False)
    values: Array = field(repr=False)
    shapes: Array = field(repr=False)
    noise: Array = field(repr=False)

    @classmethod
    def fit(cls, values: Array, conditions: Conditions, labels: Array, verdicts: Array) -> Self:
        """By the marginal likelihood of each feature. None may be NaN."""
        mean, count = values.mean(axis=0), len(values)
        values, parts = values - mean, _parts(_nearness(conditions, conditions), labels, labels, verdicts)
        noises, fits = [], []
        for shape in _SHAPES:
            covariance = _LEVEL + np.tensordot(shape, parts, 1) + np.eye(count)
            noises.append(np.sum(values * (np.linalg.inv(covariance) @ values), axis=0) / max(count - 1, 1) + 1e-6)
            fit = (count - 1) * np.log(noises[-1]) + np.linalg.slogdet(covariance)[1]
            fits.append(-fit / 2 - _PENALTY * np.count_nonzero(shape[1:]))
        best = np.argmax(fits, axis=0)
        noise = np.array(noises)[best, np.arange(len(best))]
        return cls(conditions, labels, verdicts, mean, values.astype(np.float32), best, noise)

    def __call__(self, values: Array, where: Conditions) -> tuple[Array, Array]:
        """Of one recording, cases × features: the log likelihood, and the squared error in standard deviations."""
        parts = _parts(_nearness(self.conditions, where), np.arange(len(self.verdicts)), self.labels, self.verdicts)
        errors, variances = np.empty((2, len(self.verdicts), len(self.mean)))
        for shape, columns, inverse, weights in self._solved:
            shared = _LEVEL + np.tensordot(shape, parts, 1)
            errors[:, columns] = values[columns] - self.mean[columns] - shared @ weights
            variances[:, columns] = (_own(shape) - np.sum(shared @ inverse * shared, axis=1))[:, None]
        return _student(errors, variances * self.noise)

    def left_out(self) -> Iterator[tuple[Array, Array]]:
        """The same of each example, as if it had not been among them."""
        nearness, cases = _nearness(self.conditions, self.conditions), np.arange(len(self.verdicts))
        for row, near in enumerate(nearness):
            parts = _parts(near[None], cases, self.labels, self.verdicts)
            errors, variances = np.empty((2, len(cases), len(self.mean)))
            for shape, columns, inverse, weights in self._solved:
                shared = _LEVEL + np.tensordot(shape, parts, 1)
                through = shared @ inverse
                lent = through[:, [row]] / inverse[row, row]
                errors[:, columns] = self.values[row, columns] - shared @ weights + lent * weights[row]
                known = np.sum(through * shared, axis=1, keepdims=True) - lent * through[:, [row]]
                variances[:, columns] = _own(shape) - known
            yield _student(errors, variances * self.noise)

    @cached_property
    def _solved(self) -> list[tuple[Array, Array, Array, Array]]:
        """For each shape in use: itself, its features, the inverse covariance, and that times their values."""
        parts = _parts(_nearness(self.conditions, self.conditions), self.labels, self.labels, self.verdicts)
        solved = []
        for number in np.unique(self.shapes):
            inverse = np.linalg.inv(_LEVEL + np.tensordot(_SHAPES[number], parts, 1) + np.eye(len(self.labels)))
            columns = np.flatnonzero(self.shapes == number)
            solved.append((_SHAPES[number], columns, inverse, inverse @ self.values[:, columns]))
        return solved


def _nearness(known: Conditions, other: Conditions) -> Array:
    by_speed, by_torque = np.exp(-known.distances(other) / _REACHES)
    return np.asarray(0.3 * by_speed + 0.3 * by_torque + 0.4 * by_speed * by_torque)


def _parts(nearness: Array, rows: Array, columns: Array, verdicts: Array) -> Array:
    """The covariance of each part of a shape, between recordings of the cases `rows` and `columns`."""
    case, verdict = rows[:, None] == columns, verdicts[rows, None] == verdicts[columns]
    return np.array(np.broadcast_arrays(nearness, (case + 1.0 * verdict) / 2, nearness * verdict, nearness * case))


def _own(shape: Array) -> float:
    return float(_LEVEL + shape.sum() + 1)


def _student(errors: Array, variances: Array) -> tuple[Array, Array]:
    squares = errors**2 / variances
    return -0.5 * (np.log(variances) + (_TAILS + 1) * np.log1p(squares / _TAILS)), squares
