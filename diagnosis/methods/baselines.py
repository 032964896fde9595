"""Plain baselines, which any method has to beat: RMS with kurtosis, and a linear model on order spectra."""

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
from scipy.special import softmax

from geartwin.diagnosis.methods.cases import Cases, alarm_diagnosis
from geartwin.diagnosis.methods.inputs import gather, log_amplitude, order_power
from geartwin.diagnosis.methods.nearest import Detector
from geartwin.diagnosis.methods.scope import Scope
from geartwin.diagnosis.model import Model, Training
from geartwin.diagnosis.result import Diagnosis
from geartwin.identification.quality import check_signals
from geartwin.simulation.aliases import Array
from geartwin.simulation.recording import Recording


@dataclass(frozen=True, eq=False)
class Linear:
    """Multinomial logistic regression."""

    weights: Array = field(repr=False)
    biases: Array = field(repr=False)

    @classmethod
    def fit(cls, features: Array, labels: Array) -> Self:
        """On standardised features, with scikit-learn's default ridge penalty."""
        from sklearn.linear_model import LogisticRegression

        mean, scale = features.mean(axis=0), features.std(axis=0) + 1e-9
        fitted = LogisticRegression(max_iter=2000).fit((features - mean) / scale, labels)
        weights, biases = fitted.coef_ / scale, fitted.intercept_ - fitted.coef_ @ (mean / scale)
        if len(weights) == 1:  # two classes come as the second's log odds
            weights, biases = np.vstack([0 * weights, weights]), np.append(0, biases)
        return cls(np.ascontiguousarray(weights), biases)

    def __call__(self, features: Array) -> Array:
        """Each class's probability."""
        return softmax(self.weights @ features + self.biases)


@dataclass(frozen=True, eq=False)
class PlainMethod(Model):
    """A linear classifier on some features; with only healthy examples, the distance to the nearest of them."""

    needs_faults = False
    scope: Scope = field(repr=False)
    cases: Cases = field(repr=False)
    judge: Linear | Detector

    @staticmethod
    @abstractmethod
    def features(scope: Scope, recording: Recording) -> Array:
        """Logarithmic ones, as a vector."""

    @classmethod
    def train(cls, training: Training) -> Self:
        scope, examples = Scope.of(training), training.examples
        features = np.array(gather(partial(cls.features, scope), examples.recordings, training))
        if len(examples.healthy()) == len(examples):
            detector = Detector.fit(features, scope.groups, len(scope.healthy), training.false_alarm_rate)
            return cls(scope, Cases.of(examples.truths)[0], detector)
        cases, labels = Cases.to_classify(examples.truths)
        return cls(scope, cases, Linear.fit(features, labels))

    def diagnose(self, recording: Recording) -> Diagnosis:
        features, notes = self.features(self.scope, recording), self.scope.notes(recording)
        if isinstance(self.judge, Detector):
            return alarm_diagnosis(self.judge(features, self.scope.knows(recording)), recording.name, notes)
        return self.cases.diagnosis(self.judge(features), recording.name, notes)


class RmsKurtosis(PlainMethod):
    """Each channel's RMS and kurtosis."""

    @staticmethod
    def features(scope: Scope, recording: Recording) -> Array:
        recording = scope.admit(recording)
        check_signals(recording)
        squares = (recording.signals - recording.signals.mean(axis=1, dtype=float, keepdims=True)) ** 2
        power = squares.mean(axis=1)
        return np.log(np.concatenate([np.sqrt(power), np.mean(squares**2, axis=1) / power**2]))


class OrderSpectrum(PlainMethod):
    """Each channel's order spectrum."""

    @staticmethod
    def features(scope: Scope, recording: Recording) -> Array:
        return log_amplitude(order_power(scope, recording)).astype(np.float32).ravel()
