"""A repeating duty cycle as a clock: which block runs when, and how long things take under it."""

from typing import NamedTuple

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel

_CONDITIONS = 8  # the most that are simulated
_SPEED_WEIGHT = 2.0  # resonances make loads depend on speed more sharply than on torque


class Ahead(NamedTuple):
    """One whole duty cycle from some age on: the blocks in their order, and the time in each."""

    blocks: Array
    spans: Array

    @classmethod
    def at(cls, durations: Array, age: float) -> "Ahead":
        ends = durations.cumsum()
        phase = age % ends[-1]
        now = min(int(ends.searchsorted(phase + 1e-14 * age, "right")), len(ends) - 1)
        blocks = (now + np.arange(len(ends) + 1)) % len(ends)
        spans = durations[blocks]
        spans[0] = min(ends[now] - phase, durations[now])
        spans[-1] -= spans[0]
        return cls(blocks, spans)

    def seconds(self, time: float) -> Array:
        """How much of the coming `time` is spent in each block."""
        ends = self.spans.cumsum()
        cycles, rest = divmod(time, ends[-1])
        return np.bincount(self.blocks, cycles * self.spans + np.clip(rest - ends + self.spans, 0.0, self.spans))

    def time_to(self, rates: Array, amounts: Array) -> float:
        """When the first column of `rates` (blocks × columns, per second) adds up to its amount, if ever."""
        return _time_to(
            self.blocks, self.spans, np.ascontiguousarray(rates, float), np.ascontiguousarray(amounts, float)
        )

    def time_until(self, chosen: Array) -> float:
        """When the first of the chosen blocks starts to run."""
        return float((self.spans.cumsum() - self.spans)[chosen[self.blocks]].min(initial=np.inf))


@kernel
def _time_to(blocks: Array, spans: Array, rates: Array, amounts: Array) -> float:
    soonest = np.inf
    for column in range(len(amounts)):
        in_a_cycle = period = 0.0
        for place in range(len(spans)):
            in_a_cycle, period = in_a_cycle + spans[place] * rates[blocks[place], column], period + spans[place]
        if in_a_cycle > 1e-100 * amounts[column]:
            cycles = np.ceil(amounts[column] / in_a_cycle) - 1
            rest, time, reached = max(amounts[column] - cycles * in_a_cycle, 1e-300), cycles * period, np.inf
            for place in range(len(spans)):
                rate = rates[blocks[place], column]
                if rest > 0 and rate * spans[place] > 0:
                    reached, rest = time + min(rest / rate, spans[place]), rest - rate * spans[place]
                time += spans[place]
            soonest = min(soonest, reached)
    return soonest


def representatives(speeds: Array, torques: Array) -> Array:
    """For each block, the block whose tooth loads stand for its own.

    That is itself, or one like it, unless the duty has many different conditions. Then a few are picked, from the
    heaviest on and as far apart as can be.
    """
    points = np.array([_SPEED_WEIGHT * np.log(speeds), torques / max(torques.max(), 1e-30)]).T
    nearest, distances = np.zeros(len(points), int), np.full(len(points), np.inf)
    pick = int(torques.argmax())
    for _ in range(_CONDITIONS):
        new = np.abs(points - points[pick]).sum(1)
        nearest[new < distances] = pick
        distances = np.minimum(new, distances)
        pick = int((distances * (0.1 + points[:, 1])).argmax())
    return nearest
