"""The answer of every RUL model: a distribution of the remaining time, which may reach beyond the horizon."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.shown import Shown
from geartwin.simulation.spec.quantities import FRACTION, GAP, LENGTH, TIME, Quantity
from geartwin.simulation.spec.units import HOUR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BAND = (0.05, 0.5, 0.95)
"""The quantiles that are reported and drawn."""
_BAND_KEYS = tuple(f"p{round(100 * share):02}" for share in BAND)

Status = Literal[
    "degrading", "prior_only", "no_degradation", "too_few_readings", "past_threshold", "unexplained_signal", "unusable"
]
MEANINGS: dict[Status, str] = {
    "degrading": "Degradation is seen.",
    "prior_only": "The readings say too little yet, so the estimate rests on the prior.",
    "no_degradation": "No degradation is seen.",
    "too_few_readings": "There are too few readings, and no fleet to fall back on.",
    "past_threshold": "The threshold has already been passed.",
    "unexplained_signal": "The signal has changed in a way that the model cannot explain.",
    "unusable": "The recordings cannot be used.",
}


@dataclass(frozen=True, eq=False)
class Distribution:
    """The chance of having failed by each of `times` from now, joined by straight lines.

    The last time is the horizon. What its probability lacks of 1 fails later, or never.
    """

    times: Array = field(repr=False)
    probabilities: Array = field(repr=False)

    @classmethod
    def certain(cls, time: float) -> "Distribution":
        """Failure at exactly this time."""
        return cls(np.array([time, time]), np.array([0.0, 1.0]))

    @classmethod
    def from_cdf(cls, cdf: Callable[[Array], Array], horizon: float) -> "Distribution":
        """Tabulates a function of positive times, most densely where it rises."""
        times = horizon * np.geomspace(1e-7, 1, 96)
        probabilities = np.maximum.accumulate(cdf(times))
        for count in (32, 160):
            levels = probabilities[-1] * np.sin(np.linspace(0.005, np.pi / 2 - 0.005, count)) ** 2
            extra = np.interp(levels, probabilities, times)
            times, order = np.unique(np.concatenate([times, extra]), return_index=True)
            probabilities = np.maximum.accumulate(np.concatenate([probabilities, cdf(extra)])[order])
        return cls(np.append(0, times), np.clip(np.append(probabilities[0], probabilities), 0, 1))

    @classmethod
    def from_samples(cls, samples: Array, horizon: float, weights: Array | None = None) -> "Distribution":
        """From remaining times, such as particles'. One beyond the horizon may be infinite."""
        order = np.argsort(samples)
        times = np.maximum(np.asarray(samples, float)[order], 0)
        shares = np.ones(len(times)) if weights is None else np.asarray(weights, float)[order]
        inside = (times <= horizon) & (shares > 0)
        total = 1 - shares[times > horizon].sum() / shares.sum()
        times, shares = times[inside], shares[inside] / shares.sum()
        if not len(times):
            return cls(np.array([0, horizon]), np.zeros(2))
        middles = np.minimum(np.cumsum(shares) - shares / 2, total)
        return cls(np.r_[times[0], times, times[-1], horizon], np.r_[0, middles, total, total])

    @property
    def horizon(self) -> float:
        return float(self.times[-1])

    @property
    def outlook(self) -> float:
        """How far ahead a forecast is worth drawing."""
        median, late = (self.quantile(share) for share in (0.5, 0.98))
        return self.horizon if median is None else min(1.15 * (late or self.horizon), 3 * median)

    def after(self, elapsed: float) -> "Distribution":
        """What remains once this much more has been survived."""
        passed, later = self.cdf(elapsed), self.times > elapsed
        if passed > 1 - 1e-9 or not later.any():
            return self.certain(0.0)
        chances = (self.probabilities[later] - passed) / (1 - passed)
        return Distribution(np.append(0, self.times[later] - elapsed), np.append(0, chances))

    def cdf(self, time: float) -> float:
        """The chance of failing within a time; beyond the horizon, the least that it can be."""
        return float(np.interp(time, self.times, self.probabilities, left=0))

    def quantile(self, probability: float) -> float | None:
        """The time within which it fails with this probability, or None beyond the horizon."""
        if probability > self.probabilities[-1]:
            return None
        after = max(int(np.searchsorted(self.probabilities, probability)), 1)
        return float(
            np.interp(probability, self.probabilities[after - 1 : after + 1], self.times[after - 1 : after + 1])
        )


@dataclass(frozen=True, eq=False)
class Trend:
    """A quantity's history and forecast against age, in the unit that its name gives.

    `forecast` and `band` (the uncertainty of `values`, if they are estimates) have one row for each of `BAND`.
    """

    name: str
    ages: Array = field(repr=False)
    values: Array = field(repr=False)
    threshold: float | None = None
    forecast_ages: Array | None = field(default=None, repr=False)
    forecast: Array | None = field(default=None, repr=False)
    band: Array | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Damage:
    """One kind of damage now. `sizes` (one for each of `BAND`) and `limit` are in m, or for pitting a share of the
    flank.

    `first` is the chance that it is this which ends the life, within the horizon.
    """

    kind: str
    gear: str
    sizes: tuple[float, ...]
    limit: float
    first: float

    def to_json(self) -> dict[str, Any]:
        size = dict(zip(_BAND_KEYS, self.sizes, strict=True))
        return {"kind": self.kind, "gear": self.gear, "size": size, "limit": self.limit, "ends_life": self.first}

    def brief(self) -> str:
        """What and where it is, and its median size."""
        return f"{self.kind.replace('_', ' ')} on {self.gear}, {self.text(self.sizes[1])}"

    def __str__(self) -> str:
        low, _, high, limit = map(self.text, (*self.sizes, self.limit))
        return f"{self.brief()} (90 % interval: {low} to {high}; limit: {limit})"

    def text(self, size: float) -> str:
        """A size of this kind of damage, for people to read."""
        return {"wear": GAP, "pitting": FRACTION}.get(self.kind, LENGTH).show(float(f"{size:.3g}"))


