"""Gears and the stages that they form."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from geartwin.simulation.spec import limits
from geartwin.simulation.spec.model import BadKeyError, Spec
from geartwin.simulation.spec.quantities import (
    Angle,
    DampingRatio,
    Factor,
    Fraction,
    Gap,
    Inertia,
    Length,
    Mass,
    Name,
    Quantity,
    Stiffness,
)


class Gear(Spec):
    """One gear."""

    name: Name
    """How faults, sensors and results refer to it."""
    teeth: int = Field(ge=5, le=limits.TEETH, strict=True)
    """Number of teeth."""
    bore: Length | None = None
    """Bore diameter; for a ring gear, the rim's outer diameter.
    Default: 40 % of the pitch diameter; for a ring, 8 modules over it."""
    profile_shift: Annotated[float, Quantity("", "", -1.5, 1.5)] = 0.0
    """Profile shift coefficient x."""
    tip_relief: Gap = 0.0
    """Material taken off at the tip, falling linearly to nothing over `relief_length`."""
    relief_length: Fraction = 0.2
    """Roll length of the tip relief, as a share of the base pitch."""
    crowning: Gap = 0.0
    """Parabolic lead crowning: material taken off at each end of the face."""
    mass: Mass | None = None
    """Default: that of a plain disc."""
    inertia: Inertia | None = None
    """About its axis. Default: that of a plain disc."""


class Stage(Spec):
    """What all stages have."""

    name: Name = "stage"
    """How results refer to it. Default: stage_1, stage_2, …"""
    module: Annotated[float, Quantity("m", "mm", 5e-5, 0.1)] | None = None
    """Normal module. Needed to simulate; analysis needs only tooth counts."""
    face_width: Annotated[float, Quantity("m", "mm", 5e-4, 2.0)] | None = None
    """Width of the teeth in contact. Needed to simulate."""
    pressure_angle: Annotated[float, Quantity("rad", "deg", math.radians(10), math.radians(35))] = math.radians(20)
    """Normal pressure angle of the cutting rack."""
    helix_angle: Annotated[float, Quantity("rad", "deg", -math.radians(45.001), math.radians(45.001))] = 0.0
    """At the pitch circle; 0 for spur gears."""
    addendum: Factor = 1.0
    """In modules."""
    dedendum: Factor = 1.25
    """In modules."""
    rack_tip_radius: Factor = 0.38
    """In modules; it cuts the root fillet."""
    backlash: Gap | None = None
    """Along the line of action. Default: 0.04 modules."""
    accuracy_grade: Annotated[float, Quantity("", "", -10.0, 12.0, zero=True)] | None = 5.0
    """ISO 1328 grade, from which each unit draws its pitch and profile errors. `null` gives perfect teeth."""
    friction: Annotated[float, Quantity("", "", 0.0, 0.3, zero=True)] = 0.05
    """Coefficient of sliding friction between the flanks."""
    damping: DampingRatio = 0.05
    """Damping ratio of the mesh, on the inertia of its two gears."""
    stiffness_factor: Factor = 1.0
    """Multiplies the computed mesh stiffness; calibration may fit it."""


class ParallelStage(Stage):
    """Two spur or helical gears on parallel shafts."""

    kind: Literal["parallel"] = "parallel"
    driver: Gear
    """On the stage's input shaft."""
    driven: Gear
    """On the stage's output shaft."""
    angle: Angle = 0.0
    """Direction from the driver's axis to the driven gear's, from x (horizontal) towards y (vertical)."""

    @property
    def gears(self) -> tuple[Gear, ...]:
        return self.driver, self.driven


class BevelStage(Stage):
    """A bevel pair, given by its teeth and a mean stiffness. Its teeth take no faults."""

    kind: Literal["bevel"]
    driver: Gear
    """On the stage's input shaft."""
    driven: Gear
    """On the stage's output shaft."""
    mesh_stiffness: Stiffness | None = None
    """Mean stiffness along the line of action. Needed to simulate."""
    transmission_error: Gap = 1e-6
    """Amplitude at the mesh frequency."""

    @property
    def gears(self) -> tuple[Gear, ...]:
        return self.driver, self.driven


Member = Literal["sun", "ring", "carrier"]


class PlanetaryStage(Stage):
    """Sun, planets, ring and carrier, with one member held."""

    kind: Literal["planetary"]
    sun: Gear
    """The central gear."""
    planet: Gear
    """Each of the planets."""
    ring: Gear
    """The internal gear."""
    planets: int = Field(3, ge=2, le=limits.PLANETS)
    """How many planets there are."""
    planet_angles: tuple[Angle, ...] | None = None
    """Where they sit on the carrier. Default: as evenly as the teeth allow."""
    fixed: Member = "ring"
    """The member that is held."""
    input: Member | None = None
    """The member that is driven; the third is the output. Default: the sun, or the ring if the sun is held."""
    carrier_mass: Mass | None = None
    """Without the planets. Default: that of a disc out to their axes, one face width thick."""
    carrier_inertia: Inertia | None = None
    """Without the planets. Default: that of the same disc."""
    planet_bearing_stiffness: Stiffness | None = None
    """Default: the gearbox's radial bearing stiffness."""

    @property
    def gears(self) -> tuple[Gear, ...]:
        return self.sun, self.planet, self.ring

    @property
    def driving_member(self) -> Member:
        return self.input or ("ring" if self.fixed == "sun" else "sun")

    @property
    def driven_member(self) -> Member:
        members: tuple[Member, ...] = ("sun", "ring", "carrier")
        return next(member for member in members if member not in (self.fixed, self.driving_member))

    @model_validator(mode="after")
    def _check_members(self) -> Self:
        if self.input == self.fixed:
            raise BadKeyError(("input",), f"the {self.fixed} cannot be both the input and the fixed member.")
        if self.ring.teeth <= self.sun.teeth + self.planet.teeth:
            raise BadKeyError(("ring", "teeth"), "the ring needs about the sun's teeth plus twice the planet's.")
        return self


def _parallel_unless_said(stage: Any) -> Any:
    return {"kind": "parallel", **stage} if isinstance(stage, Mapping) else stage


AnyStage = Annotated[
    ParallelStage | BevelStage | PlanetaryStage, Field(discriminator="kind"), BeforeValidator(_parallel_unless_said)
]
