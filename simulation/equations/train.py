"""The stages and their meshes, added to the frame to give the equations of the whole train."""

import math
from typing import Any

import sympy

from geartwin.simulation.dynamics.planetary import planet_places
from geartwin.simulation.dynamics.sizes import pitch_radius
from geartwin.simulation.equations.frame import Frame
from geartwin.simulation.equations.geometry import Line, closing, displacement
from geartwin.simulation.equations.lagrange import Contact, Equations, Expression
from geartwin.simulation.mesh.pair import gear_pairs
from geartwin.simulation.spec.gearbox import Gearbox


def equations_of_motion(gearbox: Gearbox) -> Equations:
    """Derived with sympy."""
    train = _Train(gearbox)
    train.add_housing()
    for shaft in range(len(gearbox.stages) + 1):
        train.add_shaft(shaft)
    stages = enumerate(train.sized.stages)
    train.join([(train.add_set if stage.kind == "planetary" else train.add_pair)(i, stage) for i, stage in stages])
    return train.derive()


class _Train(Frame):
    """Adds the stages and their meshes."""

    def add_pair(self, index: int, stage: Any) -> tuple[Expression, Expression]:
        """Returns the turns of its input and its output."""
        if stage.kind == "bevel":
            pressure, helix, towards = stage.pressure_angle, 0.0, 0.0
            radii = [pitch_radius(stage, gear) * math.cos(pressure) for gear in stage.gears]
        else:
            (pair,) = gear_pairs(self.gearbox, index)
            pressure, helix, towards, radii = (
                pair.working_pressure_angle,
                pair.base_helix_angle,
                stage.angle,
                [*pair.base_radii],
            )
        angles = (
            self.parameter(f"α_{stage.name}", pressure, "rad", "working transverse pressure angle"),
            self.parameter(f"β_{stage.name}", helix, "rad", "base helix angle"),
            self.parameter(f"γ_{stage.name}", towards, "rad", "direction of the line of centres"),
        )
        gears = [
            (self.gears[gear.name], self.base_radius(gear.name, r)) for gear, r in zip(stage.gears, radii, strict=True)
        ]
        self.add_mesh(stage.name, angles, 1 if self.orders.shafts[index] > 0 else -1, gears)
        return gears[0][0][5], gears[1][0][5]

    def add_set(self, index: int, stage: Any) -> tuple[Expression, Expression]:
        """A planetary stage, in its carrier's frame. Returns the turns of its input and its output."""
        outer, inner = gear_pairs(self.gearbox, index)
        members = {key: self.disc(g.name, g.mass, g.inertia) for key, g in (("sun", stage.sun), ("ring", stage.ring))}
        members["carrier"] = self.disc(f"{stage.name}_carrier", stage.carrier_mass, stage.carrier_inertia)
        for motion in members.values():
            self.spring(motion[0], self.radial)
            self.spring(motion[1], self.radial)
        rim = self.parameter(
            f"r_{stage.ring.name}", pitch_radius(stage, stage.ring), "m", "circle of the four bolts that hold a member"
        )
        self.spring(members[stage.fixed][5] - self.housing[5], 4 * self.bolt * rim**2)

        radii = (*outer.base_radii, inner.base_radii[1])
        sun, planet, ring = (self.base_radius(gear.name, r) for gear, r in zip(stage.gears, radii, strict=True))
        arm = self.parameter(f"r_{stage.name}", outer.centre_distance, "m", "circle of the planets' axes")
        bearing = self.parameter(f"k_{stage.planet.name}", stage.planet_bearing_stiffness, "N/m", "a planet's bearing")
        at_sun, at_ring = (
            self.parameter(f"α_{gear.name}", pair.working_pressure_angle, "rad", "working transverse pressure angle")
            for gear, pair in ((stage.sun, outer), (stage.ring, inner))
        )
        # The input's torque goes with its rotation. Those on sun and ring go together, against that on the carrier.
        push = 1 if (self.orders.shafts[index] > 0) == (stage.driving_member != "carrier") else -1
        for n, place in enumerate(planet_places(stage), 1):
            name, angle = f"{stage.planet.name}_{n}", 2 * math.pi * place / (stage.sun.teeth + stage.ring.teeth)
            towards = self.parameter(f"ψ_{name}", angle, "rad", "its place on the carrier")
            body = self.disc(name, stage.planet.mass, stage.planet.inertia, like=stage.planet.name)
            pin = displacement(members["carrier"], (arm * sympy.cos(towards), arm * sympy.sin(towards), 0))
            for axis, letter in enumerate("xy"):
                self.spring(self.define(f"u{letter}_{name}", body[axis] - pin[axis]), bearing)
            sun_mesh, ring_mesh = [(members["sun"], sun), (body, planet)], [(body, planet), (members["ring"], ring)]
            self.add_mesh(f"{stage.sun.name}-{name}", (at_sun, sympy.S.Zero, towards), push, sun_mesh)
            self.add_mesh(
                f"{stage.ring.name}-{name}", (at_ring, sympy.S.Zero, towards), -push, ring_mesh, internal=True
            )
        return members[stage.driving_member][5], members[stage.driven_member][5]

    def base_radius(self, gear: str, value: float) -> Expression:
        return self.parameter(f"rb_{gear}", value, "m", "base radius")

    def add_mesh(
        self, name: str, angles: tuple[Any, Any, Any], push: int, gears: list[Any], internal: bool = False
    ) -> None:
        force, across, friction, along = (sympy.Dummy(f"{letter}_{name}", real=True) for letter in "FwRl")
        approach, sliding = closing(Line(*angles, across, along, push), gears, internal)
        self.known.contacts[name] = Contact(
            self.define(f"δ_{name}", approach.subs(across, 0)), force, across, friction, along
        )
        self.work += [(force, -approach), (friction, -sliding)]
