"""MM-GAR: a recording belongs to the health state that holds the nearest GAR model.

After "An AI Digital Platform for Fault Diagnosis and RUL Estimation in Drivetrain Systems Under Varying Operating
Conditions". Models are compared by their lines' amplitudes and their background, which do not depend on the start
angle, and under the scatter between recordings, which is far wider than the Cramér-Rao covariance.
"""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from geartwin.diagnosis.examples import evenly
from geartwin.diagnosis.methods.bcts import Bcts
from geartwin.diagnosis.methods.inputs import gather, in_bands, log_amplitude, segments
from geartwin.diagnosis.methods.nearest import Detector, Nearest
from geartwin.diagnosis.methods.scope import Scope
from geartwin.diagnosis.methods.staged import Faults, Staged, Votes
from geartwin.diagnosis.model import Training
from geartwin.identification.gar.basis import GarStructure
from geartwin.identification.gar.model import fit_gar
from geartwin.identification.gar.selection import candidate_structure, select_structure
from geartwin.identification.resampling import PASSBAND
from geartwin.simulation.aliases import Array
from geartwin.simulation.recording import Recording

_SEGMENTS = 3
_BANDS = 32
_STRUCTURE_EXAMPLES = 12


@dataclass(frozen=True, eq=False)
class MmGar(Staged):
    """The healthy models in `detector`, the faulty ones in `faulty`, and a calibration for each choice among them."""

    structure: GarStructure
    detector: Detector = field(repr=False)
    faulty: Nearest | None = field(repr=False)
    calibrations: tuple[Bcts, ...] = field(repr=False)

    @classmethod
    def train(cls, training: Training, max_lines: int = 300, max_ar_order: int = 50) -> Self:
        scope, examples = Scope.of(training), training.examples
        faults, labels = Faults.of(examples)
        measured = np.arange(len(examples)) < len(training.measured)
        candidates = candidate_structure(scope.gearbox, scope.samples_per_rev, scope.turns, max_lines, max_ar_order)
        shown = examples.take(_typical(labels, measured))
        structure = select_structure(
            (row for each in shown.recordings for row in segments(scope, each, 1)[0]), candidates
        )
        features = np.array(gather(partial(_parameters, scope, structure), examples.recordings, training))

        healthy = labels < 0
        detector = Detector.fit(features[healthy], scope.groups, len(scope.healthy), training.false_alarm_rate)
        if healthy.all():
            return cls(scope, faults, structure, detector, None, ())
        faulty = Nearest.fit(features[~healthy], labels[~healthy])
        calibrations = _calibrations(faults, faulty, features[~healthy], measured[~healthy])
        return cls(scope, faults, structure, detector, faulty, calibrations)

    def votes(self, recording: Recording) -> Votes:
        features = _parameters(self.scope, self.structure, recording)
        alarm = self.detector(features, self.scope.knows(recording))
        if self.faulty is None:
            return Votes(alarm, ())
        distances = self.faulty.distances(features[None], len(self.faults.cases))
        choices = zip(self.calibrations, self.faults.choices, strict=True)
        return Votes(alarm, tuple(bcts(_nearness(distances, groups))[0] for bcts, groups in choices))


def _typical(labels: Array, measured: Array) -> Array:
    """A few examples of each case, to choose the structure by; measured ones where there are some."""
    cases, chosen = np.unique(labels), []
    for case in cases:
        members = labels == case
        rows = np.flatnonzero(members & measured if measured[members].any() else members)
        chosen.append(rows[evenly(len(rows), math.ceil(_STRUCTURE_EXAMPLES / len(cases)))])
    return np.unique(np.concatenate(chosen))


def _parameters(scope: Scope, structure: GarStructure, recording: Recording) -> Array:
    """Log amplitudes of each channel's lines and AR background. A line counts for no less than the background."""
    orders = np.linspace(0, PASSBAND * scope.samples_per_rev, 32 * _BANDS)
    powers = [
        [
            np.append(
                np.abs(model.lines) ** 2 + model.background() ** 2, in_bands(model.background(orders) ** 2, _BANDS)
            )
            for model in (fit_gar(signal, structure) for signal in segment)
        ]
        for segment in segments(scope, recording, _SEGMENTS)
    ]
    return log_amplitude(np.mean(powers, axis=0)).ravel()


def _nearness(distances: Array, groups: tuple[tuple[int, ...], ...]) -> Array:
    """Recordings × groups. The logarithm makes the margin between two groups relative to the distance from both."""
    return -np.log(np.column_stack([distances[:, group].min(axis=1) for group in groups]))


def _calibrations(faults: Faults, faulty: Nearest, features: Array, measured: Array) -> tuple[Bcts, ...]:
    """On the measured examples, each left out of the fit; on all of them if some case has no measured one."""
    labels = faulty.labels
    count = int(measured.sum()) if len(np.unique(labels[measured])) == len(faults.cases) else len(labels)
    ranks = np.argsort(np.argsort(labels[:count], kind="stable"))  # so that each case is dealt over the folds
    distances = faulty.held_out_distances(features, ranks) if len(labels) > 1 else np.full((1, 1), np.inf)
    calibrations = []
    for groups, (rows, right) in zip(faults.choices, faults.tasks(labels[:count]), strict=True):
        nearness = _nearness(distances[rows], groups)
        usable = np.isfinite(nearness).all(axis=1)
        calibrations.append(Bcts.fit(nearness[usable], right[usable]))
    return tuple(calibrations)
