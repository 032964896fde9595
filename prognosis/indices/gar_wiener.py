"""The drivetrain platform's RUL: a Wiener process on the Mahalanobis distance of a GAR model from the unit's first."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from geartwin.diagnosis.methods.scope import Scope
from geartwin.identification.gar.basis import GarStructure
from geartwin.identification.gar.distance import best_turn, mahalanobis
from geartwin.identification.gar.model import GarModel
from geartwin.identification.gar.recordings import fit_recording
from geartwin.identification.gar.selection import candidate_structure, select_structure
from geartwin.prognosis.indices.limits import ByCondition, Condition
from geartwin.prognosis.indices.prognoser import IndexPrognoser
from geartwin.prognosis.indices.training import fit_fleet, life_numbers, read_units, scope_of
from geartwin.prognosis.prognoser import Lives
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

_STRUCTURE_EXAMPLES = 6
# Standard deviations of a new unit's level that its own teeth may explain; the rest is the sensor's.
_TOOTH_ERRORS = 3.0
_CLEAR_LINE = 25.0  # power over noise, beyond which a line counts no more in finding the start angle


class _Fitted(NamedTuple):
    models: tuple[GarModel, ...]
    condition: Condition

    @property
    def lines(self) -> Array:
        return np.array([model.lines for model in self.models])


@dataclass(frozen=True, eq=False)
class FleetMetric:
    """The Mahalanobis distance between two models' lines, with the Cramér-Rao `spread` of the fleet's new units.

    A unit's own covariance follows its tooth errors, and would scale its whole index by 10 % or so; the AR part would
    add scatter between recordings. `levels` are how far new units lie from zero.
    """

    spread: Array = field(repr=False)
    levels: ByCondition

    @classmethod
    def fit(cls, firsts: Sequence[_Fitted]) -> Self:
        spread = np.exp(np.log([[model.background() for model in first.models] for first in firsts]).mean(axis=0))
        levels = np.log([np.linalg.norm(first.lines / spread) for first in firsts])
        return cls(spread, ByCondition.fit([first.condition for first in firsts], levels))

    def distance(self, first: _Fitted, later: _Fitted) -> float:
        """As a share of the level when new, so that another sensor's gain changes little."""
        new, now = first.lines / self.spread, later.lines / self.spread
        match = (now * new.conj()).sum(axis=0)
        now *= best_turn(match / (1 + np.abs(match) / _CLEAR_LINE), first.models[0].structure)
        own, allowed = math.log(np.linalg.norm(new)), _TOOTH_ERRORS * self.levels.scatter
        level = np.exp(np.clip(self.levels.at(first.condition)[0], own - allowed, own + allowed))
        return float(np.linalg.norm(now - new) / level)


@dataclass(frozen=True, eq=False)
class GarWiener(IndexPrognoser):
    """Without a `metric`, the distance is the paper's, and the channels' distances add in squares."""

    name = "wiener"
    index_name = "GAR distance"

    structure: GarStructure
    metric: FleetMetric | None

    @classmethod
    def train(cls, lives: Lives, as_published: bool = False) -> Self:
        """`as_published` keeps the paper's distance, its straight line, and its one limit for all speeds and loads."""
        scope = scope_of(lives)
        examples = (scope.track(lives.recordings[number]) for number in life_numbers(lives, _STRUCTURE_EXAMPLES))
        signals = (signal[: scope.samples_per_rev * scope.turns] for each in examples for signal in each.signals)
        structure = select_structure(signals, candidate_structure(lives.gearbox, scope.samples_per_rev, scope.turns))
        structure = structure if as_published else _meshes_with_gears(structure, lives.gearbox)
        units = read_units(lives, partial(_parameters, scope, structure))
        firsts = [_fit(scope, structure, lives.recordings[unit.numbers[0]]) for unit in units]
        metric = None if as_published else FleetMetric.fit(firsts)
        indices = [
            [_distance(metric, first, later) for later in unit.features[1:]]
            for unit, first in zip(units, firsts, strict=True)
        ]
        limits, fleet = fit_fleet(units, indices, cls.name, 1.0 if as_published else None, as_published)
        return cls(scope, limits, fleet, structure, metric)

    def features(self, recording: Recording) -> _Fitted:
        return _fit(self.scope, self.structure, recording)

    def index(self, first: _Fitted, features: _Fitted) -> float:
        return _distance(self.metric, first, features)


def _meshes_with_gears(structure: GarStructure, gearbox: Gearbox) -> GarStructure:
    """Ties each mesh's phase to a gear's. Wear turns the mesh lines, and aligning them alone would undo that; the
    gear's own lines, from its tooth errors, stay.
    """
    gears = sorted(kinematics(gearbox).gears.values(), key=lambda gear: gear.order)
    fastest = {float(gear.order * gear.teeth): float(gear.order) for gear in gears}
    return replace(structure, fundamentals=tuple(fastest.get(order, order) for order in structure.fundamentals))


def _fit(scope: Scope, structure: GarStructure, recording: Recording) -> _Fitted:
    models = fit_recording(scope.admit(recording), scope.gearbox, structure)
    return _Fitted(models, Condition.of(recording, scope.gearbox))


def _parameters(scope: Scope, structure: GarStructure, recording: Recording) -> _Fitted:
    """Without the covariance, which is most of a model's size and is needed only of a unit's first."""
    (models, condition), nothing = _fit(scope, structure, recording), np.empty(0)
    return _Fitted(tuple(replace(model, coupling=nothing, ar_factor=nothing) for model in models), condition)


def _distance(metric: FleetMetric | None, first: _Fitted, later: _Fitted) -> float:
    return metric.distance(first, later) if metric else math.hypot(*map(mahalanobis, first.models, later.models))
