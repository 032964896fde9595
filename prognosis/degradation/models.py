"""RUL from the history of a health index: with a model learnt from a fleet, or from the history alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from geartwin.prognosis.degradation.bend import Bend, Bent, fit_bend
from geartwin.prognosis.degradation.fitting import fit_process, plausible_processes
from geartwin.prognosis.degradation.forecast import Belief, first_passage, forecast, likely_thresholds
from geartwin.prognosis.degradation.history import History, slope_bound
from geartwin.prognosis.degradation.law import Law, straightest
from geartwin.prognosis.degradation.paris import Paris
from geartwin.prognosis.degradation.process import Process
from geartwin.prognosis.degradation.wiener import Wiener
from geartwin.prognosis.rul import Distribution, Rul, Status, Trend
from geartwin.simulation.errors import InputError, suggest

LAWS: dict[str, type[Law]] = {law.name: law for law in (Wiener, Paris)}

_HORIZON = 100  # times the longest history seen
_STRANGER = 0.02  # the chance that a unit's drift has nothing to do with its fleet's
_UNLIKE = "Its rate is unlike the fleet's, so its own readings set the rate."


def law_named(name: str, shape: float | None = None) -> type[Law]:
    """Refuses an unknown law, and a `shape` that it cannot have."""
    if name not in LAWS:
        raise InputError(f'"{name}" is not a model for a table. {suggest(name, LAWS)}')
    kind = LAWS[name]
    if shape is not None and not kind.shapes[0] <= shape <= kind.shapes[-1]:
        raise InputError(
            f"The shape is {shape:g}. Give the {name} model's {kind.shape_name}, from {kind.shapes[0]:g} to "
            f"{kind.shapes[-1]:g}, or leave it to be fitted."
        )
    return kind


@dataclass(frozen=True)
class FleetModel:
    """A law and the process that a fleet follows under it.

    `span` is the fleet's longest history and `least` its lowest reading. `bend` is its departure from the law.
    """

    name: str
    shape: float
    process: Process
    threshold: float
    span: float
    least: float
    bend: Bend | None = None
    threshold_scatter: float = 0.0
    """Of the log of the value at which units fail, if that is not the same for all."""

    @classmethod
    def fit(cls, fleet: Sequence[History], threshold: float, model: str = "wiener", shape: float | None = None) -> Self:
        """From units that failed and units that did not. A `shape` (power or exponent) gives that very law, unbent."""
        kind = law_named(model, shape)
        units = [unit.until_failure(threshold) for unit in fleet]
        units = [kept for unit in units if len(kept := unit[unit.values > kind.lowest]) > 1]
        if not any(np.ptp(unit.values) for unit in units) or threshold <= kind.lowest:
            raise InputError(
                f"No unit of the fleet has two different readings between {kind.lowest:g} and the threshold "
                f"{threshold:g}, as the {model} model needs. Check the threshold, and that the index rises towards it."
            )
        law = straightest(kind, units) if shape is None else kind(shape)
        bend = fit_bend(law, units) if shape is None else None
        process = fit_process([_bent(law, bend).path(unit) for unit in units])
        span, least = max(unit.times[-1] for unit in units), min(unit.values.min() for unit in units)
        return cls(model, law.shape, process, float(threshold), float(span), float(least), bend)

    def rul(self, history: History, with_forecast: bool = True) -> Rul:
        """At a history's last reading, in its own time unit. The index's forecast is only for drawing."""
        kind, process = law_named(self.name), self.process
        law = _bent(kind(self.shape), self.bend)
        answer = _answer(history, self.threshold, self.name, "no_degradation")
        answer = replace(answer, details={"parameters": {kind.shape_name: self.shape, **vars(process)}})
        if answer.remaining or (history.values[-1] <= kind.lowest and len(history) > 2):
            return answer
        if history.values[-1] > kind.lowest:
            path = law.path(history[history.values > kind.lowest])
        else:
            path = law.path(History(history.times[-1:], np.array([self.least])))
        status: Status = "degrading" if history.rises() else "prior_only"
        if len(path.clock) <= 2:
            status, beliefs = "prior_only", [Belief(1.0, law, process.prior(path))]
        else:
            likely, most = (slope_bound(path.clock, path.levels, probability) for probability in (0.5, 0.95))
            if status == "prior_only" and (likely <= 0 or most < process.drift / 2):
                return answer
            options = process, replace(process, drift_sd=2 * math.hypot(process.drift, process.drift_sd))
            weights = softmax(np.log([1 - _STRANGER, _STRANGER]) + [each.log_likelihood(path) for each in options])
            beliefs = [Belief(weight, law, each.update(path)) for weight, each in zip(weights, options, strict=True)]
            if weights[1] > 0.5:
                answer = replace(answer, notes=(*answer.notes, _UNLIKE))
        thresholds = likely_thresholds(self.threshold, self.threshold_scatter, history.values[-1])
        remaining = first_passage(beliefs, answer.age, thresholds, _HORIZON * max(self.span, answer.age))
        trend = forecast(beliefs, history, self.threshold, remaining.outlook) if with_forecast else answer.trends[0]
        return replace(answer, status=status, remaining=remaining, trends=(trend,))


def rul_without_fleet(history: History, threshold: float, model: str | None = None, shape: float | None = None) -> Rul:
    """Averages over laws, shapes, noise and diffusion, each by how well it explains the one history."""
    kinds = list(LAWS.values()) if model is None else [law_named(model, shape)]
    answer = _answer(history, threshold, model or "", "no_degradation")
    if answer.remaining:
        return answer
    if not history.rises():
        may_rise = len(history) < 6 and history.values[-1] - history.values[0] > 0.1 * (threshold - history.values[0])
        return replace(answer, status="too_few_readings") if may_rise or len(history) <= 2 else answer
    if model is not None:
        history = history[history.values > kinds[0].lowest] if history.values[-1] > kinds[0].lowest else history[:0]
    if len(history) <= 2:
        raise InputError(f"The {model} model needs readings above {kinds[0].lowest:g}. Leave the model open.")
    options = []
    for kind in (kind for kind in kinds if history.values.min() > kind.lowest):
        shapes = [*kind.shapes, straightest(kind, [history]).shape] if shape is None else [shape]
        for law in map(kind, shapes):
            prior = 0.0 if law.shape == kind.usual == 1 else -math.log(len(shapes))  # a straight line is likeliest
            options += [(prior + weight, law, process) for weight, process in plausible_processes(law.path(history))]
    weights = softmax([option[0] for option in options])
    beliefs = [
        Belief(weight, law, process.update(law.path(history)))
        for weight, (_, law, process) in zip(weights, options, strict=True)
        if weight > 1e-3 * weights.max()
    ]
    remaining = first_passage(beliefs, answer.age, np.array([threshold], float), _HORIZON * np.ptp(history.times))
    trend = forecast(beliefs, history, threshold, remaining.outlook)
    leading = max(LAWS, key=lambda name: sum(belief.weight for belief in beliefs if belief.law.name == name))
    notes = (*answer.notes, "There is no fleet, so the estimate assumes that the curve seen so far goes on.")
    return replace(answer, status="degrading", remaining=remaining, trends=(trend,), model=leading, notes=notes)


def _bent(law: Law, bend: Bend | None) -> Law:
    return Bent(law.shape, law, bend) if bend else law


def _answer(history: History, threshold: float, model: str, status: Status) -> Rul:
    """An answer without an estimate, unless the last reading is past the threshold."""
    if not math.isfinite(threshold):
        raise InputError(f"The threshold is {threshold}. Give the value at which the unit counts as failed.")
    trend = Trend("value", history.times, history.values, threshold)
    answer = Rul(status, float(history.times[-1]), None, model, (), (trend,), history.unit_id, in_seconds=False)
    if history.values[-1] >= threshold:
        return replace(answer, status="past_threshold", remaining=Distribution.certain(0.0))
    if history.values.max() >= threshold:
        return replace(answer, notes=("An earlier reading was past the threshold; the last one is below it again.",))
    return answer
