"""Adapts the resolution and threshold to a new operating condition, without diagnosing with every pair."""

from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import cho_factor, cho_solve

from geartwin.diagnosis.kurtosis.search import Search
from geartwin.diagnosis.kurtosis.tooth_map import KurtosisDetector
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LENGTHS = (0.5, 1.5, 5.0)
_NOISES = (0.03, 0.3)
"""Variances, relative to that of the process."""
_MOST_PAIRS = 4000
_BATCHES = (10, 40, 160)


@dataclass(frozen=True, eq=False)
class Adaptation(Shown):
    """The chosen `detector`, and its probability of `correct` diagnosis on the trial that chose it.

    `predicted` and `verified` are resolutions × thresholds; the second is NaN for pairs that were not tried.
    """

    detector: KurtosisDetector
    correct: float
    resolutions: Array = field(repr=False)
    thresholds: Array = field(repr=False)
    predicted: Array = field(repr=False)
    verified: Array = field(repr=False)

    def plot(self) -> "Figure":
        """The prediction over the grid, with the pairs that were tried."""
        from geartwin.plots.kurtosis import plot_adaptation

        return plot_adaptation(self)


@dataclass(frozen=True, eq=False)
class EffectivenessModel:
    """A Gaussian process from both consistency vectors to the probability of correct diagnosis.

    Its covariance is exp(−distance / `length`), with the length and the noise of highest marginal likelihood.
    """

    inputs: Array = field(repr=False)
    weights: Array = field(repr=False)
    mean: float
    length: float

    @classmethod
    def fit(cls, *known: Search) -> Self:
        """From exhaustive searches at one or more conditions."""
        if not 0 < (pairs := sum(len(each.resolutions) * len(each.thresholds) for each in known)) <= _MOST_PAIRS:
            raise InputError(f"These searches have {pairs} pairs. Give 1 to {_MOST_PAIRS}.")
        inputs = np.vstack([_inputs(search) for search in known])
        correct = np.concatenate([search.correct().ravel() for search in known])
        centred, distances, fits = correct - correct.mean(), _distances(inputs, inputs), []
        for length, noise in product(_LENGTHS, _NOISES):
            factor = cho_factor(np.exp(-distances.astype(float) / length) + noise * np.eye(pairs), overwrite_a=True)
            weights = cho_solve(factor, centred)
            fits.append((np.log(centred @ weights + 1e-12) + 2 * np.log(factor[0].diagonal()).mean(), weights, length))
        _, weights, length = min(fits, key=lambda fit: fit[0])
        return cls(inputs, weights.astype(np.float32), float(correct.mean()), length)

    def predict(self, search: Search) -> Array:
        """Resolutions × thresholds."""
        covariances = np.exp(_distances(_inputs(search), self.inputs) * np.float32(-1 / self.length))
        return np.asarray(self.mean + covariances @ self.weights).reshape(len(search.resolutions), -1)

    def adapt(self, search: Search, goal: float = 0.995) -> Adaptation:
        """Diagnose with the ten pairs that are predicted to do best, and with ever more until one reaches the `goal`.

        So a poor prediction costs time, and not correctness. A goal of 0 stops after ten, as the paper does.
        """
        predicted, thresholds = self.predict(search), np.array(search.thresholds)
        ranked, verified = np.argsort(-predicted, axis=None, kind="stable"), np.full(predicted.shape, np.nan)
        for batch in np.split(ranked, _BATCHES):
            rows, columns = np.unravel_index(batch, predicted.shape)
            for row in np.unique(rows):
                verified[row, columns[rows == row]] = search.correct_at(row, thresholds[columns[rows == row]])
            if np.nanmax(verified) >= goal:
                break
        row, column = best_pair(verified, predicted)
        detector = KurtosisDetector.fit(search.trial.training, search.resolutions[row], search.thresholds[column])
        resolutions = np.array(search.resolutions)
        return Adaptation(detector, float(verified[row, column]), resolutions, thresholds, predicted, verified)


def best_pair(correct: Array, otherwise: Array | float = 0.0) -> tuple[int, int]:
    """The row and column of the greatest; of equals, the one whose neighbours do best, since it owes least to luck.

    A neighbour that was not tried (NaN) counts as `otherwise`.
    """
    filled = np.pad(np.where(np.isnan(correct), otherwise, correct), 1, "edge")
    neighbours = sliding_window_view(filled, (3, 3)).mean(axis=(2, 3))
    return divmod(int(np.where(correct == np.nanmax(correct), neighbours, -1).argmax()), correct.shape[1])


def _inputs(search: Search) -> Array:
    """Pairs × features. Peaks are taken in logarithms, so that one condition's scale carries over to another."""
    vectors = search.consistency()
    vectors[..., 1, :] = np.log1p(np.maximum(vectors[..., 1, :], 0))
    return vectors.reshape(len(search.resolutions) * len(search.thresholds), -1).astype(np.float32)


def _distances(ones: Array, others: Array) -> Array:
    squares = (ones**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * ones @ others.T
    return np.asarray(np.sqrt(np.maximum(squares, 0)))
