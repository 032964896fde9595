"""Levels in dB as a Gaussian process: a sum of terms, most of which belong to one of a sensor's curves.

Each term's variance maximises the marginal likelihood, under a weak prior (MacKay's fixed point). So on a machine that
the model describes, the terms shrink to nothing and leave the parameters to explain the data. On a real housing they
take what the model cannot give.
"""

from collections.abc import Container
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from geartwin.simulation.aliases import Array

_ITERATIONS = 12
_PRIOR_COUNT = 2.0  # levels' worth of belief that a term stands to the scatter as their first guesses do
_OUTLIER = 3.0  # standard deviations, beyond which a level counts less; a notch is deep in dB and says little
_SCATTER, _LEAST_SCATTER, _LEAST_SPREAD = 2.0, 0.05, 0.01  # dB


@dataclass(frozen=True, eq=False)
class Points:
    """Where levels stand. `frequency` and `order` are in octaves; `speed` and `torque` are the curves' coordinates;
    `guide` is the fine structure of the measured floor there, in dB.
    """

    sensor: Array
    condition: Array
    frequency: Array
    order: Array
    line: Array
    speed: Array
    torque: Array
    guide: Array

    def __getitem__(self, which: Array) -> Self:
        return type(self)(*(getattr(self, item.name)[which] for item in fields(self)))


class Term(NamedTuple):
    """Varies `along` an axis over so many `octaves` (0: not at all alike; inf: constant), `times` a coordinate.

    `spread` is the first guess of its standard deviation. A `shared` term is the same for all sensors. One that
    belongs to no `curve` is scatter. Those of mesh gains, and scatter along the order, act on mesh lines alone.
    """

    curve: str | None
    along: str
    octaves: float
    spread: float
    times: str | None = None
    shared: bool = False

    def kernel(self, a: Points, b: Points) -> Array:
        apart = np.abs(np.subtract.outer(getattr(a, self.along), getattr(b, self.along), dtype=np.float32))
        kernel = np.exp(apart * np.float32(-1 / max(self.octaves, 0.01)))
        if not self.shared:
            kernel *= np.equal.outer(a.sensor, b.sensor)
        if self.curve == "mesh_gains" or (self.curve is None and self.along == "order"):
            kernel *= np.outer(a.line, b.line)
        if self.times == "condition":
            kernel *= np.equal.outer(a.condition, b.condition)
        elif self.times == "beyond trends":
            # What the conditions share, or what goes with speed or torque, must reach the curves and not be scatter.
            _, first, index = np.unique(a.condition, return_index=True, return_inverse=True)
            trends = np.array([np.ones(len(first)), a.speed[first], a.torque[first]]).T
            kernel *= (np.eye(len(first)) - trends @ np.linalg.pinv(trends, 0.02))[np.ix_(index, index)]
        elif self.times:
            kernel *= np.outer(getattr(a, self.times), getattr(b, self.times))
        return kernel


@dataclass(frozen=True, eq=False)
class Discrepancy:
    """`variances` are the terms', then the scatter's of lines and of bands. `whitener` is L⁻¹, with L Lᵀ the
    covariance of the levels at `points`.
    """

    terms: tuple[Term, ...]
    points: Points
    variances: Array
    whitener: Array

    @classmethod
    def fit(
        cls, terms: tuple[Term, ...], points: Points, noise: Array, residuals: Array | None, start: Array | None = None
    ) -> Self:
        """`noise` is each level's own variance. With no `residuals`, the first guesses stand."""
        count, kinds = len(noise), np.array([points.line, ~points.line], float)
        kernels = np.array([term.kernel(points, points).ravel() for term in terms])
        guesses = np.array([*(term.spread for term in terms), _SCATTER, _SCATTER]) ** 2
        least = np.array([_LEAST_SPREAD] * len(terms) + [_LEAST_SCATTER] * 2) ** 2
        variances, extra = guesses if start is None else start, np.zeros(count)
        for remaining in range(0 if residuals is None else _ITERATIONS, -1, -1):
            covariance = (variances[:-2].astype(np.float32) @ kernels).reshape(count, count).astype(float)
            covariance.flat[:: count + 1] += noise + extra + variances[-2:] @ kinds + 1e-5 * covariance.max()
            factor = linalg.cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
            if not remaining:
                break
            inverse = linalg.lapack.dpotri(factor, lower=True)[0]
            own = inverse.diagonal().copy()
            inverse += np.tril(inverse, -1).T
            weights = inverse @ residuals
            sums = kernels @ np.array([np.outer(weights, weights).ravel(), inverse.ravel()], np.float32).T
            explained, expected = np.vstack([sums, kinds @ np.array([weights**2, own]).T]).T
            prior = _PRIOR_COUNT * guesses * variances[-2:].min() / _SCATTER**2
            explained = variances**2 * np.maximum(explained, 0) + prior
            variances = np.maximum(explained / (variances * np.maximum(expected, 0) + _PRIOR_COUNT), least)
            # What each level's variance would have to gain for it to be no outlier when it is left out.
            extra = np.maximum((weights / own / _OUTLIER) ** 2 - (1 / own - extra), 0)
        return cls(terms, points, variances, linalg.lapack.dtrtri(factor, lower=True)[0])

    def weights(self, residuals: Array) -> Array:
        """K⁻¹ r."""
        return self.whitener.T @ (self.whitener @ residuals)

    def line_error(self, residuals: Array) -> float:
        """The mean size in dB of the mesh lines' errors, when each is left out and predicted from all other levels."""
        errors = self.weights(residuals) / np.square(self.whitener).sum(axis=0)
        return float(np.abs(errors[self.points.line]).sum() / max(self.points.line.sum(), 1))

    def predict(self, weights: Array, points: Points, curves: Container[str], times: Container[str | None]) -> Array:
        """At other points, the mean of the terms that belong to these curves and go with these coordinates."""
        means = np.zeros(len(points.sensor))
        for term, variance in zip(self.terms, self.variances, strict=False):
            if term.curve in curves and term.times in times:
                means += variance * (term.kernel(points, self.points) @ weights)
        return means
