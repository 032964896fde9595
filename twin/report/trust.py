"""How far to trust a verdict: what it rests on, and each reason for caution."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from geartwin.diagnosis.model import Model
from geartwin.diagnosis.result import HEALTHY, Diagnosis
from geartwin.identification.calibration.teeth import NO_MESH_LINES
from geartwin.prognosis.rul import Rul
from geartwin.report.examination import Examination
from geartwin.report.words import fault_text, followed
from geartwin.summaries.rul import worst_damage

if TYPE_CHECKING:
    from geartwin.twin import Twin

_LEFT_OUT = "Left out: "
_MOST_NAMED, _MOST_CAUTIONS = 6, 12
_FAIR_FIT_DB = 6.0  # a factor of two in amplitude


class Check(NamedTuple):
    """`sound` is False where it is a reason for caution."""

    topic: str
    sound: bool
    text: str


def twin_checks(twin: "Twin", diagnoser: Model | None) -> Iterator[Check]:
    """Those that hold for every unit."""
    if not (found := twin.calibration):
        yield Check("Twin", False, "It is not calibrated: it follows the drawing, not this machine.")
    elif score := found.validation:
        text = f"It predicts recordings that it was not fitted to with an RMS error of {score.after_db:.1f} dB."
        yield Check("Twin", score.after_db <= _FAIR_FIT_DB, text)
    else:
        text = f"It fits its healthy recordings to {found.fit.after_db:.1f} dB, but was tested on no others."
        yield Check("Twin", False, text)
    for note in found.notes if found else ():
        if NO_MESH_LINES in note:  # the sensors' curves can fit the levels of a wrongly described machine too
            yield Check("Twin", False, note)
    if caution := getattr(diagnoser, "caution", None):
        yield Check("Diagnosis", False, caution)
    if not diagnoser:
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
    if total > 1 and any(each.age is None for each in unit.measurements):
        yield Check("Recordings", False, "They lack ages, so they are taken as one history in the order given.")
    said = (*found.notes, found.doubt) if (found := unit.diagnosis) else ()
    for note in dict.fromkeys(filter(None, (*(used[-1].notes if used else ()), *said))):
        yield Check("Latest recording", False, f"{note[0].upper()}{note[1:].removesuffix('.')}.")
    if unit.no_rul and used:
        yield Check("Remaining life", False, unit.no_rul)
    if rul := unit.rul:
        if unit.finding and rul.damage and rul.status in ("degrading", "past_threshold"):
            yield _agreement(unit.finding, rul)
        if rul.remaining and rul.status == "prior_only":
            yield Check("Remaining life", False, "It rests on the assumed rate of growth, not on measured degradation.")
        if rul.damage:
            running = f" It assumes running {rul.details['running']}." if "running" in rul.details else ""
            yield Check("Remaining life", True, f"It covers {followed(rul)}, and no other way to fail.{running}")
        counted = {f"{_LEFT_OUT}{each.problem}" for each in unit.measurements}
        notes = [note for note in rul.notes if note not in counted]
        left_out = [note for note in notes if note.startswith(_LEFT_OUT)]
        for note in (note for note in notes if note not in left_out[:-1]):
            text = note.replace(_LEFT_OUT, f"{len(left_out)} are left out. The latest: ") if left_out[1:] else note
            yield Check("Remaining life", False, text)


def _agreement(finding: Diagnosis, rul: Rul) -> Check:
    worst = worst_damage(rul)
    if finding.state == HEALTHY:
        return Check("Agreement", False, "The trend shows degradation that the latest recording alone does not.")
    if not worst or (finding.kind, finding.gear) != (worst.kind, worst.gear):
        return Check("Agreement", False, f"The diagnosis differs from the forecast: {fault_text(finding)}.")
    low, high = finding.severity_interval or (0.0, math.inf)
    if low > worst.sizes[-1] or high < worst.sizes[0]:
        return Check("Agreement", False, f"The diagnosis gives the same damage another size: {finding.size_text()}.")
    return Check("Agreement", True, "The diagnosis and the forecast name the same damage.")


def fleet_cautions(units: Sequence[tuple[Examination, Sequence[Check]]]) -> tuple[Check, ...]:
    """Each of the units' reasons for caution once, with the units that it holds for."""
    whose: dict[Check, list[str]] = {}
    for unit, checks in units:
        for check in dict.fromkeys(each for each in checks if not each.sound):
            whose.setdefault(check, []).append(unit.unit_id or "no unit given")
    cautions = []
    for check, names in list(whose.items())[:_MOST_CAUTIONS]:
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        who = "All units" if len(names) == len(units) else ", ".join(names[:_MOST_NAMED]) + more
        cautions.append(check._replace(text=f"{who}: {check.text}"))
    if (rest := len(whose) - _MOST_CAUTIONS) > 0:
        cautions.append(
            Check("Further", False, f"{rest:,} more reasons for caution, of units further down, are in the JSON.")
        )
    return tuple(cautions)
