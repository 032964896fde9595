"""Where the shafts and gears of a sized gearbox lie: x across, y up, z along the shafts, from the input's middle."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.assembly import X, Y, Z
from geartwin.simulation.dynamics.sizes import pitch_radius
from geartwin.simulation.mesh.pair import gear_pairs
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.stages import ParallelStage, PlanetaryStage


@dataclass(frozen=True, eq=False)
class Layout:
    """Each shaft's middle, each stage's plane, and two opposite corners of the housing, in m."""

    shafts: list[Array]
    planes: list[Array]
    low: Array
    high: Array


def lay_out(gearbox: Gearbox, sized: Any) -> Layout:
    """Place the parts. A bevel pair is laid out as if its shafts were parallel."""
    shafts, planes, corners = [np.zeros(3)], [], []
    span, count = sized.bearings.span, len(sized.stages)
    for index, stage in enumerate(sized.stages):
        # Off the middle, as gears are: on it, a spur pair would never tilt its shaft.
        planes.append(span * ((index + 1) / (count + 1) - 0.45) * Z)
        radii = [pitch_radius(stage, gear) for gear in stage.gears]
        if isinstance(stage, PlanetaryStage):
            shafts.append(shafts[-1])
            radii = [radii[2]] * 2
        elif isinstance(stage, ParallelStage):
            distance = gear_pairs(gearbox, index)[0].centre_distance
            shafts.append(shafts[-1] + distance * (math.cos(stage.angle) * X + math.sin(stage.angle) * Y))
        else:
            shafts.append(shafts[-1] + sum(radii) * X)
        for shaft, radius in zip(shafts[-2:], radii, strict=True):
            corners += [shaft + side * (1.3 * radius * (X + Y) + 0.6 * span * Z) for side in (-1, 1)]
    return Layout(shafts, planes, np.min(corners, axis=0), np.max(corners, axis=0))
