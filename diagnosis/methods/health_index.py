"""The two detectors that the HUMS 2023 study compares: the whitened health index, and an autoencoder of single turns.

Both learn from the healthy recordings alone.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from geartwin.diagnosis.examples import Examples
from geartwin.diagnosis.methods.cases import alarm_diagnosis
from geartwin.diagnosis.methods.inputs import gather
from geartwin.diagnosis.methods.nearest import alarm_threshold, threshold_examples
from geartwin.diagnosis.methods.scope import Scope
from geartwin.diagnosis.methods.views import turns
from geartwin.diagnosis.methods.whitened import DETECTION, WhitenedIndex, harmonic_indicators
from geartwin.diagnosis.methods.windowed import ANSWER_WINDOWS, Windows
from geartwin.diagnosis.model import Model, Training
from geartwin.diagnosis.networks.network import Network, Schedule
from geartwin.diagnosis.result import Diagnosis
from geartwin.simulation.aliases import Array
from geartwin.simulation.recording import Recording

_LATENT = 16


@dataclass(frozen=True, eq=False)
class Whitened(Model):
    """An index for each channel; the false-alarm rate is shared among them."""

    needs_faults = False
    scope: Scope = field(repr=False)
    indices: tuple[WhitenedIndex, ...]

    @classmethod
    def train(cls, training: Training) -> Self:
        training = _own_healthy(training)
        scope = Scope.of(training)
        indicators = np.array(gather(partial(_indicators, scope), training.examples.recordings, training))
        rate = training.false_alarm_rate / len(scope.channels)
        return cls(scope, tuple(WhitenedIndex.fit(channel, rate) for channel in indicators.swapaxes(0, 1)))

    def diagnose(self, recording: Recording) -> Diagnosis:
        channels = zip(self.indices, _indicators(self.scope, recording), strict=True)
        highest = max(float(index(indicators)) for index, indicators in channels)
        return alarm_diagnosis(highest / DETECTION, recording.name, self.scope.notes(recording))


@dataclass(frozen=True, eq=False)
class TurnAutoencoder(Model):
    """The mean error in rebuilding a recording's turns, over a threshold from held-out healthy ones."""

    needs_faults = False
    needs_torch = True
    scope: Scope = field(repr=False)
    network: Network
    threshold: float

    @classmethod
    def train(cls, training: Training, windows: int = 4000, epochs: int = 15) -> Self:
        training = _own_healthy(training)
        scope, count = Scope.of(training), len(training.examples)
        cut = Windows.cut(turns, scope, training, np.zeros(count, int), windows)
        schedule = Schedule(epochs, batch=64, learning_rate=3e-3)
        network = Network.fit("autoencoder", cut.inputs, cut.labels, cut.held_out, _LATENT, schedule, training.seed)
        errors, _ = cut.by_recording(network.errors(cut.inputs[cut.held_out])[:, None])
        threshold_examples(len(errors), 0)
        return cls(scope, network, alarm_threshold(errors[:, 0], training.false_alarm_rate))

    def diagnose(self, recording: Recording) -> Diagnosis:
        error = self.network.errors(turns(self.scope, recording, ANSWER_WINDOWS)).mean()
        return alarm_diagnosis(float(error / self.threshold), recording.name, self.scope.notes(recording))


def _own_healthy(training: Training) -> Training:
    """The machine's healthy recordings; synthetic ones, whose levels differ, only if it has too few."""
    measured, synthetic = training.measured.healthy(), training.synthetic.healthy()
    used = threshold_examples(len(measured) + len(synthetic), len(measured))
    return replace(training, measured=measured, synthetic=synthetic if used > len(measured) else Examples())


def _indicators(scope: Scope, recording: Recording) -> Array:
    return harmonic_indicators(scope.admit(recording), scope.gearbox)
