"""A gearbox on a duty cycle: the mesh forces in each of its conditions, for a given state of damage."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.damage.drives import MeshForce
from geartwin.simulation.damage.duty import representatives
from geartwin.simulation.errors import InputError
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.spec.faults import Health, ToothFault
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.operation import Block

MeshForces = Callable[[float, float, Health, int, float], list[tuple[Array, Array]]]
"""`Simulator.mesh_forces`: (speed, torque, faults, stage, cycles) to positions and forces in each of its meshes."""

_CYCLES = 16


class Running:
    """Simulates the mesh forces when they are asked for, and keeps them until the damage is said to have changed."""

    def __init__(self, gearbox: Gearbox, duty: tuple[Block, ...], mesh_forces: MeshForces) -> None:
        if not duty:
            raise InputError("a life needs a duty cycle of at least one block.")
        self.gearbox, self._mesh_forces = gearbox, mesh_forces
        self.durations = np.array([block.duration for block in duty], float)
        self.speeds = np.array([block.speed for block in duty], float)
        self.torques = np.array([gearbox.torque_of(block.torque) for block in duty], float)
        self._simulated, self._stands_for = np.unique(representatives(self.speeds, self.torques), return_inverse=True)
        like = self.torques[self._simulated][self._stands_for]
        self._heavier = np.divide(self.torques, like, out=np.ones_like(like), where=like > 0)
        self.set_damage(())

    def set_damage(self, faults: Health) -> None:
        """From now on, forces are those with these faults."""
        self._faults = faults
        self._runs: dict[tuple[Any, ...], list[tuple[Array, Array]]] = {}
        self._forces: dict[tuple[Any, ...], list[MeshForce]] = {}

    def forces(self, pair: GearPair, planet: int = 1, watched: ToothFault | None = None) -> list[MeshForce]:
        """Those of one mesh in each simulated condition, over a stretch in which the `watched` tooth passes."""
        place = watched and (watched.gear, watched.planet, watched.tooth)
        if (key := (pair.driver.name, planet, place)) not in self._forces:
            faults = self._faults if watched is None else _led_by(watched, self._faults)
            stage, mesh = self.gearbox.stages.index(pair.stage), 2 * (planet - 1) + pair.internal
            cycles = max(_CYCLES, math.ceil(4 * (pair.contact_ratio + pair.overlap_ratio / 2 + 1)))
            self._forces[key] = [MeshForce.of(*self._run(b, faults, stage, cycles)[mesh]) for b in self._simulated]
        return self._forces[key]

    def in_blocks(self, values: list[Any], power: float = 1.0) -> Array:
        """A row for each block, from values for the simulated conditions that go as the torque to this power."""
        return np.array(values).reshape(len(values), -1)[self._stands_for] * self._heavier[:, None] ** power

    def _run(self, block: int, faults: Health, stage: int, cycles: int) -> list[tuple[Array, Array]]:
        if (key := (block, faults, stage, cycles)) not in self._runs:
            self._runs[key] = self._mesh_forces(
                float(self.speeds[block]), float(self.torques[block]), faults, stage, cycles
            )
            if not all(math.isfinite(forces.sum()) for _, forces in self._runs[key]):
                raise InputError(f"{self.gearbox.name} is unstable on this duty. Check its damping and friction.")
        return self._runs[key]


def _led_by(watched: Any, faults: Health) -> Health:
    """The simulator shows the first damaged tooth that it finds. Those of other gears seldom pass at the same time, and
    are left out."""
    place = (watched.gear, watched.planet)
    near = [f for f in faults if not isinstance(f, ToothFault) or (f.gear, f.planet) == place]
    own = [f for f in near if isinstance(f, ToothFault) and f.tooth == watched.tooth]
    return (*(own or [watched]), *(fault for fault in near if fault not in own))
