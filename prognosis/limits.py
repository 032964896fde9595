"""The value at which a health index means failure, which depends on the speed and load that it is measured at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from geartwin.diagnosis.splits import SAME_CONDITION
from geartwin.identification.angle import shaft_angle
from geartwin.simulation.aliases import Array
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

_ASSUMED_SCATTER = 0.05  # between units at one condition, where no two lives share one


class Condition(NamedTuple):
    """The logs of speed and torque; NaN for one that is not known."""

    log_speed: float
    log_torque: float
    load: str | None = None

    @classmethod
    def of(cls, recording: Recording, gearbox: Gearbox) -> Self:
        speed, torque = recording.speed, recording.torque
        if speed is None and recording.tacho is not None:
            speed = shaft_angle(recording, gearbox).speed
        if torque is None:
            torque = next((load.torque for load in gearbox.loads if load.name == recording.load), None)
        log_speed, log_torque = (math.nan if value is None else math.log(max(value, 1e-3)) for value in (speed, torque))
        return cls(log_speed, log_torque, None if torque is not None else recording.load)

    def matches(self, other: "Condition") -> bool:
        return self.load == other.load and _distances(np.array([self[:2]]), np.array(other[:2]))[0] <= SAME_CONDITION


@dataclass(frozen=True, eq=False)
class Limits:
    """The log of the index at each failure, and its condition. The scatters, of that log, are at one condition and
    from one condition to its neighbours.
    """

    conditions: Array = field(repr=False)
    log_limits: Array = field(repr=False)
    scatter: float = 0.0
    scatter_between: float = 0.0

    @classmethod
    def fit(cls, conditions: Sequence[Condition], finals: Sequence[float]) -> Self:
        """The scatters are the errors in telling each life's final index from the other lives'."""
        points, logs = np.array([condition[:2] for condition in conditions]), np.log(finals)
        within, between = [], []
        for number, (point, log) in enumerate(zip(points, logs, strict=True)):
            distances = _distances(points, point)
            same = (distances <= SAME_CONDITION) & (np.arange(len(logs)) != number)
            within += [log - logs[same].mean()] if same.any() else []
            others = distances > SAME_CONDITION
            between += [log - _nearby(logs[others], distances[others])] if others.any() else []
        scatter = _rms(within) if within else _ASSUMED_SCATTER
        return cls(points, logs, scatter, max(_rms(between), scatter) if between else scatter)

    @classmethod
    def fixed(cls, limit: float) -> Self:
        """The same at every condition, and certain."""
        return cls(np.full((1, 2), np.nan), np.log([limit]))

    def at(self, condition: Condition) -> tuple[float, float]:
        """The median limit, and the scatter of its log."""
        distances = _distances(self.conditions, np.array(condition[:2]))
        if (same := distances <= SAME_CONDITION).any():
            logs = self.log_limits[same]  # of several conditions, if the torque is not known
            return math.exp(logs.mean()), max(self.scatter, float(logs.std()))
        return math.exp(_nearby(self.log_limits, distances)), self.scatter_between


def _distances(points: Array, point: Array) -> Array:
    return np.sqrt(np.nansum((points - point) ** 2, axis=1))


def _nearby(values: Array, distances: Array) -> float:
    return float(np.average(values, weights=distances**-2))


def _rms(values: list[float]) -> float:
    return math.sqrt(np.mean(np.square(values)))
