"""Mahalanobis distances to stored examples, with the covariance that recordings really have."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import stdtrit

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError

FEWEST_HEALTHY = 3
_SCATTER_FLOOR = 0.03  # of a log amplitude, about 0.25 dB: no sensor repeats better, whatever a few recordings show
_BORROWED = 2  # each feature's variance leans on the mean of all, by the weight of so many examples
_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Nearest:
    """Examples of several classes, whitened by their pooled scatter within the classes.

    The covariance is S R S. S holds each feature's standard deviation, and R is their correlation, shrunk towards the
    identity (Ledoit and Wolf 2004). R^−½ is kept as 1 + axesᵀ · gains · axes, which needs no features × features array.
    """

    mean: Array = field(repr=False)
    scale: Array = field(repr=False)
    axes: Array = field(repr=False)
    gains: Array = field(repr=False)
    examples: Array = field(repr=False)
    labels: Array = field(repr=False)
    shrinkage: float

    @classmethod
    def fit(cls, features: Array, labels: Array, shrinkage: float | None = None) -> Self:
        """From examples × logarithmic features, and each one's class."""
        from sklearn.covariance import ledoit_wolf_shrinkage

        present, members = np.unique(labels, return_inverse=True)
        scatter = features - np.array([features[labels == label].mean(axis=0) for label in present])[members]
        freedom = max(len(features) - len(present), 1)
        squares = np.sum(scatter**2, axis=0)
        scale = np.sqrt((squares + _BORROWED * squares.mean() / freedom) / (freedom + _BORROWED) + _SCATTER_FLOOR**2)
        scatter = scatter / scale
        shrinkage = shrinkage or float(np.clip(ledoit_wolf_shrinkage(scatter, assume_centered=True), 0.05, 1))
        variances, axes = _principal_axes(scatter / np.sqrt(freedom))
        gains = 1 / np.sqrt(1 + variances * (1 - shrinkage) / shrinkage) - 1
        parts = features.mean(axis=0), scale * np.sqrt(shrinkage), axes.astype(np.float32), gains.astype(np.float32)
        return cls(*parts, _whiten(features, *parts), labels, shrinkage)

    def distances(self, features: Array, classes: int) -> Array:
        """Recordings × classes: to each class's nearest example, per feature (RMS). Infinite where it has none."""
        points = _whiten(features, self.mean, self.scale, self.axes, self.gains)
        squares = np.sum(points**2, axis=1)[:, None] - 2 * points @ self.examples.T
        squares += np.einsum("ij,ij->i", self.examples, self.examples)
        least = [squares[:, self.labels == label].min(axis=1, initial=np.inf) for label in range(classes)]
        return np.sqrt(np.maximum(np.array(least, float).T, 1e-6) / features.shape[1])

    def held_out_distances(self, features: Array, groups: Array) -> Array:
        """`distances` of the first examples that it was fitted to, each from a fit without its one of `groups`."""
        distances = np.empty((len(groups), self.labels.max() + 1))
        folds = deal(groups, _FOLDS)
        for fold in range(folds.max() + 1):
            left_out = np.flatnonzero(folds == fold)
            rest = self.fit(np.delete(features, left_out, axis=0), np.delete(self.labels, left_out), self.shrinkage)
            distances[left_out] = rest.distances(features[left_out], distances.shape[1])
        return distances


def deal(groups: Sequence[int] | Array, folds: int) -> Array:
    """Each example's fold, with its group's."""
    return np.unique(groups, return_inverse=True)[1] % folds


def alarm_threshold(scores: Array, false_alarm_rate: float) -> float:
    """What a new healthy score passes at this rate if scores are lognormal: Student's prediction limit.

    Their tail may be longer, so it is never below the limit that their ranks alone give, or else below the highest.
    """
    logs, count = np.log(scores), len(scores)
    margin = -stdtrit(count - 1, false_alarm_rate) * np.sqrt(1 + 1 / count)
    ranked = np.sort(scores)[min(math.ceil((1 - false_alarm_rate) * (count + 1)), count) - 1]
    return float(max(np.exp(logs.mean() + margin * logs.std(ddof=1)), ranked))


def threshold_examples(healthy: int, measured: int) -> int:
    """How many of the healthy examples set the threshold: the measured ones, which come first, if there are enough."""
    if healthy < FEWEST_HEALTHY:
        raise InputError(f"A threshold takes {FEWEST_HEALTHY} healthy recordings or more, not {healthy}. Add some.")
    return measured if measured >= FEWEST_HEALTHY else healthy


@dataclass(frozen=True, eq=False)
class Detector:
    """The distance to the nearest healthy example, over its threshold.

    A speed or load that was never measured lies further from them all, and has a threshold of its own, from whole
    conditions left out, with their synthetic examples.
    """

    healthy: Nearest
    threshold: float
    new_threshold: float

    @classmethod
    def fit(cls, features: Array, conditions: Sequence[int], own: int, false_alarm_rate: float) -> Self:
        """From healthy examples × features, and their numbered conditions. The first `own` are the machine's."""
        count, healthy = threshold_examples(len(features), own), Nearest.fit(features, np.zeros(len(features), int))
        groupings = [np.arange(count)]
        if len(features) - np.bincount(deal(conditions, _FOLDS)).max() > 1:
            groupings.append(np.array(conditions))
        limits = [
            alarm_threshold(healthy.held_out_distances(features, each)[:count, 0], false_alarm_rate)
            for each in groupings
        ]
        return cls(healthy, limits[0], max(limits))

    def __call__(self, features: Array, known_condition: bool) -> float:
        """Of one recording's features; above 1 is an alarm."""
        distance = self.healthy.distances(features[None], 1)[0, 0]
        return float(distance / (self.threshold if known_condition else self.new_threshold))


def _whiten(features: Array, mean: Array, scale: Array, axes: Array, gains: Array) -> Array:
    scaled = ((features - mean) / scale).astype(np.float32)
    return scaled + (scaled @ axes.T * gains) @ axes


def _principal_axes(rows: Array) -> tuple[Array, Array]:
    """Eigenvalues and eigenvectors (as rows) of rowsᵀ rows, from the smaller of the two Gram matrices."""
    wide = len(rows) < rows.shape[1]
    variances, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    variances, vectors = variances[variances > 1e-6], vectors.T[variances > 1e-6]
    return variances, vectors @ rows / np.sqrt(variances)[:, None] if wide else vectors
