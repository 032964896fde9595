"""The HUMS 2023 paper's twin: Paris's law on the whitened health index, which stands for the crack's size."""

import math
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from geartwin.diagnosis.methods.scope import Scope
from geartwin.diagnosis.methods.whitened import WhitenedIndex, harmonic_indicators
from geartwin.prognosis.indices.prognoser import IndexPrognoser
from geartwin.prognosis.indices.training import fit_fleet, read_units, scope_of
from geartwin.prognosis.prognoser import Lives
from geartwin.simulation.aliases import Array
from geartwin.simulation.recording import Recording

_YOUNG = 0.25  # the share of a life over which healthy scatter is taken


@dataclass(frozen=True, eq=False)
class ParisTwin(IndexPrognoser):
    """Indicators count relative to the unit's first ones, so that one whitening serves all units and conditions."""

    name = "paris"
    index_name = "whitened index"

    whitened: WhitenedIndex
    used: Array = field(repr=False)
    """Which indicators count: a mesh above the recorded band has no lines."""

    @classmethod
    def train(cls, lives: Lives, exponent: float | None = None) -> Self:
        """By default the exponent is the one that fits the lives; the paper takes 4."""
        scope = scope_of(lives)
        units = read_units(lives, partial(_indicators, scope))
        used = np.all([np.all(unit.features, axis=0) for unit in units], axis=0)
        features = [np.array(unit.features)[:, used] for unit in units]
        # Damage may grow from the first hour, so healthy scatter is read off the steps between early recordings.
        needed = math.ceil(2 * (features[0].shape[1] + 2) / len(units))
        steps = np.concatenate([(each[1:] / each[:-1])[: max(round(_YOUNG * len(each)), needed)] for each in features])
        whitened = WhitenedIndex.fit(1 + steps - steps.mean(axis=0))
        indices = [whitened(each[1:] / each[0]).tolist() for each in features]
        return cls(scope, *fit_fleet(units, indices, cls.name, exponent, one_limit=False), whitened, used)

    def features(self, recording: Recording) -> Array:
        return _indicators(self.scope, recording)[self.used]

    def index(self, first: Array, features: Array) -> float:
        return float(self.whitened(features / first))


def _indicators(scope: Scope, recording: Recording) -> Array:
    return harmonic_indicators(scope.admit(recording), scope.gearbox).ravel()
