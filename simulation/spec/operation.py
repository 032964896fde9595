"""Speed and torque at the input shaft: grids of conditions, changes within a recording, and duty cycles."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.limits import RIPPLE
from geartwin.simulation.spec.model import BadKeyError, Spec
from geartwin.simulation.spec.quantities import Fraction, Frequency, Name, Quantity, Span, Speed, Time, Torque

Value = TypeVar("Value")


class Ramp(Spec, Generic[Value]):
    """A steady change over the recording, such as a run-up."""

    ramp: tuple[Value, Value]
    """At the start and at the end."""


class Ripple(Spec, Generic[Value]):
    """A sine about a mean."""

    mean: Value
    """The mean."""
    ripple: Fraction
    """The amplitude, as a share of the mean."""
    frequency: Frequency
    """Of the sine."""


class Table(Spec, Generic[Value]):
    """Values at given times of the recording, joined by straight lines and held beyond the ends."""

    table: tuple[tuple[Time, Value], ...] = Field(min_length=2)
    """Rows of [time, value], with rising times."""

    @model_validator(mode="after")
    def _check_times(self) -> Self:
        if any(later[0] <= earlier[0] for earlier, later in pairwise(self.table)):
            raise BadKeyError(("table",), "the times of a table must rise from row to row.")
        return self


# Named here, because pickle cannot find a class that is made on the spot.
class SpeedRamp(Ramp[Speed]): ...


class SpeedRipple(Ripple[Speed]):
    ripple: Annotated[float, Quantity("", "%", high=0.9, zero=True)]
    """The amplitude, as a share of the mean."""


class SpeedTable(Table[Speed]): ...


class TorqueRamp(Ramp[Torque]): ...


class TorqueRipple(Ripple[Torque]): ...


class TorqueTable(Table[Torque]): ...


def check_ripple(profile: Any, sample_rate: float) -> None:
    """Refuse a ripple outside the recorded band. Forces are applied at the sample rate, so it would fold into it."""
    if isinstance(profile, Ripple) and profile.frequency > RIPPLE * sample_rate:
        raise InputError(
            f"the ripple's frequency is {profile.frequency:g} Hz, but the limit is {RIPPLE:g} of the sample rate, "
            f"{RIPPLE * sample_rate:g} Hz. Raise the sample_rate."
        )


def is_load_name(torque: Any) -> bool:
    """Whether a torque is the name of a load, such as "heavy", and not a value such as "40 N*m"."""
    return isinstance(torque, str) and torque.strip()[:1].isalpha()


def _form(value: Any) -> str:
    if is_load_name(value):
        return "named"
    keys = value if isinstance(value, Mapping) else getattr(value, "__dict__", ())
    return next((f"as {key}" for key in ("ramp", "ripple", "table") if key in keys), "steady")


SpeedProfile = Annotated[
    Annotated[Speed, Tag("steady")]
    | Annotated[SpeedRamp, Tag("as ramp")]
    | Annotated[SpeedRipple, Tag("as ripple")]
    | Annotated[SpeedTable, Tag("as table")],
    Discriminator(lambda value: _form(value).replace("named", "steady")),
]
TorqueProfile = Annotated[
    Annotated[Torque, Tag("steady")]
    | Annotated[Name, Tag("named")]
    | Annotated[TorqueRamp, Tag("as ramp")]
    | Annotated[TorqueRipple, Tag("as ripple")]
    | Annotated[TorqueTable, Tag("as table")],
    Discriminator(_form),
]
Load = Annotated[
    Annotated[Torque, Tag("steady")] | Annotated[Name, Tag("named")],
    Discriminator(lambda value: "named" if is_load_name(value) else "steady"),
]
"""A torque, or the name of a load."""


class Block(Spec):
    """A stretch of running at one speed and torque."""

    duration: Span
    """How long it lasts."""
    speed: Speed
    """At the input shaft."""
    torque: Load
    """At the input shaft, or a named load."""


def _as_grid(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


class Operation(Spec):
    """How the machine is run: `speed` and `torque`, or a duty cycle."""

    speed: Annotated[tuple[SpeedProfile, ...], BeforeValidator(_as_grid)] = ()
    """A value, a distribution, `{ramp: …}`, `{mean, ripple, frequency}` or `{table: …}`. A list makes a grid."""
    torque: Annotated[tuple[TorqueProfile, ...], BeforeValidator(_as_grid)] = ()
    """The same forms as `speed`, or a named load."""
    blocks: tuple[Block, ...] = ()
    """A duty cycle, which repeats."""
    table: tuple[tuple[Span, Speed, Load], ...] = ()
    """A duty cycle as rows of [duration, speed, torque]."""

    @property
    def duty(self) -> tuple[Block, ...]:
        """The duty cycle, however it was written; empty for a grid."""
        return self.blocks or tuple(Block(duration=row[0], speed=row[1], torque=row[2]) for row in self.table)

    @property
    def conditions(self) -> list[tuple[Any, Any]]:
        """Each speed with its torque: those of the grid, speeds innermost, or those of the duty cycle's blocks."""
        grid = [(speed, torque) for torque in self.torque for speed in self.speed]
        return grid or [(block.speed, block.torque) for block in self.duty]

    @model_validator(mode="after")
    def _check_form(self) -> Self:
        if bool(self.speed) != bool(self.torque) or sum(map(bool, (self.speed, self.blocks, self.table))) != 1:
            raise InputError("give both speed and torque, or else blocks, or else a table.")
        return self
