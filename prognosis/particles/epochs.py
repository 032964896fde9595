"""A summary of a unit's readings that never grows: for each operating condition, means over a few spans of age."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from geartwin.prognosis.particles.families import Family
from geartwin.prognosis.particles.readings import Signal
from geartwin.simulation.aliases import Array

_SAME_SPEED, _SAME_TORQUE = 0.015, 0.06
_MOST_RUNS, _MOST_EPOCHS, _MOST_IN_A_RUN = 6, 30, 12
_FIRST_SCATTER, _FIRST_WEIGHT = 0.1, 0.02  # until three readings in a row tell how well a line repeats


def same_condition(first: tuple[float, float], second: tuple[float, float]) -> bool:
    """Whether two pairs of speed and torque give the same vibration."""
    same_speed = math.isclose(first[0], second[0], rel_tol=_SAME_SPEED)
    return same_speed and math.isclose(first[1], second[1], rel_tol=_SAME_TORQUE)


@dataclass(frozen=True, eq=False)
class Epoch:
    """The mean of `count` readings from age `first` to `last`. `noise` is that of one reading."""

    age: float
    first: float
    last: float
    count: int
    lines: tuple[Array, ...]
    noise: tuple[Array, ...]

    def joined(self, later: "Epoch") -> "Epoch":
        count = self.count + later.count
        share = later.count / count
        lines, noise = (
            tuple(ours + share * (theirs - ours) for ours, theirs in zip(*pair, strict=True))
            for pair in ((self.lines, later.lines), (self.noise, later.noise))
        )
        return Epoch(self.age + share * (later.age - self.age), self.first, later.last, count, lines, noise)


@dataclass(eq=False)
class Run:
    """Readings that can be compared line by line: one speed and torque, the same sensors, no maintenance between.

    Loads with different names differ, since their fitted torques may be alike by chance.
    """

    speed: float
    torque: float
    load: str | None
    positions: tuple[int, ...]
    epochs: list[Epoch] = field(default_factory=list)
    latest: list[Epoch] = field(default_factory=list)
    closed: bool = False

    @property
    def count(self) -> int:
        return sum(epoch.count for epoch in self.epochs)

    def takes(self, speed: float, torque: float, load: str | None, signal: Signal) -> bool:
        if self.closed or signal.positions != self.positions or (load and self.load and load != self.load):
            return False
        # The highest lines come and go with the speed.
        sensors = (np.isnan(np.hstack(each.lines)).all(axis=1) for each in (signal, self.epochs[-1]))
        return same_condition((self.speed, self.torque), (speed, torque)) and np.array_equal(*sensors)

    def shrink(self, most: int) -> None:
        """Joins neighbours, old ones more readily than new ones."""
        now = self.epochs[-1].last
        while len(self.epochs) > most:
            costs = [
                (late.last - early.first) / math.sqrt(now - early.first + 1) for early, late in pairwise(self.epochs)
            ]
            at = int(np.argmin(costs))
            self.epochs[at : at + 2] = [self.epochs[at].joined(self.epochs[at + 1])]


class Summary:
    """`runs` end with that of the latest reading."""

    def __init__(self, families: tuple[Family, ...]) -> None:
        self.families = families
        self.runs: list[Run] = []
        self._squares, self._weight = _FIRST_WEIGHT * _FIRST_SCATTER**2, _FIRST_WEIGHT

    @property
    def scatter(self) -> float:
        """By what share a line differs from one reading to the next, beyond noise: remounting, temperature, speed."""
        return math.sqrt(self._squares / self._weight)

    def add(self, age: float, speed: float, torque: float, load: str | None, signal: Signal) -> None:
        """Take in the next reading."""
        taking = (run for run in self.runs if run.takes(speed, torque, load, signal))
        run = next(taking, Run(speed, torque, load, signal.positions))
        others = [other for other in self.runs if other is not run]
        if len(others) == _MOST_RUNS:
            others.remove(min(others, key=lambda other: other.count))
        self.runs = [*others, run]
        lines = signal.lines
        if run.epochs:
            parts = zip(self.families, lines, run.epochs[-1].lines, run.positions, strict=True)
            lines = tuple(family.in_phase(new, old, positions) for family, new, old, positions in parts)
        run.epochs.append(Epoch(age, age, age, 1, lines, signal.noise))
        run.latest = [*run.latest[-2:], run.epochs[-1]]
        run.speed += (speed - run.speed) / run.count
        run.torque += (torque - run.torque) / run.count
        if len(run.latest) == 3:
            self._learn_scatter(*run.latest)
        for each in self.runs:
            each.shrink(min(_MOST_IN_A_RUN, _MOST_EPOCHS // len(self.runs)))

    def close(self) -> None:
        """Later readings start anew, as after maintenance."""
        for run in self.runs:
            run.closed = True

    def _learn_scatter(self, *three: Epoch) -> None:
        """From how far the mesh lines of the middle reading lie off the straight line between the other two."""
        meshes = [index for index, family in enumerate(self.families) if not family.bands]
        before, middle, after = (np.hstack([epoch.lines[index] for index in meshes]) for epoch in three)
        span = three[2].age - three[0].age
        share = (three[1].age - three[0].age) / span if span else 0.5
        misses = np.abs(middle - before - share * (after - before)) ** 2 / (1 + share**2 + (1 - share) ** 2)
        held = np.isfinite(misses)
        if held.any():
            power, noise = np.abs(middle[held]) ** 2, np.hstack([three[1].noise[index] for index in meshes])[held]
            weights = 1 / (power + np.median(power) + 1e3 * noise)
            self._squares += max(weights @ (misses[held] - noise) / (weights @ power), 0.0)
            self._weight += 1
