"""The prescribed motion of the input shaft: steady or varying speed, and slow wander."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.operation import Ramp, Ripple, Table
from geartwin.simulation.spec.uncertain import Uncertain

_KNOT_INTERVAL = 0.02  # s; wander is smooth over many of these
_WANDER_KERNEL = np.exp(-0.5 * (np.arange(-30, 31) * _KNOT_INTERVAL / 0.15) ** 2)  # passes up to about 1 Hz
_WANDER_KERNEL /= np.linalg.norm(_WANDER_KERNEL)


def varies(profile: Any) -> bool:
    """Whether a speed or torque changes within the recording."""
    return isinstance(profile, Ramp | Ripple | Table)


def profile_values(profile: Any, times: Array, duration: float) -> Array:
    """A speed or torque at times from the recording's start."""
    if isinstance(profile, Ripple):
        return profile.mean * (1 + profile.ripple * np.sin(2 * np.pi * profile.frequency * times))
    if isinstance(profile, Ramp):
        return np.interp(times, (0.0, duration), profile.ramp)
    if isinstance(profile, Table):
        return np.interp(times, *np.transpose(profile.table))
    return np.full(len(times), profile)


def profile_mean(profile: Any, duration: float) -> float:
    """Over the recording."""
    if isinstance(profile, Ramp | Table):
        return float(profile_values(profile, (np.arange(1000) + 0.5) * duration / 1000, duration).mean())
    return float(profile.mean if isinstance(profile, Ripple) else profile)


def typical_values(profile: Any, duration: float) -> list[float]:
    """A low, the middle and a high value of a range or a distribution; of anything else, its mean."""
    if isinstance(profile, Uncertain):
        return [profile.quantile(share) for share in (0.05, 0.5, 0.95)]
    return [profile_mean(profile, duration)]


@dataclass(frozen=True, eq=False)
class Motion:
    """Knots every `interval` s from the start of the run, with speed (turns per interval) linear between them."""

    interval: float
    speeds: Array
    turns: Array

    @classmethod
    def steady(cls, speed: float, turns: float, length: float) -> "Motion":
        """At `speed` in rad/s for `length` s, from an angle in turns."""
        covered = speed / (2 * math.pi) * length
        return cls(length, np.array([covered, covered]), np.array([turns, turns + covered]))

    def turns_at(self, times: Any) -> Any:
        knot = np.minimum((np.asarray(times) / self.interval).astype(int), len(self.turns) - 2)
        x, speed = np.asarray(times) / self.interval - knot, self.speeds[knot]
        return self.turns[knot] + x * (speed + x * (self.speeds[knot + 1] - speed) / 2)

    def times_at(self, turns: Array) -> Array:
        knot = np.searchsorted(self.turns[1:-1], turns)
        rest, speed = turns - self.turns[knot], self.speeds[knot]
        x = 2 * rest / (speed + np.sqrt(speed**2 + 2 * (self.speeds[knot + 1] - speed) * rest))
        return (knot + x) * self.interval


def prescribe(
    speed: Any, wander: float, turns: float, lead: float, duration: float, length: float, rng: np.random.Generator
) -> Motion:
    """A run of `length` s from an angle in turns, whose recording of `duration` s starts at `lead`."""
    interval = _KNOT_INTERVAL
    if varies(speed):
        interval /= math.ceil(interval * max(1000, 64 * getattr(speed, "frequency", 0)))
    times = np.arange(math.ceil(length / interval) + 2) * interval
    speeds = profile_values(speed, times - lead, duration) * (interval / (2 * math.pi))
    if wander:
        knots = math.ceil(times[-1] / _KNOT_INTERVAL) + 1
        noise = np.convolve(rng.standard_normal(knots + len(_WANDER_KERNEL) - 1), _WANDER_KERNEL, "valid")
        speeds *= np.exp(wander * np.interp(times, np.arange(knots) * _KNOT_INTERVAL, noise))
    return Motion(interval, speeds, turns + np.cumsum(speeds) - (speeds + speeds[0]) / 2)
