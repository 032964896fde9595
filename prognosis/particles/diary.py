"""How a unit has been run so far, and how it will be if no plan says otherwise."""

import itertools
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from geartwin.prognosis.particles.epochs import same_condition
from geartwin.prognosis.particles.loads import LoadLog, Running, joined
from geartwin.prognosis.particles.mechanism import Mechanism
from geartwin.simulation.spec.units import RPM

_IN_A_GAP, _AHEAD = 6, 24  # stretches
_LONGEST = 1e12  # s
_SETTLED = 4  # readings at one condition, after which it is taken to go on


class Diary:
    """Between two readings the load is that of the log. Failing that, it is the scenario's duty `cycle`, for as long as
    every reading agrees with it; failing that, each reading's condition holds for half of the gap.
    """

    def __init__(self, mechanisms: Sequence[Mechanism], cycle: LoadLog | None, log: LoadLog | None) -> None:
        self._mechanisms, self._cycle, self._log = mechanisms, cycle, log
        self._cycled, self._logged = (each and running_of(mechanisms, each) for each in (cycle, log))
        self._conditions: deque[tuple[float, float]] = deque(maxlen=_SETTLED)
        self._steady = self._at(0.0, 0.0)
        self.past = self._steady.rows(np.zeros(1), slice(0))

    @property
    def age(self) -> float:
        return float(self.past.edges[-1])

    def logged_at(self, age: float) -> tuple[float, float] | None:
        """The log's speed and torque, if it covers this age."""
        return self._log.condition_at(age) if self._log else None

    def advance(self, age: float, condition: tuple[float, float] | None) -> None:
        """Run on to an age, at which a reading found this speed and torque. Without one it is as before."""
        before = self._steady
        if condition:
            if self._cycle and not _in_cycle(self._cycle, age, condition):
                self._cycle = self._cycled = None
            self._steady = self._at(*condition)
            before = before if self._conditions else self._steady
            self._conditions.append(condition)
        start, middle = self.age, (self.age + age) / 2
        logged = np.clip(self._logged.edges[[0, -1]], start, age) if self._logged else (start, start)
        edges, parts = sorted({start, *logged, age, *[middle] * (self._cycled is None)}), []
        for low, high in itertools.pairwise(edges):
            if self._logged and logged[0] <= low < logged[1]:
                parts.append(self._logged.part(low, high, _IN_A_GAP))
            elif self._cycled:
                parts.append(self._cycled.repeated(low, high, _IN_A_GAP))
            else:
                parts.append((before if low < middle else self._steady).over(low, high))
        if parts:
            self.past = self.past.then(joined(parts))

    def ahead(self, horizon: float, plan: LoadLog | None) -> tuple[Running, str]:
        """The running from now to the horizon, and the words that say which it is. A plan starts now, and repeats."""
        now, end = self.age, self.age + horizon
        if plan:
            cycle = running_of(
                self._mechanisms, replace(plan, ages=plan.ages - plan.ages[0], end=plan.end - plan.ages[0])
            )
            ahead = cycle.repeated(0, horizon, max(_AHEAD, min(len(plan.ages), 1000)))
            return ahead.rows(ahead.edges + now, slice(None)), "as planned"
        logged = self.logged_at(now) or self.logged_at(now * (1 - 1e-9))
        if self._cycled and not logged:
            return self._cycled.repeated(now, end, _AHEAD), "in the scenario's duty cycle"
        recent = list(self._conditions)
        if self._log and logged:
            rows = np.flatnonzero((self._log.ages <= now) & (np.append(self._log.ages[1:], now) > 0.75 * now))
            # A step in the log is a change for good; many are a way of running.
            recent = (
                [logged] if len(rows) <= 2 else list(zip(self._log.speeds[rows], self._log.torques[rows], strict=True))
            )
        speed, torque = recent[-1]
        if now == 0 or all(same_condition(recent[-1], each) for each in recent):
            rpm = float(f"{speed / RPM:.3g}")
            return self._at(speed, torque).over(now, end), f"at {rpm:g} rpm and {torque:.4g} N·m"
        return self.past.mean(now / 2, now).over(now, end), "as in the second half of its life so far"

    def _at(self, speed: float, torque: float) -> Running:
        return Running.of(self._mechanisms, np.array([0.0, 1.0]), np.array([speed]), np.array([torque]))


def running_of(mechanisms: Sequence[Mechanism], log: LoadLog) -> Running:
    """A stretch for each row."""
    return Running.of(mechanisms, np.append(log.ages, min(log.end, _LONGEST)), np.asarray(log.speeds), log.torques)


def _in_cycle(cycle: LoadLog, age: float, condition: tuple[float, float]) -> bool:
    """A unit's place in a cycle that is short beside its age is not known, so then any block will do."""
    blocks = zip(cycle.speeds, cycle.torques, strict=True)
    due = blocks if age > 10 * cycle.end else [cycle.condition_at((age + lag) % cycle.end) for lag in (-1, 0, 1)]
    return any(each and same_condition(each, condition) for each in due)
