"""A mesh as the structure sees it: four constant force vectors, and where its teeth stand at each input angle."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.assembly import Body, Z, cross
from geartwin.simulation.mesh.pair import GearPair


@dataclass(frozen=True, eq=False)
class Mesh:
    """A force F between the teeth acts on the structure as −F (1, sliding, sliding arm, tilt arm) · `ports`.

    The last three come from the mesh's table. The first port is also the approach along the line of action. At `turns`
    of the input shaft, the driver's table stands at `order` × turns + `offsets[0]` mesh cycles, and the driven gear's
    at the same with `offsets[1]`. `pair` is None for a bevel mesh.
    """

    name: str
    stage: int
    pair: GearPair | None
    ports: Array
    stiffness: float
    backlash: float
    order: float
    offsets: tuple[float, float] = (0.0, 0.0)
    planet: int = 1


@dataclass(frozen=True)
class LineOfAction:
    """Where two gears push on each other.

    `outward` points from the driver's axis to the pitch point, at `radius`. `push` is +1 if the driver pushes
    anticlockwise about its own axis, else −1. The angles are the working transverse pressure angle and the base helix.
    """

    outward: Array
    radius: float
    push: float
    pressure_angle: float
    helix_angle: float = 0.0

    @property
    def normal(self) -> Array:
        """The direction of the force on the driven gear, in the transverse plane."""
        sideways = self.push * cross(Z, self.outward)
        return math.cos(self.pressure_angle) * sideways + math.sin(self.pressure_angle) * self.outward

    def ports(self, driver: Body, driven: Body, friction: float) -> Array:
        """A `Mesh`'s ports. `friction` is negative if the contact runs from the driver's tip to its root."""
        pitch_point = driver.centre + self.radius * self.outward

        def closing(point: Array, direction: Array) -> Array:
            return driver.along(point, direction) - driven.along(point, direction)

        force = self.normal - math.tan(self.helix_angle) * Z
        approach = closing(pitch_point, force)
        friction /= math.cos(self.helix_angle)
        return np.array(
            [
                approach,
                friction * closing(pitch_point, self.push * cross(Z, self.normal)),
                friction * self.push * (driver.turn - driven.turn),
                closing(pitch_point + Z, force) - approach,
            ]
        )


def line_of_action(pair: Any, outward: Array, push: float) -> LineOfAction:
    """That of an involute pair."""
    return LineOfAction(outward, pair.pitch_radii[0], push, pair.working_pressure_angle, pair.base_helix_angle)
