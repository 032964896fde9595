"""How far to trust a verdict: what it rests on, and each reason for caution."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from geartwin.diagnosis.result import HEALTHY
from geartwin.report.examination import Examination
from geartwin.report.verdict import fault_text, is_forecast, named

if TYPE_CHECKING:
    from geartwin.twin import Twin

_MOST_NAMED = 6
_FAIR_FIT_DB = 6.0  # a factor of two in amplitude


class Check(NamedTuple):
    """`sound` is False where it is a reason for caution."""

    topic: str
    sound: bool
    text: str


def twin_checks(twin: "Twin") -> Iterator[Check]:
    """Those that hold for every unit."""
    if not (found := twin.calibration):
        yield Check("Twin", False, "It is not calibrated: it follows the drawing, not this machine.")
    elif score := found.validation:
        text = f"It predicts recordings that it was not fitted to with an RMS error of {score.after_db:.1f} dB."
        yield Check("Twin", score.after_db <= _FAIR_FIT_DB, text)
    else:
        text = f"It fits its healthy recordings to {found.fit.after_db:.1f} dB, but was tested on no others."
        yield Check("Twin", False, text)
    if not twin.diagnosers:
        yield Check("Diagnosis", False, "The twin is not trained for it, so no fault is looked for.")
    if not twin.prognosers:
        yield Check("Remaining life", False, "The twin has not learnt how this gearbox ages, so none is given.")


def unit_checks(unit: Examination) -> Iterator[Check]:
    """Of its recordings, its diagnosis and its RUL."""
    used, total = unit.usable, len(unit.measurements)
    if len(used) == total:
        yield Check("Recordings", total > 1, f"All {total:,} could be used." if total > 1 else "There is only one.")
    else:
        latest = ", among them the latest" if unit.measurements[-1].problem and used else ""
        yield Check("Recordings", False, f"{total - len(used):,} of {total:,} could not be used{latest}.")
    for note in used[-1].notes if used else ():
        yield Check("Recordings", False, f"In the latest, {note}.")
    if diagnosis := unit.diagnosis:
        yield from (Check("Diagnosis", False, note) for note in diagnosis.notes)
    if unit.no_rul and used:
        yield Check("Remaining life", False, unit.no_rul)
    if not (rul := unit.rul):
        return
    if diagnosis and rul.damage and rul.status == "degrading":
        if diagnosis.state == HEALTHY:
            yield Check("Agreement", False, "The trend shows degradation that no single recording shows yet.")
        elif is_forecast(diagnosis, rul):
            yield Check("Agreement", True, "The diagnosis and the forecast, made separately, name the same damage.")
        else:
            yield Check("Agreement", False, f"The diagnosis differs from the forecast. {fault_text(diagnosis)}.")
    if rul.remaining and rul.status == "prior_only":
        yield Check("Remaining life", False, "It rests on the assumed rate of growth, not on measured degradation.")
    if rul.damage:
        kinds = ", ".join(
            named(each.kind, each.gear)[0].lower() + named(each.kind, each.gear)[1:] for each in rul.damage
        )
        running = f" It is for running on {rul.details['running']}." if "running" in rul.details else ""
        yield Check("Remaining life", True, f"It covers {kinds}, and no other way to fail.{running}")
    problems = {f"Left out: {each.problem}" for each in unit.measurements}
    yield from (Check("Remaining life", False, note) for note in rul.notes if note not in problems)


def fleet_cautions(units: Sequence[tuple[Examination, Sequence[Check]]]) -> tuple[Check, ...]:
    """Each of the units' reasons for caution once, with the units that it holds for."""
    whose: dict[Check, list[str]] = {}
    for unit, checks in units:
        for check in dict.fromkeys(each for each in checks if not each.sound):
            whose.setdefault(check, []).append(unit.unit_id or "no unit given")
    cautions = []
    for check, names in whose.items():
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        who = "All units" if len(names) == len(units) else ", ".join(names[:_MOST_NAMED]) + more
        cautions.append(check._replace(text=f"{who}: {check.text}"))
    return tuple(cautions)
