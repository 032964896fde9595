"""What a planner should do about a unit."""

import math
from dataclasses import dataclass
from typing import Literal

from geartwin.diagnosis.result import HEALTHY, Diagnosis
from geartwin.diagnosis.series import NEEDED, WINDOW
from geartwin.prognosis.rul import MEANINGS, Rul
from geartwin.report.examination import Examination
from geartwin.report.words import fault_text, followed, hours, named
from geartwin.summaries.rul import chance_text, time_text, worst_damage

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
_UNDATED = 3
"""The first so many cannot wait for a date, so they come first in a fleet."""


@dataclass(frozen=True)
class Verdict:
    """The `action`, the `headline` and the `reasons` behind it.

    `stop_within` is in s, at the accepted risk. It is None if there is no RUL, or none that holds for what was found.
    """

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
        return min(rank, _UNDATED), math.inf if self.stop_within is None else self.stop_within, rank


def verdict_on(unit: Examination, risk: float) -> Verdict:
    """The first rule that holds. An RUL never reassures about a fault that it does not follow."""
    rul, last, seen = unit.rul, unit.measurements[-1], _seen_in(unit)
    fault = unit.finding if unit.finding and unit.finding.state != HEALTHY else None
    stop = rul.latest_stop(risk) if rul else None
    if not unit.usable:
        return Verdict("measure", "No recording could be used", (str(last.problem),))
    if rul and rul.status == "past_threshold":
        doubt = " probably" if (worst := worst_damage(rul)) and worst.sizes[0] < worst.limit else ""
        return Verdict("stop", f"{_growing(rul)} has{doubt} passed its limit", seen or ("No life is left.",), stop)
    unexplained = rul and rul.status == "unexplained_signal"
    if fault and unit.alarm and not _is_followed(fault, unit) and (fault.gear or not unexplained):
        return Verdict("inspect", fault_text(fault), (*seen, _not_followed(rul, risk)))
    if unexplained:
        why = "It may be a bearing or another part that the twin does not age, so no remaining life is given."
        return Verdict("inspect", "The signal has changed in a way that no gear explains", (why, *seen))
    if rul and rul.remaining and rul.status == "degrading":
        return _dated(_growing(rul), rul, risk, seen)
    if rul and rul.remaining and fault and unit.alarm:
        why = "The forecast has not yet seen it grow, so it cannot date a stop."
        return Verdict("inspect", fault_text(fault), (*seen, why))
    if fault:
        why = f"One recording can mislead, so an alarm needs {NEEDED} abnormal ones among {WINDOW} in a row."
        return Verdict("measure", f"{fault_text(fault)}, not yet confirmed", (*seen, why))
    if last.problem:
        return Verdict("measure", "The latest recording could not be used", (last.problem, *seen), stop)
    if rul and stop == 0:
        why = "The recordings say too little to rule that out. More of them, or an inspection, would."
        return Verdict("measure", "At the assumed rate of growth it may be at its limit", (why, *seen), stop)
    if hidden := rul and rul.details.get("hidden"):
        why = "It would stay under the noise until late in its growth. Inspect at the next stop, or record for longer."
        return Verdict("watch", f"No fault is seen, but {' or '.join(hidden)} would not show", (why, *seen), stop)
    if unit.diagnosis:
        return Verdict("run", "No fault is found", (*seen, *([MEANINGS[rul.status]] if rul else [])), stop)
    if rul and rul.status == "no_degradation":
        why = f"Only {followed(rul) or 'the health index'} is followed. No other fault is looked for."
        return Verdict("run", "No degradation is seen", (why,), stop)
    untrained = "The twin is not trained, so this page shows only what was measured. Run geartwin train."
    return Verdict("none", "The state is not known", (MEANINGS[rul.status] if rul else unit.no_rul or untrained,), stop)


def _is_followed(fault: Diagnosis, unit: Examination) -> bool:
    """Whether the RUL follows this fault. Wear or pitting on either gear of a mesh moves the same lines."""
    damages = unit.rul.damage if unit.rul else ()
    mates = [each.name for each in unit.gearbox.stage_of(fault.gear).gears] if fault.gear else []
    gears = mates if fault.kind in ("wear", "pitting") else [fault.gear]
    return any(each.kind == fault.kind and each.gear in gears for each in damages)


def _growing(rul: Rul) -> str:
    return named(worst.kind, worst.gear) if (worst := worst_damage(rul)) else "Degradation"


def _dated(subject: str, rul: Rul, risk: float, seen: tuple[str, ...]) -> Verdict:
    assert rul.remaining
    stop, within = rul.latest_stop(risk), time_text(rul, risk)
    if (passed := rul.remaining.cdf(0.0)) >= risk:
        why = f"The chance that it has passed the limit is {chance_text(passed)}. An inspection would settle it."
        return Verdict("inspect", f"{subject} may be at its limit", (why, *seen), stop)
    if rul.quantile(risk) is None:
        return Verdict("watch", f"{subject}, growing slowly", (f"It should last {within}.", *seen), stop)
    why = f"After that, the chance that it has passed its limit is over {100 * risk:g} %."
    return Verdict("plan", f"{subject}: stop within {within}", (why, *seen), stop)


def _not_followed(rul: Rul | None, risk: float) -> str:
    if not (rul and rul.remaining):
        return "No remaining life is known for it."
    alone = f"By {followed(rul) or 'its health index'} alone, it would have to stop within {time_text(rul, risk)}."
    cover = f"The forecast {'does' if rul.damage else 'may'} not cover this fault."
    return f"{cover} {alone}" if rul.status == "degrading" else cover


def _seen_in(unit: Examination) -> tuple[str, ...]:
    if alarm := unit.alarm:
        return (f"An alarm has stood since {hours(alarm.raised.age) or alarm.raised.name}.",)
    if not unit.diagnosis:
        return ()
    if unit.diagnosis.state == HEALTHY:
        return ("Taken alone, the latest recording is like those of the healthy machine.",)
    return ("The latest recording is abnormal.",)
