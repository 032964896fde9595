"""Tip relief and crowning that the drawing lacks.

A micrometre of either changes the healthy mesh lines more than early wear does, and changes where the flank wears.
So the twin is also simulated with a grid of both, and each particle has its own.
"""

from collections.abc import Iterable
from itertools import product

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.gearbox import Gearbox

_SIMULATED = np.array([0.0, 0.2, 0.5, 1.1])  # on each gear, in deflections of the mesh under the usual load
_FINE = np.interp(np.arange(10) / 3, range(len(_SIMULATED)), _SIMULATED)
_ONE_WAY = np.array([np.interp(_FINE, _SIMULATED, row) for row in np.eye(len(_SIMULATED))]).T
_BOTH_WAYS = np.kron(_ONE_WAY, _ONE_WAY)
_PER_DEVIATION = 6.0  # steps of the fine grid
_STIFFNESS = 2e10  # N/m for each m of face: ISO 6336-1's round figure for a mesh


def variants(gearbox: Gearbox, gears: Iterable[str], torque: float) -> list[Gearbox]:
    """The gearbox with each relief and crowning added to the stages of these gears. The first is as drawn."""
    from geartwin.simulation.mesh.pair import pair_force

    stages = {gearbox.stages.index(gearbox.stage_of(gear)) for gear in gears}

    def variant(relief: float, crowning: float) -> Gearbox:
        values = {}
        for index in stages:
            stage = gearbox.stages[index]
            deflection = pair_force(gearbox, index, torque) / (_STIFFNESS * (stage.face_width or np.nan))
            for key in {"driver", "driven", "sun", "planet", "ring"} & set(type(stage).model_fields):
                for name, share in (("tip_relief", relief), ("crowning", crowning)):
                    path = f"stages[{index}].{key}.{name}"
                    values[path] = float(gearbox.value_at(path) + share * deflection)
        return gearbox.with_values(values)

    return [variant(*pair) for pair in product(_SIMULATED, repeat=2)]


def refined(values: Array) -> Array:
    """Along the first axis, from the simulated variants to the fine grid."""
    return np.asarray(np.tensordot(_BOTH_WAYS, values, 1))


def flank_numbers(columns: Array) -> Array:
    """Places in the fine grid, from rows of relief and crowning in standard deviations."""
    steps = np.minimum(np.abs(columns) * _PER_DEVIATION, len(_FINE) - 1).astype(int)
    return np.asarray(steps[:, 0] * len(_FINE) + steps[:, 1])
