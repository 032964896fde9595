"""What a planner should do about a unit, in words."""

import math
from dataclasses import dataclass
from typing import Literal

from geartwin.diagnosis.result import HEALTHY, UNKNOWN, Diagnosis
from geartwin.prognosis.rul import MEANINGS, Damage, Rul
from geartwin.report.examination import Examination
from geartwin.rul_output import chance_text, time_text
from geartwin.simulation.spec.units import HOUR

Action = Literal["stop", "inspect", "measure", "plan", "watch", "run", "none"]
ACTIONS: dict[Action, str] = {
    "stop": "Stop now",
    "inspect": "Inspect soon",
    "measure": "Measure again",
    "plan": "Plan a stop",
    "watch": "Watch",
    "run": "Keep running",
    "none": "No verdict",
}
_UNDATED = ("stop", "inspect", "measure")
"""These cannot wait for a date, so they come first in a fleet."""


@dataclass(frozen=True)
class Verdict:
    """The `action`, the `headline` and the `reasons` behind it. `stop_within` is in s, at the accepted risk."""

    action: Action
    headline: str
    reasons: tuple[str, ...] = ()
    stop_within: float | None = None

    @property
    def label(self) -> str:
        return ACTIONS[self.action]

    @property
    def urgency(self) -> tuple[int, float, int]:
        """Sorts the unit at most risk first."""
        rank = list(ACTIONS).index(self.action)
        return min(rank, len(_UNDATED)), math.inf if self.stop_within is None else self.stop_within, rank


def verdict_on(unit: Examination, risk: float) -> Verdict:
    """The first rule that holds. An RUL never reassures about a fault that it does not model."""
    rul, diagnosis, last = unit.rul, unit.diagnosis, unit.measurements[-1]
    fault = diagnosis if diagnosis and diagnosis.state != HEALTHY else None
    worst, stop = worst_damage(rul), rul.latest_stop(risk) if rul else None
    growing = named(worst.kind, worst.gear) if worst else "Degradation"
    within = f"{time_text(rul, risk)}" if rul else ""
    seen = seen_in(unit)
    if rul and rul.status == "past_threshold":
        return Verdict("stop", f"{growing} has passed its limit", (MEANINGS[rul.status], *seen), stop)
    if fault and unit.alarm and not is_forecast(fault, rul):
        uncovered = (
            "The remaining life does not cover this fault."
            if stop is not None
            else "No remaining life is known for it."
        )
        return Verdict("inspect", fault_text(fault), (*seen, uncovered), stop)
    if rul and rul.status == "unexplained_signal":
        why = "It may be a bearing or another part that the twin does not age, so no remaining life is given."
        return Verdict("inspect", "The signal has changed in a way that no gear explains", (why, *seen))
    if not unit.usable:
        return Verdict("measure", "No recording could be used", (str(last.problem),))
    if rul and stop is not None and (rul.status == "degrading" or (fault and unit.alarm)):
        subject = fault_text(fault) if fault and rul.status != "degrading" else growing
        if rul.quantile(risk) is None:
            return Verdict("watch", f"{subject}, growing slowly", (f"It should last {within}.", *seen), stop)
        if rul.remaining and (passed := rul.remaining.cdf(0.0)) >= risk:
            why = f"The chance that it has passed the limit is {chance_text(passed)}. An inspection would settle it."
            return Verdict("inspect", f"{subject} may be at its limit", (why, *seen), stop)
        why = f"Running on for longer has more than a {100 * risk:g} % chance of passing the limit."
        return Verdict("plan", f"{subject}: stop within {within}", (why, *seen), stop)
    if fault:
        why = "One recording can mislead: an alarm needs the finding to persist. Measure again soon."
        return Verdict("watch", f"{fault_text(fault)}, not yet confirmed", (*seen, why), stop)
    if last.problem:
        return Verdict("measure", "The latest recording could not be used", (last.problem, *seen), stop)
    if diagnosis or (rul and rul.status == "no_degradation"):
        return Verdict("run", "No fault is found", (*([MEANINGS[rul.status]] if rul else []), *seen), stop)
    why = (
        MEANINGS[rul.status]
        if rul
        else unit.no_rul or "The twin is not trained, so this page shows only what was measured."
    )
    return Verdict("none", "The state is not known", (why,), stop)


def worst_damage(rul: Rul | None) -> Damage | None:
    """That which is likeliest to end the life."""
    return max(rul.damage if rul else (), key=lambda each: (each.first, each.sizes[1] / each.limit), default=None)


def is_forecast(fault: Diagnosis, rul: Rul | None) -> bool:
    """Whether the RUL follows this kind of fault on this gear."""
    return any((each.kind, each.gear) == (fault.kind, fault.gear) for each in (rul.damage if rul else ()))


def named(kind: str, gear: str | None) -> str:
    """Such as "Missing tooth on wheel"."""
    return ("Damage" if kind == UNKNOWN else kind.replace("_", " ").capitalize()) + (f" on {gear}" if gear else "")


def fault_text(diagnosis: Diagnosis) -> str:
    """What a diagnosis found, as a phrase."""
    if diagnosis.state == HEALTHY:
        return "Healthy"
    return "Abnormal, of no known kind" if diagnosis.verdict == UNKNOWN else named(diagnosis.kind, diagnosis.gear)


def confidence_text(diagnosis: Diagnosis) -> str:
    """How sure it is, as far as the method says."""
    chance = diagnosis.probabilities.get(diagnosis.verdict, diagnosis.probabilities.get(diagnosis.case or ""))
    return "" if chance is None else f"probability {chance_text(chance)}"


def seen_in(unit: Examination) -> tuple[str, ...]:
    """What the diagnosis says of the latest recordings."""
    if not (diagnosis := unit.diagnosis):
        return ()
    if diagnosis.state == HEALTHY:
        return ("Taken alone, the latest recording is within what the healthy machine shows.",)
    run = unit.abnormal
    since = "" if run[-1].age is None else f", since {hours(run[-1].age)}"
    return (
        "The latest recording is abnormal."
        if len(run) == 1
        else f"The last {len(run)} recordings are abnormal{since}.",
    )


def hours(age: float | None) -> str | None:
    """An age in s, for people to read."""
    return None if age is None else f"{age / HOUR:,.6g} h"
