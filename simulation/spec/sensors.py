"""Accelerometers, the tacho, and the acquisition settings."""

from typing import Literal

from pydantic import Field

from geartwin.simulation.spec.model import Spec
from geartwin.simulation.spec.quantities import Angle, Decibels, Duration, Factor, Fraction, Frequency, Name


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
    gain: Factor = 1.0
    """Its sensitivity, relative to the stated one."""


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
