"""The input shaft's angle against time, from a tacho or from the mesh harmonics."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from geartwin.identification.pulses import even_times
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.recording import Recording, Tacho
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.units import RPM

FEWEST_TURNS = 4
SPEED_TOLERANCE = 0.1
"""How far a stated speed may lie from the true one: more than a motor's slip, less than a wrong ratio."""


@dataclass(frozen=True, eq=False)
class ShaftAngle:
    """The `times`, in s, at which the input shaft has made 0, `step`, 2 `step`, … turns.

    With a tacho, angle zero is at a pulse. `repaired` counts the pulses that were dropped or filled in. `doubt` says
    why the angle may be wrong, and is None if there is no reason to think so.
    """

    times: Array = field(repr=False)
    step: float
    source: Literal["tacho", "comb"]
    repaired: int = 0
    doubt: str | None = None

    @property
    def turns(self) -> Array:
        """Of the input shaft, at `times`."""
        return self.step * np.arange(len(self.times))

    @property
    def speed(self) -> float:
        """The mean, in rad/s."""
        return float(2 * math.pi * self.step * (len(self.times) - 1) / (self.times[-1] - self.times[0]))

    @property
    def speeds(self) -> Array:
        """In rad/s, from each of `times` to the next."""
        return 2 * math.pi * self.step / np.diff(self.times)


def shaft_angle(recording: Recording, gearbox: Gearbox) -> ShaftAngle:
    """From the tacho, with its pulses repaired; without one from the comb of mesh harmonics, near the stated speed."""
    try:
        if recording.sample_rate is None:
            raise InputError("it is a synchronous average, which has no time axis. Give a time signal.")
        if recording.tacho is not None:
            return _from_tacho(recording, recording.tacho, gearbox, recording.samples / recording.sample_rate)
        if recording.speed is None:
            raise InputError('it has neither a tacho nor a speed. Give a tacho, or a rough speed such as "1800 rpm".')
        _check_turns(recording.samples / recording.sample_rate * recording.speed / (2 * math.pi))
        from geartwin.identification.comb import comb_angle

        times, step, doubt = comb_angle(recording, gearbox, recording.sample_rate, recording.speed, SPEED_TOLERANCE)
        return ShaftAngle(times, step, "comb", doubt=doubt)
    except InputError as error:
        raise InputError(f"{recording.name}: {error}") from None


def _from_tacho(recording: Recording, tacho: Tacho, gearbox: Gearbox, duration: float) -> ShaftAngle:
    gearbox.check_gear(tacho.shaft, ("tacho", "shaft"))
    order = kinematics(gearbox).shaft_order(tacho.shaft)
    if order == 0:
        raise InputError(f'the tacho is on "{tacho.shaft}", which is held still. Name a gear on a shaft that turns.')
    pulses = np.sort(np.asarray(tacho.times, dtype=float), axis=None)
    pulses = pulses[(pulses >= 0) & (pulses <= duration)]
    if len(pulses) < 4:
        raise InputError(
            f"the tacho has {len(pulses)} pulses in the recording's {duration:.4g} s: the machine is stopped, or made "
            "too few revolutions. Check the tacho, or record for longer."
        )
    times, stride, repaired = even_times(pulses, tacho.pulses_per_rev)
    step = stride / float(order * tacho.pulses_per_rev)
    doubt = None
    if (covered := times[-1] - times[0]) + 2 * np.diff(times).max() < 0.8 * duration:
        doubt = f"the tacho's pulses cover only {covered:.3g} s of {duration:.3g} s, and the rest is left out"
    angle = ShaftAngle(times, step, "tacho", repaired, doubt)
    if recording.speed is not None:
        _check_speed(angle, recording.speed)
    _check_turns(step * (len(times) - 1))
    return angle


def _check_speed(angle: ShaftAngle, stated: float) -> None:
    speeds = angle.speeds
    if not speeds.min() / (1 + SPEED_TOLERANCE) <= stated <= speeds.max() * (1 + SPEED_TOLERANCE):
        raise InputError(
            f"the tacho gives {angle.speed / RPM:.5g} rpm at the input shaft, but the stated speed is "
            f"{stated / RPM:.5g} rpm. Check the speed, and the tacho's pulses_per_rev and shaft."
        )


def _check_turns(turns: float) -> None:
    if turns < FEWEST_TURNS:
        raise InputError(
            f"too few revolutions: the input shaft makes {turns:.2g}, and {FEWEST_TURNS} are needed. Record for "
            "longer, with the machine running."
        )
