"""The value at which a health index means failure, which depends on the speed and load that it is measured at."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from geartwin.diagnosis.evaluation.splits import SAME_CONDITION
from geartwin.diagnosis.features.observation import known_torque
from geartwin.identification.angle import shaft_angle
from geartwin.simulation.aliases import Array
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

SHARES = np.linspace(0.1, 0.9, 9)
_ASSUMED_SCATTER, _ASSUMED_UNITS = 0.05, 4  # between units at one condition, and how many units that guess counts for
_CLEARLY = 1.5


class Condition(NamedTuple):
    """The logs of speed and torque; NaN for one that is not known."""

    log_speed: float
    log_torque: float
    load: str | None = None

    @classmethod
    def of(cls, recording: Recording, gearbox: Gearbox) -> Self:
        speed, torque = recording.speed, known_torque(recording, gearbox)
        if speed is None and recording.tacho is not None:
            speed = shaft_angle(recording, gearbox).speed
        log_speed, log_torque = (math.nan if value is None else math.log(max(value, 1e-3)) for value in (speed, torque))
        return cls(log_speed, log_torque, None if torque is not None else recording.load)

    def matches(self, other: "Condition") -> bool:
        return self.load == other.load and _distances(np.array([self[:2]]), np.array(other[:2]))[0] <= SAME_CONDITION


@dataclass(frozen=True, eq=False)
class ByCondition:
    """Logs that units gave, units × anything, at their conditions.

    The scatters are the errors in telling one unit's from those of others: at its own condition, and at other ones.
    """

    conditions: Array = field(repr=False)
    logs: Array = field(repr=False)
    scatter: float = 0.0
    scatter_between: float = 0.0

    @classmethod
    def fit(cls, conditions: Sequence[Condition], logs: Array) -> Self:
        points, within, between = np.array([condition[:2] for condition in conditions]), [], []
        for number, (point, log) in enumerate(zip(points, logs, strict=True)):
            distances = _distances(points, point)
            same, others = (distances <= SAME_CONDITION) & (np.arange(len(logs)) != number), distances > SAME_CONDITION
            if same.any():
                within.append(np.mean((log - logs[same].mean(axis=0)) ** 2))
            if others.any():
                between.append(np.mean((log - _nearby(logs[others], distances[others])) ** 2))
        variance = np.mean([*within, *[_ASSUMED_SCATTER**2] * _ASSUMED_UNITS])
        return cls(points, logs, math.sqrt(variance), math.sqrt(max(variance, np.mean(between or 0))))

    def at(self, condition: Condition) -> tuple[Array, float]:
        """The logs to expect, and their scatter."""
        distances = _distances(self.conditions, np.array(condition[:2]))
        if (same := distances <= SAME_CONDITION).any():
            logs = self.logs[same]  # of several conditions, if the torque is not known
            return logs.mean(axis=0), max(self.scatter, float(logs.std(axis=0).mean()))
        return _nearby(self.logs, distances), self.scatter_between


@dataclass(frozen=True, eq=False)
class Limits:
    """The index at failure, and its course until then, as a share of that, at each of `SHARES` of life."""

    finals: ByCondition
    courses: ByCondition | None = None

    @classmethod
    def fit(cls, conditions: Sequence[Condition], curves: Array, finals: Array) -> Self:
        """Courses count only where repeated lives show that they differ by condition, and not by chance."""
        courses = ByCondition.fit(conditions, np.log(curves / finals[:, None]))
        repeated = all(sum(map(condition.matches, conditions)) > 1 for condition in conditions)
        differ = repeated and courses.scatter_between > _CLEARLY * courses.scatter
        return cls(ByCondition.fit(conditions, np.log(finals)), courses if differ else None)

    @classmethod
    def fixed(cls, limit: float) -> Self:
        """The same at every condition, and certain."""
        return cls(ByCondition(np.full((1, 2), np.nan), np.log([limit])))

    def shares(self, values: Array, condition: Condition) -> Array:
        """An index as a share of its limit, moved from the course at its condition to the course of all units."""
        shares = values / np.exp(self.finals.at(condition)[0])
        if self.courses is None:
            return shares
        courses = self.courses.at(condition)[0], self.courses.logs.mean(axis=0)
        own, usual = (np.minimum.accumulate(np.r_[0, np.exp(course), 1][::-1])[::-1] for course in courses)
        return np.interp(shares, own, usual) + np.maximum(shares - 1, 0)


def _distances(points: Array, point: Array) -> Array:
    return np.sqrt(np.nansum((points - point) ** 2, axis=1))


def _nearby(values: Array, distances: Array) -> Array:
    return np.average(values, axis=0, weights=distances**-2)
