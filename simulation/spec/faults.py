"""Faults, sized in physical units."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.model import Spec
from geartwin.simulation.spec.quantities import Fraction, Gap, Length, Name, Quantity


def _teeth(value: Any) -> Any:
    if isinstance(value, Mapping) and set(value) == {"teeth"}:
        return value["teeth"]
    return (value,) if isinstance(value, int) else value


Teeth = Annotated[
    tuple[Annotated[int, Field(ge=1)], ...],
    Field(min_length=1),
    BeforeValidator(_teeth),
    PlainSerializer(lambda teeth: {"teeth": list(teeth)}),  # a bare list would be read back as a grid
]


def _depths(value: Any) -> Any:
    return value["depths"] if isinstance(value, Mapping) and set(value) == {"depths"} else value


def _check_profile(depths: tuple[float, ...]) -> tuple[float, ...]:
    if depths and (len(depths) < 2 or not any(depths)):
        raise InputError("a wear profile needs at least two depths, and one above 0.")
    return depths


Profile = Annotated[
    tuple[Annotated[float, Field(ge=0, allow_inf_nan=False)], ...],
    Field(max_length=1000),
    BeforeValidator(_depths),
    AfterValidator(_check_profile),
    PlainSerializer(lambda depths: {"depths": list(depths)}),
]
CrackAngle = Annotated[float, Quantity("rad", "deg", math.radians(15), math.radians(90.001))]


class GearFault(Spec):
    """A fault on one gear or on its shaft."""

    size_key: ClassVar[str]
    """The field that holds its severity."""

    gear: Name
    """The gear that has it."""
    planet: int = Field(1, ge=1)
    """Which planet, if the gear is one."""

    @property
    def severity(self) -> float:
        """Its size, in SI."""
        return float(getattr(self, self.size_key))

    @property
    def on_every_tooth(self) -> bool:
        """Whether it is wear or pitting that names no tooth. On a planet, it is then on all planets alike."""
        return getattr(self, "tooth", ()) is None


class ToothFault(GearFault):
    """A fault of single teeth."""

    tooth: Teeth = (1,)
    """Counted from 1 in the order of meshing. `{teeth: [3, 4]}` puts it on several."""


class Crack(ToothFault):
    """A crack from the root fillet of the loaded flank."""

    size_key = "depth"
    kind: Literal["crack"] = "crack"
    depth: Length
    """Along the crack, where it is deepest."""
    angle: CrackAngle = math.radians(45)
    """To the tooth's centreline."""
    width: Fraction = 1.0
    """The share of the face that it crosses, from one side."""


class RimCrack(ToothFault):
    """A crack through a planet's rim, below a tooth."""

    size_key = "depth"
    kind: Literal["rim_crack"] = "rim_crack"
    depth: Length
    """Radially."""


class MissingTooth(ToothFault):
    """Teeth that are gone."""

    size_key = "count"
    kind: Literal["missing_tooth"] = "missing_tooth"
    count: int = Field(1, ge=1)
    """How many in a row."""


class BrokenTooth(ToothFault):
    """Teeth that lost their tip over the whole face."""

    size_key = "height"
    kind: Literal["broken_tooth"] = "broken_tooth"
    height: Length
    """What was lost, from the tip."""
    count: int = Field(1, ge=1)
    """How many in a row."""


class ChippedTooth(ToothFault):
    """A tooth that lost its tip over part of the face."""

    size_key = "height"
    kind: Literal["chipped_tooth"] = "chipped_tooth"
    height: Length
    """What was lost, from the tip."""
    width: Fraction = 0.5
    """The share of the face, from one side."""


class Spall(ToothFault):
    """One large pit on the pitch line."""

    size_key = "length"
    kind: Literal["spall"] = "spall"
    length: Length
    """Along the profile."""
    width: Fraction = 0.5
    """The share of the face, about its middle."""
    depth: Gap = 200e-6
    """Into the flank."""


class Pitting(GearFault):
    """Small pits spread about the pitch line."""

    size_key = "area"
    kind: Literal["pitting"] = "pitting"
    area: Fraction
    """The pitted share of the working flank."""
    tooth: Teeth | None = None
    """Default: every tooth, some more than others."""


class Wear(GearFault):
    """Material worn off the loaded flank."""

    size_key = "depth"
    kind: Literal["wear"] = "wear"
    depth: Gap
    """Where it is deepest."""
    tooth: Teeth | None = None
    """Default: every tooth."""
    profile: Profile = ()
    """`{depths: [...]}`: relative depths at even steps of roll length, from the working flank's foot to the tip.
    Default: Archard's law on new teeth."""


class Eccentricity(GearFault):
    """A gear mounted off its shaft's axis."""

    size_key = "offset"
    kind: Literal["eccentricity"] = "eccentricity"
    offset: Gap
    """Half the run-out."""


class Misalignment(GearFault):
    """Flanks that are not parallel."""

    size_key = "gap"
    kind: Literal["misalignment"] = "misalignment"
    gap: Gap
    """At one end of the face when the other end touches."""


class Imbalance(GearFault):
    """Mass off the axis of a gear's shaft."""

    size_key = "moment"
    kind: Literal["imbalance"] = "imbalance"
    moment: Annotated[float, Quantity("kg*m", "gram*mm", high=1e3)]
    """Mass times radius. Write gram in full: g is gravity."""


class BearingDefect(GearFault):
    """A race defect in a bearing of a gear's shaft: a train of impacts."""

    size_key = "impulse"
    kind: Literal["bearing"] = "bearing"
    race: Literal["outer", "inner"] = "outer"
    """The damaged race."""
    impulse: Annotated[float, Quantity("N*s", "N*ms", high=1e3)] = 5e-3
    """Of one impact."""


ShaftFault = Imbalance | BearingDefect
"""Those that are a force on a shaft, and leave the teeth as they are."""

Fault = Annotated[
    Crack
    | RimCrack
    | MissingTooth
    | BrokenTooth
    | ChippedTooth
    | Spall
    | Pitting
    | Wear
    | Eccentricity
    | Misalignment
    | Imbalance
    | BearingDefect,
    Field(discriminator="kind"),
]
Health = tuple[Fault, ...]
"""All the faults that a machine has at one time; none when it is healthy."""
