"""A small network that reads each gear's clues with the same weights, and so favours no gear.

For each gear it gives the log odds against health of each kind of fault and of anything else, and each kind's log size
as a Gaussian. It is plain NumPy: two hidden layers, trained with Adam.
"""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import log_softmax

from geartwin.simulation.aliases import Array

_HIDDEN = 64
_BATCH, _STEPS, _RATE, _DECAY = 128, 1000, 5e-3, 0.05
_JITTER = 0.15  # noise on the standardised clues
_SPARSITY = 2.2  # shrinks all the weights of a clue together, so that idle clues drop out
_SIZE_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class Network:
    """`places` is 2 × suspects: each one's gear and kind, by number. `layers` alternates weights and biases."""

    places: Array = field(repr=False)
    layers: tuple[Array, ...] = field(repr=False)

    def __call__(self, clues: Array) -> tuple[Array, Array, Array]:
        """From recordings × gears × standardised clues: the logits of healthy, other and each suspect; and each
        suspect's standardised log size, with the logarithm of its standard deviation.
        """
        return self._heads(self._activations(clues)[-1])

    @classmethod
    def fit(cls, clues: Array, classes: Array, sizes: Array, places: Array, rng: np.random.Generator) -> Self:
        """`classes` index the logits, and `sizes` are standardised log sizes."""
        widths = (clues.shape[2], _HIDDEN, _HIDDEN, 1 + 3 * (places[1].max(initial=0) + 1))
        layers = []
        for before, after in pairwise(widths):
            layers += [
                rng.standard_normal((before, after), np.float32) / np.float32(before**0.5),
                np.zeros(after, np.float32),
            ]
        network = cls(places, tuple(layers))
        means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
        steps = min(_STEPS, 60 * len(clues) // _BATCH + 100)
        for step in range(1, steps + 1):
            batch = rng.integers(len(clues), size=_BATCH)
            noisy = clues[batch] + np.float32(_JITTER * 12**0.5) * (rng.random(clues[batch].shape, np.float32) - 0.5)
            rate = _RATE * min(step / 50, 1.02 - step / steps)
            gradients = network._gradients(noisy, classes[batch], sizes[batch])
            for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                layer -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6) + _DECAY * (layer.ndim - 1) * layer)
            norms = np.linalg.norm(layers[0], axis=1, keepdims=True)
            layers[0] *= np.maximum(1 - rate * _SPARSITY / (norms + 1e-9), 0)
        return network

    def _activations(self, clues: Array) -> list[Array]:
        values = [clues.reshape(-1, clues.shape[2])]
        for weights, biases in zip(self.layers[:-2:2], self.layers[1:-2:2], strict=True):
            values.append(np.maximum(values[-1] @ weights + biases, 0))
        return [*values, (values[-1] @ self.layers[-2] + self.layers[-1]).reshape(*clues.shape[:2], -1)]

    def _heads(self, outputs: Array) -> tuple[Array, Array, Array]:
        gears, kinds = self.places
        odds, sizes, spreads = (outputs[:, gears, 1 + 3 * kinds + head] for head in range(3))
        other = outputs[:, :, 0].mean(axis=1, keepdims=True)
        return np.hstack([np.zeros_like(other), other, odds]), sizes, np.clip(spreads, -3, 2)

    def _gradients(self, clues: Array, classes: Array, sizes: Array) -> list[Array]:
        """Of the cross entropy plus the sizes' negative log likelihood."""
        *inputs, outputs = self._activations(clues)
        logits, means, spreads = self._heads(outputs)
        slopes = np.exp(log_softmax(logits, axis=1))
        slopes[np.arange(len(classes)), classes] -= 1
        (gears, kinds), back = self.places, np.zeros_like(outputs)
        back[:, :, 0] = slopes[:, 1:2] / outputs.shape[1]
        back[:, gears, 1 + 3 * kinds] = slopes[:, 2:]
        rows = np.flatnonzero(classes >= 2)
        suspects = classes[rows] - 2
        deviations = np.exp(spreads[rows, suspects])
        errors = np.clip((means[rows, suspects] - sizes[rows]) / deviations, -4, 4)
        back[rows, gears[suspects], 2 + 3 * kinds[suspects]] = 2 * _SIZE_WEIGHT * errors
        back[rows, gears[suspects], 3 + 3 * kinds[suspects]] = (
            _SIZE_WEIGHT * np.minimum(deviations, 0.5) * (1 - errors**2)
        )
        back, gradients = back.reshape(-1, outputs.shape[2]) / len(classes), []
        for values, weights in zip(inputs[::-1], self.layers[-2::-2], strict=True):
            gradients += [back.sum(axis=0), values.T @ back]
            back = back @ weights.T * (values > 0) if values is not inputs[0] else back
        return gradients[::-1]
