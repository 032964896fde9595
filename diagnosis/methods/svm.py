"""A support vector machine with a Gaussian kernel, kept as plain arrays."""

import math
from dataclasses import dataclass, field
from itertools import combinations
from typing import Self

import numpy as np

from geartwin.simulation.aliases import Array

_PENALTIES = (1.0, 10.0, 100.0)
_MOST_EXAMPLES = 8000  # half a gigabyte of kernel values


@dataclass(frozen=True, eq=False)
class Svm:
    """One machine for each pair of classes. `weights` is support vectors × pairs; `scale` holds the kernel's width."""

    classes: int
    scale: Array = field(repr=False)
    vectors: Array = field(repr=False)
    weights: Array = field(repr=False)
    biases: Array = field(repr=False)

    @classmethod
    def fit(cls, features: Array, labels: Array, held_out: Array, standardise: bool) -> Self:
        """With the penalty C that does best on the examples that the mask `held_out` marks, and without those.

        Features in different units need to `standardise`; a latent space has its own metric.
        """
        spread = features.std(axis=0) + 1e-12
        scale = spread * np.sqrt(len(spread)) if standardise else np.full_like(spread, np.linalg.norm(spread))
        rows = _at_most(np.flatnonzero(~held_out), labels)
        points = features[rows] / scale
        gram = _kernel(points, points)  # once, and by BLAS: libsvm's own would take most of the time
        tried = (cls._with(penalty, gram, points, labels[rows], scale) for penalty in _PENALTIES)
        return max(tried, key=lambda svm: np.sum(svm(features[held_out]).argmax(axis=1) == labels[held_out]))

    @classmethod
    def _with(cls, penalty: float, gram: Array, points: Array, labels: Array, scale: Array) -> Self:
        from sklearn.svm import SVC

        fitted = SVC(C=penalty, kernel="precomputed").fit(gram, labels)
        classes, owners = len(fitted.classes_), labels[fitted.support_]
        dual, sign = fitted.dual_coef_, -1 if classes == 2 else 1  # scikit-learn turns a single pair's sign round
        pairs = [dual[j - 1] * (owners == i) + dual[i] * (owners == j) for i, j in combinations(range(classes), 2)]
        return cls(classes, scale, points[fitted.support_], sign * np.transpose(pairs), sign * fitted.intercept_)

    def __call__(self, features: Array) -> Array:
        """Examples × classes: each class's least margin over the others, positive only if it beats them all."""
        decisions = _kernel(features / self.scale, self.vectors) @ self.weights + self.biases
        first, second = np.triu_indices(self.classes, 1)
        margins = np.full((len(features), self.classes, self.classes), np.inf)
        margins[:, first, second], margins[:, second, first] = decisions, -decisions
        return np.asarray(margins.min(axis=2))


def _kernel(points: Array, others: Array) -> Array:
    exponents = 2 * points @ others.T
    exponents -= np.sum(points**2, axis=1)[:, None]
    exponents -= np.sum(others**2, axis=1)
    return np.exp(exponents, out=exponents)


def _at_most(rows: Array, labels: Array) -> Array:
    """Every so many of each class, if there are too many for the kernel's matrix."""
    step = math.ceil(len(rows) / _MOST_EXAMPLES)
    return np.concatenate([rows[labels[rows] == label][::step] for label in np.unique(labels[rows])])
