"""How fast everything turns and meshes, as exact orders of the input shaft. Needs only tooth counts."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from geartwin.simulation.spec.gearbox import BearingType, Gearbox
from geartwin.simulation.spec.stages import PlanetaryStage


@dataclass(frozen=True)
class GearOrders:
    """One gear's motion, in turns per turn of the input shaft."""

    name: str
    teeth: int
    stage: int
    shaft: int | None
    """Counted from 0 at the input; None for a planet or a member that is held."""
    rotation: Fraction
    """Seen from the housing; negative against the input."""
    order: Fraction
    """Seen from the line of centres (the carrier): how often one tooth comes back to the same mesh."""
    contacts: int
    """Meshes that a tooth passes in one such turn: the number of planets for a sun or ring, 2 for a planet, else 1."""


@dataclass(frozen=True)
class StageOrders:
    """One stage's motion."""

    name: str
    gears: tuple[str, ...]
    mesh_order: Fraction
    carrier: Fraction
    """Rotation of the carrier; 0 for a parallel or bevel stage."""


@dataclass(frozen=True)
class Kinematics:
    """The motion of a whole train."""

    gears: dict[str, GearOrders]
    stages: tuple[StageOrders, ...]
    shafts: tuple[Fraction, ...]
    """Rotation of each shaft: stage i lies between shafts i and i + 1."""

    def shaft_order(self, gear: str | None) -> Fraction:
        """Turns of the shaft that carries a gear. None is the input shaft; a planet stands for its carrier."""
        if gear is None:
            return Fraction(1)
        orders = self.gears[gear]
        return abs(self.stages[orders.stage].carrier if orders.shaft is None else orders.rotation)

    def mesh_order(self, gear: str) -> Fraction:
        """Of the stage that a gear belongs to."""
        return self.stages[self.gears[gear].stage].mesh_order

    def period(self, *gears: str) -> Fraction:
        """The hunting-tooth period: input turns after which these gears (default: all) repeat their meshing."""
        orders = [self.gears[gear].order for gear in gears or self.gears]
        return Fraction(math.lcm(*(o.denominator for o in orders)), math.gcd(*(o.numerator for o in orders)))


def kinematics(gearbox: Gearbox) -> Kinematics:
    """The orders of a gearbox's shafts, gears and meshes."""
    return _kinematics(
        tuple(
            (
                stage.name,
                tuple((gear.name, gear.teeth) for gear in stage.gears),
                (stage.fixed, stage.driving_member, stage.driven_member, stage.planets)
                if isinstance(stage, PlanetaryStage)
                else None,
            )
            for stage in gearbox.stages
        )
    )


_Layout = tuple[str, tuple[tuple[str, int], ...], tuple[str, str, str, int] | None]


@lru_cache(maxsize=64)
def _kinematics(layout: tuple[_Layout, ...]) -> Kinematics:
    shafts, stages, gears = [Fraction(1)], [], {}
    for index, (name, members, planetary) in enumerate(layout):
        teeth = [count for _, count in members]
        places: list[int | None]
        if planetary is None:
            rotations = [shafts[-1], -shafts[-1] * teeth[0] / teeth[1]]
            carrier, output, places, contacts = Fraction(0), rotations[1], [index, index + 1], [1, 1]
        else:
            fixed, driving, driven, planets = planetary
            # Willis: zs ωs + zr ωr − (zs + zr) ωc = 0.
            weight = {"sun": teeth[0], "ring": teeth[2], "carrier": -teeth[0] - teeth[2]}
            speed = {fixed: Fraction(0), driving: shafts[-1], driven: -shafts[-1] * weight[driving] / weight[driven]}
            carrier, output, contacts = speed["carrier"], speed[driven], [planets, 2, planets]
            rotations = [speed["sun"], carrier - (speed["sun"] - carrier) * teeth[0] / teeth[1], speed["ring"]]
            places = [{driving: index, driven: index + 1}.get(member) for member in ("sun", "planet", "ring")]
        for (gear, count), place, rotation, meshes in zip(members, places, rotations, contacts, strict=True):
            gears[gear] = GearOrders(gear, count, index, place, rotation, abs(rotation - carrier), meshes)
        mesh_order = abs(rotations[0] - carrier) * teeth[0]
        stages.append(StageOrders(name, tuple(gear for gear, _ in members), mesh_order, carrier))
        shafts.append(output)
    return Kinematics(gears, tuple(stages), tuple(shafts))


def bearing_orders(bearing: BearingType) -> dict[str, float]:
    """Impacts per turn of the bearing's own shaft, for `outer`, `inner`, `roller` and `cage`, with the outer race held.

    With n rollers and r = (d/D) cos(contact angle): cage (1 − r)/2, outer n (1 − r)/2, inner n (1 + r)/2,
    roller (D/d)(1 − r²).
    """
    orders = {}
    if bearing.rollers and bearing.roller_diameter and bearing.pitch_diameter:
        size = bearing.roller_diameter / bearing.pitch_diameter
        r = size * math.cos(bearing.contact_angle)
        n = bearing.rollers
        orders = {"outer": n * (1 - r) / 2, "inner": n * (1 + r) / 2, "roller": (1 - r * r) / size, "cage": (1 - r) / 2}
    given = {
        "outer": bearing.outer_race_order,
        "inner": bearing.inner_race_order,
        "roller": bearing.roller_order,
        "cage": bearing.cage_order,
    }
    return orders | {part: order for part, order in given.items() if order}
