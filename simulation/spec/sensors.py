"""Accelerometers, the tacho, and the acquisition settings."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from geartwin.simulation.spec.model import BadKeyError, Spec
from geartwin.simulation.spec.quantities import (
    Angle,
    Decibels,
    Duration,
    Fraction,
    Frequency,
    Name,
    Quantity,
    Speed,
    Torque,
)

_Places = Annotated[tuple[Annotated[float, Field(gt=0, lt=1e9)], ...], Field(min_length=1, max_length=4096)]
_Levels = tuple[Annotated[float, Field(ge=-300, le=300)], ...]


class Curve(Spec):
    """Levels in dB, joined by straight lines on a logarithmic axis and held beyond the ends."""

    at: _Places
    """Rising frequencies in Hz, or orders of the input shaft, as bare numbers."""
    levels: _Levels
    """In dB, one for each of `at`: at `speed`, and midway between `torques`."""
    speed: Speed | None = None
    """Of the input shaft."""
    per_speed: _Levels = ()
    """The rise in dB for each doubling of the speed, out to four times and a quarter of `speed`."""
    torques: tuple[Torque, Torque] | None = None
    """A lower and a higher input torque."""
    per_torque: _Levels = ()
    """The rise in dB from the one to the other. It goes on for a quarter as far again beyond each."""

    def __repr__(self) -> str:
        return f"Curve({len(self.at)} points, {min(self.levels):.0f} to {max(self.levels):.0f} dB)"

    __str__ = __repr__

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        if any(later <= earlier for earlier, later in pairwise(self.at)):
            raise BadKeyError(("at",), "the points of a curve must rise.")
        for key in ("levels", "per_speed", "per_torque"):
            if len(values := getattr(self, key)) != len(self.at) and (values or key == "levels"):
                raise BadKeyError((key,), f"this needs {len(self.at)} values, one for each point of the curve.")
        if self.per_speed and self.speed is None:
            raise BadKeyError(("per_speed",), "this needs the speed at which the levels hold.")
        if self.per_torque and not (self.torques and self.torques[0] < self.torques[1]):
            raise BadKeyError(("per_torque",), "this needs torques: [lower, higher].")
        return self


class Spectrum(Spec):
    """Levels in dB, as the sum of what stays at one frequency and what moves with the speed."""

    by_frequency: Curve | None = None
    """Over frequency in Hz."""
    by_order: Curve | None = None
    """Over orders of the input shaft."""


class Sensor(Spec):
    """An accelerometer on the housing."""

    name: Name
    """The channel's name in recordings and manifests."""
    near: Name
    """A gear: the sensor sits at a bearing of its shaft or, for a ring gear, on the ring."""
    direction: Literal["x", "y", "z"] = "y"
    """x is horizontal, y vertical, z along the shafts. On a ring the sensor is radial."""
    angle: Angle = 0.0
    """Where on a ring it sits."""
    gain: Annotated[float, Quantity("", "", high=1e9)] = 1.0
    """Its sensitivity, relative to the stated one."""
    path: Spectrum | None = None
    """The gain from the model's housing to this sensor. Calibration fits it, and all that follow."""
    mesh_gains: Curve | None = None
    """A further gain of the mesh harmonics alone, over order. Those above its last point are left as they are."""
    mesh_levels: Spectrum | None = None
    """In place of `mesh_gains`, where the model does not predict the harmonics: the healthy machine's, in dB re 1 m/s²
    RMS, up to the last point of `by_order`. Damage moves them by as many dB as it moves the model's."""
    floor: Spectrum | None = None
    """Broadband noise, in dB re 1 (m/s²)²/Hz."""


class TachoSpec(Spec):
    """The pulse train of simulated recordings."""

    shaft: Name | None = None
    """A gear on the tacho's shaft. Default: the input shaft."""
    pulses_per_rev: int = Field(1, ge=1, le=10_000)
    """Pulses in one turn of that shaft."""


class Acquisition(Spec):
    """How each recording is taken."""

    sample_rate: Frequency = 5120.0
    """The anti-alias filter passes up to 0.4 of it."""
    duration: Duration = 5.0
    """Length of one recording."""
    snr: Decibels | None = 30.0
    """Signal over white noise, in each channel. `null` adds none."""
    wander: Fraction = 0.001
    """RMS of the slow random change in speed."""
    remounting: Decibels = 0.0
    """RMS of a random, smooth change in each sensor's response from one recording to the next."""
    repeats: int = Field(1, ge=1)
    """Recordings of each condition and health state."""

    @property
    def samples(self) -> int:
        """In each channel."""
        return max(round(self.duration * self.sample_rate), 1)
