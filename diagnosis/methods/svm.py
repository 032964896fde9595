"""A support vector machine with a Gaussian kernel, kept as plain arrays."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Self

import numpy as np

from geartwin.simulation.aliases import Array

_PENALTIES = (1.0, 10.0, 100.0)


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
        tried = (cls._with(penalty, features[~held_out], labels[~held_out], scale) for penalty in _PENALTIES)
        return max(tried, key=lambda svm: np.sum(svm(features[held_out]).argmax(axis=1) == labels[held_out]))

    @classmethod
    def _with(cls, penalty: float, features: Array, labels: Array, scale: Array) -> Self:
        from sklearn.svm import SVC

        fitted = SVC(C=penalty, gamma=1.0).fit(features / scale, labels)
        classes, owners = len(fitted.classes_), labels[fitted.support_]
        dual, sign = fitted.dual_coef_, -1 if classes == 2 else 1  # scikit-learn turns a single pair's sign round
        pairs = [dual[j - 1] * (owners == i) + dual[i] * (owners == j) for i, j in combinations(range(classes), 2)]
        return cls(classes, scale, fitted.support_vectors_, sign * np.transpose(pairs), sign * fitted.intercept_)

    def __call__(self, features: Array) -> Array:
        """Examples × classes: each class's least margin over the others, positive only if it beats them all."""
        points = features / self.scale
        squares = np.sum(points**2, axis=1)[:, None] + np.sum(self.vectors**2, axis=1) - 2 * points @ self.vectors.T
        decisions, (first, second) = np.exp(-squares) @ self.weights + self.biases, np.triu_indices(self.classes, 1)
        margins = np.full((len(points), self.classes, self.classes), np.inf)
        margins[:, first, second], margins[:, second, first] = decisions, -decisions
        return np.asarray(margins.min(axis=2))
