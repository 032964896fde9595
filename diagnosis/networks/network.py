"""A trained network as plain arrays. torch is imported only to train or to run one."""

from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from typing import Any, Self

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError


def require_torch(method: str = "This method") -> None:
    """Refuse if torch is not installed."""
    if find_spec("torch") is None:
        raise InputError(f'{method} uses neural networks, which need torch. Install it: pip install "geartwin[nets]"')


@dataclass(frozen=True)
class Schedule:
    """Adam for at most `epochs`, until the held-out loss has not fallen for `patience` of them."""

    epochs: int
    batch: int = 32
    patience: int = 3
    learning_rate: float = 1e-3

    def __post_init__(self) -> None:
        if self.epochs < 1:
            raise InputError(f"A network cannot be trained for {self.epochs} epochs. Give 1 or more.")


@dataclass(frozen=True, eq=False)
class Network:
    """One of `architectures.ARCHITECTURES` for inputs of a `shape`, with so many `outputs`, after `epochs`.

    Inputs are standardised with `offset` and `scale` on their way in.
    """

    architecture: str
    shape: tuple[int, ...]
    outputs: int
    epochs: int
    offset: Array = field(repr=False)
    scale: Array = field(repr=False)
    weights: dict[str, Array] = field(repr=False)

    @classmethod
    def fit(
        cls,
        architecture: str,
        inputs: Array,
        labels: Array,
        held_out: Array,
        outputs: int,
        schedule: Schedule,
        seed: int,
        centred: bool = False,
    ) -> Self:
        """Train on examples × channels × …, stopping by those that the mask `held_out` marks.

        Each channel is standardised as a whole. If `centred`, each of its values loses its own mean first.
        """
        require_torch()
        from geartwin.diagnosis.networks.training import train_weights

        within = (0, *range(2, inputs.ndim))
        offset = inputs.mean(axis=0 if centred else within, keepdims=True, dtype=float)[0].astype(np.float32)
        inputs = inputs.astype(np.float32) - offset
        scale = inputs.std(axis=within, keepdims=True)[0] + np.float32(1e-20)
        weights, epochs = train_weights(architecture, inputs / scale, labels, held_out, outputs, schedule, seed)
        return cls(architecture, inputs.shape[1:], outputs, epochs, offset, scale, weights)

    def __call__(self, inputs: Array) -> Array:
        """Examples × outputs: a classifier's logits, or an autoencoder's latent values."""
        return self._run("forward", inputs)

    def errors(self, inputs: Array) -> Array:
        """An autoencoder's mean squared error in rebuilding each example."""
        return self._run("errors", inputs)

    def _run(self, action: str, inputs: Array) -> Array:
        module = self._module
        from geartwin.diagnosis.networks.training import run

        return run(getattr(module, action), ((inputs - self.offset) / self.scale).astype(np.float32))

    @cached_property
    def _module(self) -> Any:
        require_torch()
        from geartwin.diagnosis.networks.training import restore

        return restore(self.architecture, self.shape, self.outputs, self.weights)


def hold_out(labels: Array, share: float, rng: np.random.Generator) -> Array:
    """A mask of about this share of each class, which leaves every class an example to train on."""
    mask = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = rng.permutation(np.flatnonzero(labels == label))
        mask[members[: min(int(np.ceil(share * len(members))), len(members) - 1)]] = True
    return mask
