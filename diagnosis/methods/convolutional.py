"""Networks that classify windows directly: MixNet on spectrograms, and the pitting study's CNNs on single turns."""

from dataclasses import dataclass
from typing import ClassVar, Self

from geartwin.diagnosis.methods import views
from geartwin.diagnosis.methods.windowed import Windowed
from geartwin.diagnosis.model import Training
from geartwin.diagnosis.networks.network import Network, Schedule
from geartwin.simulation.aliases import Array


@dataclass(frozen=True, eq=False)
class Convolutional(Windowed):
    """One network, from a window to its class."""

    needs_torch = True
    architecture: ClassVar[str]
    network: Network

    @classmethod
    def train(cls, training: Training, windows: int = 4000, epochs: int = 15) -> Self:
        scope, cases, cut = cls.prepare(training, windows)
        network = Network.fit(
            cls.architecture, cut.inputs, cut.labels, cut.held_out, len(cases), Schedule(epochs), training.seed
        )
        return cls(scope, cases, cut.calibration(network(cut.inputs[cut.held_out])), network)

    def scores(self, windows: Array) -> Array:
        return self.network(windows)


class MixNet(Convolutional):
    view = staticmethod(views.spectrograms)
    architecture = "MixNet"


class Cnn1d(Convolutional):
    view = staticmethod(views.turns)
    architecture = "turn CNN"


class CnnMatrix(Convolutional):
    view = staticmethod(views.data_matrices)
    architecture = "LeNet"


class CnnScalogram(Convolutional):
    view = staticmethod(views.scalograms)
    architecture = "LeNet"
