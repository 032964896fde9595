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

        As in Platt's method, n examples count for their classes by (n + 1)/(n + 2) only, so that a few that are all
        right do not make it certain; the rest goes to each one's runner-up. The biases have a standard normal prior.
        """
        from scipy.optimize import minimize

        count, classes = scores.shape
        if classes < 2 or not count:
            return cls(1.0, np.zeros(classes))
        scores = scores - scores.mean(axis=1, keepdims=True)
        unit = float(scores.std()) or 1.0
        own = np.eye(classes)[labels]
        targets = (own * (count + 1) + np.eye(classes)[np.where(own, -np.inf, scores).argmax(axis=1)]) / (count + 2)

        def loss(parameters: Array) -> tuple[float, Array]:
            biases = parameters[1:]
            logs = log_softmax(scores / unit * parameters[0] + biases, axis=1)
            slope = np.exp(logs) - targets
            gradient = np.append(np.sum(slope * scores) / unit, slope.sum(axis=0) + biases)
            return biases @ biases / 2 - np.sum(targets * logs), gradient

        bounds = [(1e-3, None)] + [(None, None)] * classes
        best = minimize(loss, np.append(1.0, np.zeros(classes)), jac=True, bounds=bounds).x
        return cls(unit / float(best[0]), best[1:])

    def __call__(self, scores: Array) -> Array:
        """The probabilities, along the last axis."""
        return softmax(scores / self.temperature + self.biases, axis=-1)