@dataclass(frozen=True, eq=False, repr=False)
class Rul(Shown):
    """The remaining useful life at `age`. `remaining` is None where the status allows no estimate.

    Times are in s if `in_seconds`, else in the unit of the table that they came from. A time beyond the horizon, or of
    an answer without an estimate, is None. `details` are further plain values for the JSON form. Only a model with
    physics in it knows the `damage`.
    """

    status: Status
    age: float
    remaining: Distribution | None = None
    model: str = ""
    notes: tuple[str, ...] = ()
    trends: tuple[Trend, ...] = ()
    unit_id: str | None = None
    in_seconds: bool = True
    details: dict[str, Any] = field(default_factory=dict)
    damage: tuple[Damage, ...] = ()

    def quantile(self, probability: float) -> float | None:
        """The time within which it fails with this probability."""
        _check_share("probability", probability)
        return self.remaining.quantile(probability) if self.remaining else None

    @property
    def median(self) -> float | None:
        return self.quantile(0.5)

    def interval(self, level: float = 0.9) -> tuple[float | None, float | None]:
        """The central interval that holds the RUL with this probability."""
        _check_share("level", level)
        return self.quantile((1 - level) / 2), self.quantile((1 + level) / 2)

    def survival(self, duration: float | str) -> float | None:
        """The chance of lasting this much longer, such as "200 h". None if that is not known."""
        time = (TIME if self.in_seconds else Quantity("", "", zero=True)).parse(duration, "The duration")
        if not self.remaining:
            return None
        chance = 1 - self.remaining.cdf(time)
        return None if time > self.remaining.horizon and chance > 1e-6 else chance

    def latest_stop(self, risk: float) -> float | None:
        """How much longer it may run with at most this chance of failing; no longer than the horizon."""
        time = self.quantile(risk)
        return self.remaining.horizon if self.remaining and time is None else time

    @property
    def age_h(self) -> float | None:
        return self._hours(self.age)

    @property
    def median_h(self) -> float | None:
        return self._hours(self.median)

    def interval_h(self, level: float = 0.9) -> tuple[float | None, float | None]:
        low, high = self.interval(level)
        return self._hours(low), self._hours(high)

    def latest_stop_h(self, risk: float) -> float | None:
        return self._hours(self.latest_stop(risk))

    def shown(self, time: float | None) -> float | None:
        """A time as it is reported: in hours, or in a table's own unit."""
        return self._hours(time) if self.in_seconds else time

    def to_json(self) -> dict[str, Any]:
        """Plain values. The keys of times end in `_h` unless they are in a table's own unit."""
        end = "_h" if self.in_seconds else ""
        return {
            "status": self.status,
            "unit_id": self.unit_id,
            "model": self.model,
            f"age{end}": self.shown(self.age),
            f"rul{end}": {key: self.shown(self.quantile(share)) for key, share in zip(_BAND_KEYS, BAND, strict=True)},
            f"horizon{end}": self.shown(self.remaining.horizon) if self.remaining else None,
            "notes": list(self.notes),
            **({"damage": [each.to_json() for each in self.damage]} if self.damage else {}),
            **self.details,
        }

    def summary(self) -> str:
        """The answer in a sentence or two."""
        if not self.remaining or self.status == "past_threshold":
            return f"{MEANINGS[self.status]} {'The RUL is 0.' if self.remaining else 'No RUL is given.'}"
        beyond = f"over {self.text(self.remaining.horizon)}"
        low, median, high = (beyond if time is None else self.text(time) for time in map(self.quantile, BAND))
        interval = beyond if low == beyond else f"{low} to {high}"
        return f"{MEANINGS[self.status]} RUL at age {self.text(self.age)}: {median} (90 % interval: {interval})."

    def text(self, time: float) -> str:
        """A time for people to read."""
        value = self.shown(time) or 0.0
        return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}") + (" h" if self.in_seconds else "")

    def plot(self) -> "Figure":
        """Each trend with its forecast, above the chance of failure against age."""
        from geartwin.plots.rul import plot_rul

        return plot_rul(self)

    def __repr__(self) -> str:
        return f"Rul({self.summary()})"

    def _hours(self, time: float | None) -> float | None:
        if not self.in_seconds:
            raise InputError("This RUL is in a table's own time unit. Use age, median, interval and latest_stop.")
        return None if time is None else time / HOUR


def _check_share(name: str, value: float) -> None:
    if not 0 < value < 1:
        raise InputError(f"The {name} is {value}. Give a number between 0 and 1, such as 0.9.")
