"""Masses, springs and dampers, gathered into matrices.

A deflection is a row vector over the coordinates. A spring on it adds k gᵀg to the stiffness matrix, and a force along
it acts through the same row, so one row describes a bearing, a port or a sensor.
"""

from dataclasses import dataclass

import numpy as np

from geartwin.simulation.aliases import Array

X, Y, Z = AXES = np.eye(3)
MOTIONS = ("x", "y", "z", "tilt_x", "tilt_y", "turn")


def cross(a: Array, b: Array) -> Array:
    """a × b; numpy's own takes twenty times as long on one pair."""
    (ax, ay, az), (bx, by, bz) = a.tolist(), b.tolist()
    return np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])


@dataclass(frozen=True, eq=False)
class Body:
    """A rigid body. `motion` holds its three translations and three rotations as rows over the coordinates."""

    centre: Array
    motion: Array

    @property
    def turn(self) -> Array:
        """Its rotation about z."""
        return self.motion[5]

    def along(self, point: Array, direction: Array) -> Array:
        """How far its material at `point` moves along `direction`."""
        return direction @ self.motion[:3] + cross(point - self.centre, direction) @ self.motion[3:]


class Assembly:
    """A structure in the making, with room for `size` coordinates."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.names: list[str] = []
        self.masses: list[float] = []
        self.damping_ratios: dict[int, float] = {}
        self.springs: list[tuple[str, float, float, Array]] = []

    def coordinate(self, name: str, mass: float, damping_ratio: float | None = None) -> Array:
        """A new coordinate with a mass or an inertia, and perhaps a modal damping of its own. Returns its row."""
        row = np.zeros(self.size)
        row[len(self.names)] = 1.0
        if damping_ratio is not None:
            self.damping_ratios[len(self.names)] = damping_ratio
        self.names.append(name)
        self.masses.append(mass)
        return row

    def body(self, name: str, centre: Array, **masses: float) -> Body:
        """A new body that is free in the `MOTIONS` given, each with its mass or inertia."""
        motion = np.zeros((6, self.size))
        for freedom, mass in masses.items():
            motion[MOTIONS.index(freedom)] = self.coordinate(f"{name}.{freedom}", mass)
        return Body(centre, motion)

    def spring(self, name: str, deflection: Array, stiffness: float, damper: float = 0.0) -> None:
        """A spring, and a viscous damper beside it."""
        self.springs.append((name, stiffness, damper, deflection))

    def matrices(self) -> tuple[Array, Array, Array]:
        """The masses (the mass matrix is diagonal), the stiffness matrix and the dampers' matrix."""
        _, stiffnesses, dampers, deflections = zip(*self.springs, strict=True)
        rows = np.array(deflections)[:, : len(self.names)]
        return np.array(self.masses), (rows.T * stiffnesses) @ rows, (rows.T * dampers) @ rows
