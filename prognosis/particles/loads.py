"""How hard a unit is run, as the rates at which that moves each mechanism."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from geartwin.prognosis.particles.mechanism import Mechanism
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.operation import Block, Operation

_MOST_STRETCHES = 32
_ALIKE = 0.01


@dataclass(frozen=True, eq=False)
class LoadLog:
    """From each of `ages` (s) on, the input shaft ran at that speed (rad/s) and torque (N·m); the last until `end`.

    Outside the log, the recordings' own speeds and torques count.
    """

    ages: Array = field(repr=False)
    speeds: Array = field(repr=False)
    torques: Array = field(repr=False)
    end: float = math.inf

    def __post_init__(self) -> None:
        if not 0 < len(self.ages) == len(self.speeds) == len(self.torques):
            raise InputError("A load log needs at least one row, and a speed and a torque for each age.")
        values = np.array([self.ages, self.speeds, self.torques], float)
        if not (np.isfinite(values).all() and values.min() >= 0 and np.diff([*self.ages, self.end]).min() > 0):
            raise InputError("A load log's ages must rise, and no value may be missing or negative.")

    @classmethod
    def of(cls, duty: "Duty", gearbox: Gearbox) -> "LoadLog":
        """From blocks that follow each other from age 0, or from one speed and torque that hold for ever."""
        if isinstance(duty, LoadLog):
            return duty
        blocks = duty.duty if isinstance(duty, Operation) else duty
        if isinstance(duty, Operation) and not blocks:
            (speed, torque), *others = duty.conditions
            if others or not (isinstance(speed, float) and isinstance(torque, float | str)):
                raise InputError("Give one steady speed and torque, or blocks of them; not a grid or a profile.")
            return cls(np.zeros(1), np.array([speed]), np.array([gearbox.torque_of(torque)]))
        rows = [(block.duration, block.speed, gearbox.torque_of(block.torque)) for block in blocks]
        durations, speeds, torques = np.array(rows, float).reshape(-1, 3).T
        return cls(np.cumsum(durations) - durations, speeds, torques, float(durations.sum()))

    def condition_at(self, age: float) -> tuple[float, float] | None:
        """Speed and torque; None outside the log."""
        row = int(np.searchsorted(self.ages, age, "right")) - 1
        return None if row < 0 or age >= self.end else (float(self.speeds[row]), float(self.torques[row]))


Duty = LoadLog | Operation | Sequence[Block]


@dataclass(frozen=True, eq=False)
class Running:
    """Stretches between `edges` of time, in s. Each has a mean speed, the highest torque, and mean `rates` for
    mechanisms × intervals.
    """

    edges: Array
    speeds: Array
    peaks: Array
    rates: Array

    @classmethod
    def of(cls, mechanisms: Sequence[Mechanism], edges: Array, speeds: Array, torques: Array) -> Self:
        speeds = np.maximum(speeds, np.finfo(np.float32).tiny)
        rates = np.stack([mechanism.rates(speeds, np.asarray(torques, float)) for mechanism in mechanisms], axis=1)
        return cls(np.asarray(edges, float), speeds, np.asarray(torques, float), rates)

    @property
    def durations(self) -> Array:
        return np.diff(self.edges)

    def rows(self, edges: Array, rows: Array | slice) -> "Running":
        """Some of its stretches, between other edges."""
        return Running(edges, self.speeds[rows], self.peaks[rows], self.rates[rows])

    def cut(self, times: Array) -> "Running":
        """The same with further edges."""
        edges = np.union1d(self.edges, np.clip(times, *self.edges[[0, -1]]))
        rows = np.searchsorted(self.edges, edges[:-1], "right") - 1
        return self.rows(edges, rows)

    def mean(self, start: float, end: float) -> "Running":
        """One stretch, which does as much damage as this does between two times."""
        first, last = np.searchsorted(self.edges, start, "right") - 1, np.searchsorted(self.edges, end)
        rows, shares = slice(first, last), np.diff(np.clip(self.edges[first : last + 1], start, end)) / (end - start)
        speeds, rates = (np.tensordot(shares[None], each[rows], 1) for each in (self.speeds, self.rates))
        return Running(np.array([start, end]), speeds, self.peaks[rows].max(keepdims=True), rates)

    def part(self, start: float, end: float, most: int) -> "Running":
        """What lies between two times, in at most so many stretches."""
        inner = self.edges[np.searchsorted(self.edges, start, "right") : np.searchsorted(self.edges, end)]
        edges = [start, *inner, end] if len(inner) < most else np.linspace(start, end, most + 1)
        return joined([self.mean(*pair) for pair in itertools.pairwise(edges)])

    def repeated(self, start: float, end: float, most: int) -> "Running":
        """What lies between two times if this is a cycle from time 0 on. Cycles past `most` stretches are averaged."""
        period, parts = self.edges[-1], []
        first = math.floor(start / period)
        for cycle in range(first, first + max(most // len(self.speeds), 2)):
            shifted = self.rows(self.edges + cycle * period, slice(None))
            if (stop := min(end, shifted.edges[-1])) > start:
                parts.append(shifted.part(max(start, shifted.edges[0]), stop, most))
                start = stop
        return joined([*parts, self.mean(0, period).over(start, end)] if end > start else parts)

    def over(self, start: float, end: float) -> "Running":
        """Its last stretch, at other times."""
        return self.rows(np.array([start, end]), slice(-1, None))

    def then(self, later: "Running") -> "Running":
        """Both, in a bounded number of stretches: the neighbours whose order matters least are averaged."""
        both = joined([self, later])
        while len(both.speeds) > 1:
            rates, durations = both.rates.reshape(len(both.speeds), -1), both.durations
            unlike = np.max(np.abs(np.diff(rates, axis=0)) / (rates[1:] + rates[:-1] + np.finfo(float).tiny), axis=1)
            costs = (unlike > _ALIKE) * unlike / (1 / durations[1:] + 1 / durations[:-1])
            at = int(np.argmin(costs))
            if costs[at] and len(durations) <= _MOST_STRETCHES:
                break
            before, after = (
                both.rows(both.edges[: at + 1], slice(at)),
                both.rows(both.edges[at + 2 :], slice(at + 2, None)),
            )
            both = joined([before, both.mean(both.edges[at], both.edges[at + 2]), after])
        return both


def joined(parts: Sequence[Running]) -> Running:
    """Parts that follow each other."""
    edges = np.concatenate([parts[0].edges[:1], *(part.edges[1:] for part in parts)])
    return Running(
        edges, *(np.concatenate([getattr(part, key) for part in parts]) for key in ("speeds", "peaks", "rates"))
    )
