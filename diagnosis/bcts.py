"""Bias-corrected temperature scaling (BCTS; Alexandari, Kundaje and Shrikumar 2020): scores into probabilities."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import log_softmax, softmax

from geartwin.simulation.aliases import Array


@dataclass(frozen=True, eq=False)
class Bcts:
    """p = softmax(scores / temperature + biases). With two classes this is Platt scaling."""

    temperature: float
    biases: Array = field(repr=False)

    @classmethod
    def fit(cls, scores: Array, labels: Array) -> Self:
        """The least negative log likelihood on held-out examples × classes.

        As in Platt's method, n examples of a class count for it by (n + 1)/(n + 2) only, so that a few that are all
        right do not make it certain.
        """
        from scipy.optimize import minimize

        count, classes = scores.shape
        if classes < 2 or not count:
            return cls(1.0, np.zeros(classes))
        scores = scores - scores.mean(axis=1, keepdims=True)
        unit = float(scores.std()) or 1.0
        doubt = 1 / (np.bincount(labels)[labels, None] + 2)
        targets = np.where(labels[:, None] == np.arange(classes), 1 - doubt, doubt / (classes - 1))

        def loss(parameters: Array) -> tuple[float, Array]:
            logs = log_softmax(scores / unit * parameters[0] + parameters[1:], axis=1)
            slope = (np.exp(logs) - targets) / count
            return -np.sum(targets * logs) / count, np.append(np.sum(slope * scores) / unit, slope.sum(axis=0))

        bounds = [(1e-3, None)] + [(None, None)] * classes
        best = minimize(loss, np.append(1.0, np.zeros(classes)), jac=True, bounds=bounds).x
        return cls(unit / float(best[0]), best[1:])

    def __call__(self, scores: Array) -> Array:
        """The probabilities, along the last axis."""
        return softmax(scores / self.temperature + self.biases, axis=-1)
