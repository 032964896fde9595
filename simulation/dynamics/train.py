"""Assembles a gearbox: shafts and gears on bearings in the housing, between motor and load."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.assembly import AXES, Assembly, Body, X, Y, Z
from geartwin.simulation.dynamics.housing import add_housing
from geartwin.simulation.dynamics.layout import lay_out
from geartwin.simulation.dynamics.meshes import LineOfAction, Mesh, line_of_action
from geartwin.simulation.dynamics.planetary import PlanetarySet, add_planetary
from geartwin.simulation.dynamics.sizes import pitch_radius, shaft_end, shaft_stiffness, with_defaults
from geartwin.simulation.dynamics.structure import Structure
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.mesh.pair import gear_pairs
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.stages import BevelStage, PlanetaryStage

# The drive holds the whole train to the prescribed angle, like a speed controller of this bandwidth and damping.
DRIVE_FREQUENCY = 2 * math.pi * 20.0
DRIVE_DAMPING = 0.7


def assemble(gearbox: Gearbox) -> Structure:
    """The linear structure of a gearbox."""
    return _assemble(gearbox.model_copy(update={"serial": 0, "loads": ()}))


@lru_cache(maxsize=64)
def _assemble(gearbox: Gearbox) -> Structure:
    return _Train(gearbox).structure()


class _Train:
    def __init__(self, gearbox: Gearbox) -> None:
        self.gearbox, self.sized, self.motion = gearbox, with_defaults(gearbox), kinematics(gearbox)
        self.layout = lay_out(gearbox, self.sized)
        stages, shafts = self.sized.stages, range(len(gearbox.stages) + 1)
        size = 8 + len(gearbox.housing.modes) + 5 * sum(bool(self._gears_on(shaft)) for shaft in shafts)
        size += sum(9 + 3 * stage.planets if isinstance(stage, PlanetaryStage) else 2 for stage in stages)
        self.assembly = Assembly(size)
        self.casing = add_housing(self.assembly, self.sized.housing, self.layout.low, self.layout.high, len(shafts))
        self.gears: dict[str, Body] = {}
        self.sets: dict[int, PlanetarySet] = {}
        self.meshes: list[Mesh] = []

    def structure(self) -> Structure:
        sized, shafts = self.sized, range(len(self.sized.stages) + 1)
        shaft_ports = np.array([self._add_shaft(shaft) for shaft in shafts])
        ends = [self._add_stage(index, stage) for index, stage in enumerate(sized.stages)]
        for index in range(1, len(ends)):
            diameter = min(shaft_end(sized.stages[index - 1], True)[0], shaft_end(sized.stages[index], False)[0])
            stiffness = shaft_stiffness(self.gearbox, diameter, sized.bearings.span / len(shafts))
            self.assembly.spring(f"shaft_{index}", ends[index - 1][1] - ends[index][0], stiffness)
        motor, load = self._couple("motor", ends[0][0]), self._couple("load", ends[-1][1])
        inertia = self._inertia_at_input()
        tie = inertia * DRIVE_FREQUENCY**2
        self.assembly.spring("drive", motor, tie, 2 * DRIVE_DAMPING * inertia * DRIVE_FREQUENCY)
        return Structure(
            assembly=self.assembly,
            damping_ratio=sized.bearings.damping,
            meshes=tuple(self.meshes),
            mesh_damping=np.array([sized.stages[mesh.stage].damping for mesh in self.meshes]),
            sensors=np.array([self._sensor(sensor) for sensor in sized.sensors]),
            motor=motor,
            load=-load / float(self.motion.shafts[-1]),
            drive_stiffness=tie,
            shaft_ports=shaft_ports,
            planetary=self.sets,
        )

    def _gears_on(self, shaft: int) -> list[tuple[int, Any]]:
        """The gears, with their stages' numbers, that a shaft carries between its own bearings."""
        stages = enumerate(self.sized.stages)
        parallel = [(i, gear) for i, stage in stages if not isinstance(stage, PlanetaryStage) for gear in stage.gears]
        return [(index, gear) for index, gear in parallel if self.motion.gears[gear.name].shaft == shaft]

    def _add_shaft(self, shaft: int) -> list[list[Array]]:
        """A shaft bends too little to count, but each gear on it twists by itself.

        Returns the x and y ports for a force on the shaft, and for one across a bearing of it.
        """
        middle, bearings, gears = self.layout.shafts[shaft], self.sized.bearings, self._gears_on(shaft)
        if not gears:
            return [[self.casing.along(shaft, middle, direction) for direction in (X, Y)]] * 2
        length = 1.3 * bearings.span
        rod = self.sized.material.density * math.pi * min(gear.bore for _, gear in gears) ** 2 / 4 * length
        mass = rod + sum(gear.mass for _, gear in gears)
        places = [(gear.mass, self.layout.planes[index][2]) for index, gear in gears]
        z = sum(m * place for m, place in places) / mass
        tilt = rod * (length**2 / 12 + z**2) + sum(m * (place - z) ** 2 for m, place in places)
        tilt += sum(gear.inertia for _, gear in gears) / 2
        body = self.assembly.body(f"shaft_{shaft}", middle + z * Z, x=mass, y=mass, z=mass, tilt_x=tilt, tilt_y=tilt)
        for index, gear in gears:
            centre = middle + self.layout.planes[index]
            turn = self.assembly.coordinate(f"{gear.name}.turn", gear.inertia)
            motion = [*(body.along(centre, direction) for direction in AXES), *body.motion[3:5], turn]
            self.gears[gear.name] = Body(centre, np.array(motion))
        for side in (-1, 1):
            seat = middle + side * bearings.span / 2 * Z
            across = [body.along(seat, direction) - self.casing.along(shaft, seat, direction) for direction in AXES]
            self.assembly.spring("bearing", across[0], bearings.radial_stiffness)
            self.assembly.spring("bearing", across[1], bearings.radial_stiffness)
            self.assembly.spring("thrust_bearing", across[2], bearings.axial_stiffness)
        return [list(body.motion[:2]), across[:2]]

    def _add_stage(self, index: int, stage: Any) -> tuple[Array, Array]:
        """Returns the rotations of the stage's input and output."""
        if isinstance(stage, PlanetaryStage):
            return self._add_planetary(index, stage)
        driver, driven = self.gears[stage.driver.name], self.gears[stage.driven.name]
        between = driven.centre - driver.centre
        outward, push = between / np.linalg.norm(between), math.copysign(1, self.motion.shafts[index])
        if isinstance(stage, BevelStage):
            pair, sized = None, self.sized.stages[index]
            line = LineOfAction(outward, pitch_radius(stage, stage.driver), push, stage.pressure_angle)
            stiffness, backlash = sized.mesh_stiffness * stage.stiffness_factor, sized.backlash
        else:
            pair = gear_pairs(self.gearbox, index)[0]
            line, stiffness, backlash = line_of_action(pair, outward, push), pair.nominal_stiffness, pair.backlash
        ports, order = line.ports(driver, driven, stage.friction), float(self.motion.stages[index].mesh_order)
        self.meshes.append(Mesh(stage.name, index, pair, ports, stiffness, backlash, order))
        return driver.turn, driven.turn

    def _add_planetary(self, index: int, stage: PlanetaryStage) -> tuple[Array, Array]:
        pairs, centre = gear_pairs(self.gearbox, index), self.layout.shafts[index] + self.layout.planes[index]
        support = self.sized.bearings.radial_stiffness
        seat = np.array([self.casing.along(index, centre, direction) for direction in (X, Y)])
        added = add_planetary(self.assembly, stage, index, pairs, self.motion, centre, support, seat)
        self.sets[index] = added
        self.meshes += added.meshes
        # Held by four bolts on a circle as large as the ring.
        stiffness = 4 * self.sized.housing.bolt_stiffness * pitch_radius(stage, stage.ring) ** 2
        self.assembly.spring("held", added.members[stage.fixed].turn - self.casing.box.turn, stiffness)
        return added.members[stage.driving_member].turn, added.members[stage.driven_member].turn

    def _couple(self, name: str, shaft: Array) -> Array:
        part = getattr(self.sized, name)
        turn = self.assembly.coordinate(f"{name}.turn", part.inertia)
        damper = 2 * part.damping * math.sqrt(part.coupling_stiffness * part.inertia)
        self.assembly.spring(f"{name}_coupling", turn - shaft, part.coupling_stiffness, damper)
        return turn

    def _inertia_at_input(self) -> float:
        gears = sum(gear.inertia * self.motion.gears[name].rotation ** 2 for name, gear in self.sized.gears.items())
        return float(self.sized.motor.inertia + gears + self.sized.load.inertia * self.motion.shafts[-1] ** 2)

    def _sensor(self, sensor: Any) -> Array:
        gear = self.motion.gears[sensor.near]
        shaft, stage = gear.stage if gear.shaft is None else gear.shaft, self.sized.stages[gear.stage]
        if isinstance(stage, PlanetaryStage) and sensor.near == stage.ring.name:
            direction = math.cos(sensor.angle) * X + math.sin(sensor.angle) * Y
            point = self.layout.planes[gear.stage] + pitch_radius(stage, stage.ring) * direction
        else:
            direction, point = AXES["xyz".index(sensor.direction)], self.sized.bearings.span / 2 * Z
        return self.casing.along(shaft, self.layout.shafts[shaft] + point, direction)
