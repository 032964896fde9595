"""An SVM on features of single turns: the latent values of an autoencoder, or handcrafted statistics.

After the study of variational autoencoders for distributed pitting in helical gears.
"""

from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from geartwin.diagnosis.methods import views
from geartwin.diagnosis.methods.svm import Svm
from geartwin.diagnosis.methods.windowed import Windowed
from geartwin.diagnosis.model import Training
from geartwin.diagnosis.networks.network import Network, Schedule
from geartwin.simulation.aliases import Array

_LATENT = 50
_KEPT_STATISTICS = 7  # for each channel; the study's best number


@dataclass(frozen=True, eq=False)
class LatentSvm(Windowed):
    """The autoencoder learns without labels, and the SVM from its latent values."""

    needs_torch = True
    architecture: ClassVar[str] = "variational autoencoder"
    encoder: Network
    svm: Svm

    @classmethod
    def train(cls, training: Training, windows: int = 4000, epochs: int = 15) -> Self:
        scope, cases, cut = cls.prepare(training, windows)
        schedule = Schedule(epochs, batch=64, learning_rate=3e-3)
        encoder = Network.fit(cls.architecture, cut.inputs, cut.labels, cut.held_out, _LATENT, schedule, training.seed)
        latent = encoder(cut.inputs)
        svm = Svm.fit(latent, cut.labels, cut.held_out, standardise=False)
        return cls(scope, cases, cut.calibration(svm(latent[cut.held_out])), encoder, svm)

    def scores(self, windows: Array) -> Array:
        return self.svm(self.encoder(windows))


class Vae1d(LatentSvm):
    view = staticmethod(views.turns)


class VaeMatrix(LatentSvm):
    view = staticmethod(views.data_matrices)


class VaeScalogram(LatentSvm):
    view = staticmethod(views.scalograms)


class Ae1d(LatentSvm):
    view = staticmethod(views.turns)
    architecture = "autoencoder"


class AeMatrix(LatentSvm):
    view = staticmethod(views.data_matrices)
    architecture = "autoencoder"


class AeScalogram(LatentSvm):
    view = staticmethod(views.scalograms)
    architecture = "autoencoder"


@dataclass(frozen=True, eq=False)
class Handcrafted(Windowed):
    """The statistics that tell the classes apart best in an analysis of variance. It needs no torch."""

    view = staticmethod(views.statistics)
    kept: Array = field(repr=False)
    svm: Svm

    @classmethod
    def train(cls, training: Training, windows: int = 4000) -> Self:
        from sklearn.feature_selection import f_classif

        scope, cases, cut = cls.prepare(training, windows)
        features = cut.inputs.reshape(len(cut.inputs), -1)
        ratios = f_classif(features[~cut.held_out], cut.labels[~cut.held_out])[0]
        kept = np.argsort(-ratios)[: _KEPT_STATISTICS * len(scope.channels)]
        svm = Svm.fit(features[:, kept], cut.labels, cut.held_out, standardise=True)
        return cls(scope, cases, cut.calibration(svm(features[cut.held_out][:, kept])), kept, svm)

    def scores(self, windows: Array) -> Array:
        return self.svm(windows.reshape(len(windows), -1)[:, self.kept])
