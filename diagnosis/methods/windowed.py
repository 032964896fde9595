"""What the classifiers of short windows share: windows to train on, and one answer from a recording's windows."""

import math
from abc import abstractmethod
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, Self

import numpy as np

from geartwin.diagnosis.methods.bcts import Bcts
from geartwin.diagnosis.methods.cases import Cases
from geartwin.diagnosis.methods.inputs import gather
from geartwin.diagnosis.methods.scope import Scope
from geartwin.diagnosis.methods.views import View
from geartwin.diagnosis.model import Model, Training
from geartwin.diagnosis.networks.network import hold_out
from geartwin.diagnosis.result import Diagnosis
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording

ANSWER_WINDOWS = 64
_HELD_OUT = 0.15
_ENOUGH = 20  # recordings of each class, so that three of them are held out


@dataclass(frozen=True, eq=False)
class Windows:
    """Training windows with their `labels`, the number of the recording that each is from, and those `held_out`."""

    inputs: Array
    labels: Array
    sources: Array
    held_out: Array

    @classmethod
    def cut(cls, view: View, scope: Scope, training: Training, labels: Array, total: int) -> Self:
        """About `total` from all recordings. Whole recordings are held out; if they are few, the end of each."""
        if total < 1:
            raise InputError(f"A method cannot be trained on {total} windows. Give 1 or more.")
        parts = gather(
            partial(view, scope, most=math.ceil(total / len(labels))), training.examples.recordings, training
        )
        sources = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        if np.bincount(labels).min() >= _ENOUGH or min(map(len, parts)) < 2:
            held_out = hold_out(labels, _HELD_OUT, np.random.default_rng(training.seed))[sources]
        else:
            held_out = np.concatenate([np.arange(len(part))[::-1] < _HELD_OUT * len(part) for part in parts])
        return cls(np.concatenate(parts), labels[sources], sources, held_out)

    def by_recording(self, values: Array) -> tuple[Array, Array]:
        """From rows for the held-out windows: their mean over each recording, and its label."""
        _, starts, counts = np.unique(self.sources[self.held_out], return_index=True, return_counts=True)
        return np.add.reduceat(values, starts) / counts[:, None], self.labels[self.held_out][starts]

    def calibration(self, scores: Array) -> Bcts:
        """From the held-out windows' scores."""
        return Bcts.fit(*self.by_recording(scores))


@dataclass(frozen=True, eq=False)
class Windowed(Model):
    """Averages each class's score over a recording's windows, and calibrates that."""

    view: ClassVar[View]
    scope: Scope = field(repr=False)
    cases: Cases = field(repr=False)
    calibration: Bcts = field(repr=False)

    @classmethod
    def prepare(cls, training: Training, total: int) -> tuple[Scope, Cases, Windows]:
        """All that comes before the fit."""
        cases, labels = Cases.to_classify(training.examples.truths)
        scope = Scope.of(training)
        windows = Windows.cut(cls.view, scope, training, labels, total)
        if not windows.held_out.any():
            raise InputError("Each health state has one window, so none is left to validate on. Give more recordings.")
        return scope, cases, windows

    @abstractmethod
    def scores(self, windows: Array) -> Array:
        """Windows × classes; the highest is the answer."""

    def window_scores(self, recording: Recording) -> Array:
        """`scores` of a recording's windows."""
        return self.scores(self.view(self.scope, recording, ANSWER_WINDOWS))

    def diagnose(self, recording: Recording) -> Diagnosis:
        probabilities = self.calibration(self.window_scores(recording).mean(axis=0))
        return self.cases.diagnosis(probabilities, recording.name, self.scope.notes(recording))
