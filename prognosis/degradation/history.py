"""Readings of one unit's health index against time, and whether they show a rise."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from scipy.special import stdtrit

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError

_FALSE_TREND = 0.01  # how often noise alone may pass for a rise
_SHORTEST_TAIL = 5


@dataclass(frozen=True, eq=False)
class History:
    """Values at distinct, rising times since the unit was new. Make one with `History.of`."""

    times: Array = field(repr=False)
    values: Array = field(repr=False)
    unit_id: str | None = None

    @classmethod
    def of(cls, times: Any, values: Any, unit_id: str | None = None) -> Self:
        """From readings in any order. Readings at one time are averaged."""
        times, values = np.asarray(times, float), np.asarray(values, float)
        if times.ndim != 1 or times.shape != values.shape or not len(times):
            raise InputError(f"A history needs one value for each time, not {values.size} for {times.size}.")
        if not (np.isfinite(times).all() and np.isfinite(values).all()):
            raise InputError("A history has a time or value that is not a finite number. Leave that reading out.")
        if times.min() < 0:
            raise InputError(f"A history has the time {times.min():g}. Count time from 0, when the unit was new.")
        distinct, place, counts = np.unique(times, return_inverse=True, return_counts=True)
        return cls(distinct, np.bincount(place, values) / counts, unit_id)

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, key: slice | Array) -> Self:
        return type(self)(self.times[key], self.values[key], self.unit_id)

    def until(self, time: float) -> Self:
        """What was known at a time."""
        return self[self.times <= time]

    def until_failure(self, threshold: float) -> Self:
        """Up to the first reading at or past the threshold."""
        return self[: np.append(self.values >= threshold, True).argmax() + 1]

    def crossing(self, threshold: float) -> float | None:
        """When it first reached the threshold, between readings; None for a censored unit."""
        last = self.until_failure(threshold)[-2:]
        return float(np.interp(threshold, last.values, last.times)) if last.values[-1] >= threshold else None

    def rises(self) -> bool:
        """Whether it rises beyond its own scatter: as a whole, or over its last half, quarter and so on."""
        tails = [len(self)]
        while tails[-1] // 2 >= _SHORTEST_TAIL:
            tails.append(tails[-1] // 2)
        risk = _FALSE_TREND / len(tails)
        return len(self) > 2 and any(slope_bound(self.times[-n:], self.values[-n:], risk) > 0 for n in tails)


def slope_bound(x: Array, y: Array, probability: float) -> float:
    """What the slope of a straight line through three or more points lies below with this probability (Student's t)."""
    x, y = x - x.mean(), y - y[0]
    slope = x @ y / (x @ x)
    error = np.sqrt(np.var(y - slope * x, ddof=2) / (x @ x))
    return float(slope + stdtrit(len(x) - 2, probability) * error)
