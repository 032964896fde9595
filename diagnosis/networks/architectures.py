"""The networks by name. Each is built from its input's shape and its number of outputs, and has a `loss`."""

from collections.abc import Callable
from typing import Any

from geartwin.diagnosis.networks.autoencoders import ConvAutoencoder, DenseAutoencoder, VariationalAutoencoder
from geartwin.diagnosis.networks.classifiers import BandCnn, LeNet, MixNet, TurnCnn

ARCHITECTURES: dict[str, Callable[[tuple[int, ...], int], Any]] = {
    "dense autoencoder": DenseAutoencoder,
    "autoencoder": ConvAutoencoder,
    "variational autoencoder": VariationalAutoencoder,
    "band CNN": BandCnn,
    "turn CNN": TurnCnn,
    "LeNet": LeNet,
    "MixNet": MixNet,
}
