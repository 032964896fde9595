"""Gearboxes that differ from the drawing in the two ways that most change how damage shows.

A real housing flexes, so its sensors hear each bearing's force, where those on a rigid one hear only what is left of
their sum: at low frequencies these are different mixtures of the mesh's normal force, friction and tilt. And a
micrometre of tip relief or crowning changes the healthy mesh lines more than early wear does, and where the flank
wears.

Variant 0 is the twin itself. The others have a flexible housing and, if anything wears, a grid of both corrections.
"""

import math
from collections.abc import Iterable
from itertools import product

import numpy as np

from geartwin.identification.calibration.sensors import without_curves
from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.gearbox import Gearbox, HousingMode

_SIMULATED = np.array([0.0, 0.2, 0.5, 1.1])  # on each gear, in deflections of the mesh under the usual load
_FINE = np.interp(np.arange(10) / 3, range(len(_SIMULATED)), _SIMULATED)
_ONE_WAY = np.array([np.interp(_FINE, _SIMULATED, row) for row in np.eye(len(_SIMULATED))]).T
_BOTH_WAYS = np.kron(_ONE_WAY, _ONE_WAY)
_PER_DEVIATION = 5.0  # steps of the fine grid
_STIFFNESS = 2e10  # N/m for each m of face: ISO 6336-1's round figure for a mesh
_FLEXURE, _FLEXURE_DAMPING = 3.0, 0.2  # its stiffness, in bearings
_ABOVE_THE_BAND = 0.6  # of the sample rate


def flexible(gearbox: Gearbox, sample_rate: float) -> Gearbox:
    """With a housing that yields at the bearings but has no new resonance in the band, and with plain sensors."""
    from geartwin.simulation.dynamics.sizes import with_defaults

    frequency = _ABOVE_THE_BAND * sample_rate
    mass = _FLEXURE * float(with_defaults(gearbox).bearings.radial_stiffness) / (2 * math.pi * frequency) ** 2
    shape = tuple((-1.0) ** shaft for shaft in range(len(gearbox.stages) + 1))
    mode = HousingMode.model_construct(frequency=frequency, damping=_FLEXURE_DAMPING, mass=mass, shape=shape)
    return without_curves(gearbox, ("path",)).with_values({"housing.modes": (*gearbox.housing.modes, mode)})


def corrected(gearbox: Gearbox, gears: Iterable[str], torque: float) -> list[Gearbox]:
    """The gearbox with each relief and crowning but none added to the stages of these gears."""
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

    return [variant(*pair) for pair in product(_SIMULATED, repeat=2) if stages and any(pair)]


def refined(values: Array) -> Array:
    """Along the first axis, from the simulated variants to those of a finer grid."""
    return values if len(values) == 2 else np.concatenate([values[:1], np.tensordot(_BOTH_WAYS, values[1:], 1)])


def variant_numbers(flexes: Array, corrections: Array, count: int) -> Array:
    """Places among so many refined variants, from rows of relief and crowning in standard deviations."""
    steps = np.minimum(np.abs(corrections) * _PER_DEVIATION + 0.5, len(_FINE) - 1).astype(int)
    return np.asarray(flexes * np.minimum(1 + steps[:, 0] * len(_FINE) + steps[:, 1], count - 1))
