"""The housing: a rigid box on four bolts, with any flexible modes."""

import math
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.assembly import AXES, Assembly, Body

MODE_DIRECTION = np.array([0.5, 1.0, 0.5])  # how a flexible mode moves a bearing seat, per unit of its shape


@dataclass(frozen=True, eq=False)
class Casing:
    """`flexure[shaft]` is the flexible modes' motion at that shaft's bearing seats."""

    box: Body
    flexure: Array

    def along(self, shaft: int, point: Array, direction: Array) -> Array:
        """How far a point by a shaft's bearing moves along `direction`."""
        return self.box.along(point, direction) + (direction @ MODE_DIRECTION) * self.flexure[shaft]


def add_housing(assembly: Assembly, housing: Any, low: Array, high: Array, shafts: int) -> Casing:
    """Add a thin-walled box between two corners, bolted down at its lower (−y) edges."""
    size, mass = high - low, housing.mass
    # A thin-walled cube has m (a² + b²) × 5/36 about each axis.
    tilt_x, tilt_y, turn = mass * (size @ size - size**2) * 5 / 36
    box = assembly.body("housing", (low + high) / 2, x=mass, y=mass, z=mass, tilt_x=tilt_x, tilt_y=tilt_y, turn=turn)
    for x, z in product((low[0], high[0]), (low[2], high[2])):
        for direction, share in zip(AXES, (0.5, 1.0, 0.5), strict=True):
            assembly.spring("bolt", box.along(np.array([x, low[1], z]), direction), share * housing.bolt_stiffness)
    flexure = np.zeros((shafts, assembly.size))
    for number, mode in enumerate(housing.modes, 1):
        row = assembly.coordinate(f"housing.mode_{number}", mode.mass, mode.damping)
        assembly.spring(f"housing_mode_{number}", row, mode.mass * (2 * math.pi * mode.frequency) ** 2)
        flexure += np.outer(mode.shape, row)
    return Casing(box, flexure)
