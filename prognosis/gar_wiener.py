"""The drivetrain platform's RUL: a Wiener process on the Mahalanobis distance of a GAR model from the unit's first."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from geartwin.diagnosis.methods.scope import Scope
from geartwin.identification.gar import GarModel
from geartwin.identification.gar_basis import GarStructure
from geartwin.identification.gar_distance import mahalanobis
from geartwin.identification.gar_recordings import fit_recording
from geartwin.identification.gar_selection import candidate_structure, select_structure
from geartwin.prognosis.index_training import fit_fleet, life_numbers, read_units, scope_of
from geartwin.prognosis.indexed import IndexPrognoser
from geartwin.prognosis.prognoser import Lives
from geartwin.simulation.recording import Recording

_STRUCTURE_EXAMPLES = 6

Models = tuple[GarModel, ...]


@dataclass(frozen=True, eq=False)
class GarWiener(IndexPrognoser):
    """The channels' distances add in squares."""

    name = "wiener"
    index_name = "Mahalanobis distance"

    structure: GarStructure

    @classmethod
    def train(cls, lives: Lives, as_published: bool = False) -> Self:
        """`as_published` keeps the paper's straight line and its one limit for all speeds and loads."""
        scope = scope_of(lives)
        examples = (scope.track(lives.recordings[number]) for number in life_numbers(lives, _STRUCTURE_EXAMPLES))
        signals = (signal[: scope.samples_per_rev * scope.turns] for each in examples for signal in each.signals)
        structure = select_structure(signals, candidate_structure(lives.gearbox, scope.samples_per_rev, scope.turns))
        units, indices = read_units(lives, partial(_parameters, scope, structure)), []
        for unit in units:
            first = _models(scope, structure, lives.recordings[unit.numbers[0]])
            indices.append([_distance(first, models) for models in unit.features[1:]])
        limits, fleet = fit_fleet(units, indices, cls.name, 1.0 if as_published else None, as_published)
        return cls(scope, limits, fleet, structure)

    def features(self, recording: Recording) -> Models:
        return _models(self.scope, self.structure, recording)

    def index(self, first: Models, features: Models) -> float:
        return _distance(first, features)


def _models(scope: Scope, structure: GarStructure, recording: Recording) -> Models:
    return fit_recording(scope.admit(recording), scope.gearbox, structure)


def _parameters(scope: Scope, structure: GarStructure, recording: Recording) -> Models:
    """Without the covariance, which is most of a model's size and is needed only of a unit's first."""
    nothing = np.empty(0)
    return tuple(replace(model, coupling=nothing, ar_factor=nothing) for model in _models(scope, structure, recording))


def _distance(first: Models, models: Models) -> float:
    return math.hypot(*map(mahalanobis, first, models))
