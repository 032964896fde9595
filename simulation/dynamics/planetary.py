"""A planetary stage, in the plane and in its carrier's frame."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.assembly import Assembly, Body, X, Y
from geartwin.simulation.dynamics.meshes import Mesh, line_of_action
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import Kinematics
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.spec.stages import PlanetaryStage

_PLACE_TOLERANCE = math.radians(0.06)  # an angle rounded to a tenth of a degree still finds its place


@dataclass(frozen=True, eq=False)
class PlanetarySet:
    """`reactions` are the x and y forces, in the carrier's frame, that sun, ring and carrier put on their supports.

    `seat` holds the housing's x and y rows, on which those forces act. `meshes` go planet by planet, the sun's first.
    """

    members: dict[str, Body]
    meshes: tuple[Mesh, ...]
    angles: tuple[float, ...]
    reactions: Array
    seat: Array
    ring_pressure_angle: float


def planet_places(stage: PlanetaryStage) -> list[int]:
    """Where the planets sit, in units of 2π/(zs + zr), the only places where they fit."""
    places = stage.sun.teeth + stage.ring.teeth
    if stage.planet_angles is None:
        # An even number goes in opposed pairs where it can, so that their forces on the sun cancel.
        half = stage.planets // 2 if stage.planets % 2 == places % 2 == 0 else stage.planets
        first = [math.ceil(n * places / stage.planets - 0.5) for n in range(half)]
        return first + [place + places // 2 for place in first[: stage.planets - half]]
    if len(stage.planet_angles) != stage.planets:
        raise InputError(f'Stage "{stage.name}" has {stage.planets} planets but {len(stage.planet_angles)} angles.')
    unit = 2 * math.pi / places
    angles = [angle - stage.planet_angles[0] for angle in stage.planet_angles]
    for angle in angles:
        if abs(angle - round(angle / unit) * unit) > _PLACE_TOLERANCE:
            raise InputError(
                f'Stage "{stage.name}": no planet fits at {math.degrees(angle):.3f} deg from the first. They fit every '
                f"{math.degrees(unit):.4f} deg; the nearest is {math.degrees(round(angle / unit) * unit):.3f} deg."
            )
    return [round(angle / unit) % places for angle in angles]


def _check_room(stage: Any, angles: list[float], radius: float, planet_radius: float) -> None:
    closest = min(np.diff([*sorted(angles), min(angles) + 2 * math.pi]))
    if radius * math.sin(closest / 2) <= planet_radius + stage.addendum * stage.module:
        raise InputError(f'Stage "{stage.name}": {stage.planets} planets collide. Use fewer, or space them evenly.')


def add_planetary(
    assembly: Assembly,
    stage: Any,
    index: int,
    pairs: tuple[GearPair, ...],
    motion: Kinematics,
    centre: Array,
    support: float,
    seat: Array,
) -> PlanetarySet:
    """Add sun, ring and carrier, each on a radial `support` (N/m), and the planets on their bearings."""
    sun_pair, ring_pair = pairs
    masses = {
        "sun": (stage.sun.name, stage.sun.mass, stage.sun.inertia),
        "ring": (stage.ring.name, stage.ring.mass, stage.ring.inertia),
        "carrier": (f"{stage.name}_carrier", stage.carrier_mass, stage.carrier_inertia),
    }
    members = {key: assembly.body(name, centre, x=m, y=m, turn=j) for key, (name, m, j) in masses.items()}
    for body in members.values():
        for row in body.motion[:2]:
            assembly.spring("support", row, support)

    # Outside torques on sun, ring and carrier stand as zs : zr : −(zs + zr), and the input's goes with its rotation.
    push = math.copysign(1, motion.shafts[index]) * (-1 if stage.driving_member == "carrier" else 1)
    order = push * float(motion.gears[stage.sun.name].rotation - motion.stages[index].carrier) * stage.sun.teeth
    friction = math.copysign(stage.friction, order)
    # A planet's tooth meets the ring half a turn after the sun, with its other flank, a tooth's thickness ahead.
    thickness = 0.5 + 2 * stage.planet.profile_shift * math.tan(stage.pressure_angle) / math.pi
    lag = sun_pair.pitch_position - ring_pair.pitch_position + stage.planet.teeth / 2 - thickness

    places = planet_places(stage)
    angles = [2 * math.pi * place / (stage.sun.teeth + stage.ring.teeth) for place in places]
    _check_room(stage, angles, sun_pair.centre_distance, sun_pair.pitch_radii[1])
    meshes = []
    for number, (place, angle) in enumerate(zip(places, angles, strict=True), 1):
        outward = math.cos(angle) * X + math.sin(angle) * Y
        axis = centre + sun_pair.centre_distance * outward
        mass, name = stage.planet.mass, f"{stage.planet.name}_{number}"
        planet = assembly.body(name, axis, x=mass, y=mass, turn=stage.planet.inertia)
        for direction in (X, Y):
            deflection = planet.along(axis, direction) - members["carrier"].along(axis, direction)
            assembly.spring("planet_bearing", deflection, stage.planet_bearing_stiffness)
        at_sun = -push * stage.sun.teeth * angle / (2 * math.pi)
        for pair, bodies, sense, offsets in (
            (sun_pair, (members["sun"], planet), push, (at_sun, at_sun)),
            (ring_pair, (planet, members["ring"]), -push, (at_sun - lag, at_sun - lag + push * place)),
        ):
            ports = replace(line_of_action(pair, outward, sense), helix_angle=0.0).ports(*bodies, friction)
            mate = stage.ring.name if pair.internal else stage.sun.name
            stiffness, backlash = pair.nominal_stiffness, pair.backlash
            meshes.append(Mesh(f"{mate}-{name}", index, pair, ports, stiffness, backlash, order, offsets, number))
    reactions = support * np.sum([body.motion[:2] for body in members.values()], axis=0)
    return PlanetarySet(members, tuple(meshes), tuple(angles), reactions, seat, ring_pair.working_pressure_angle)
