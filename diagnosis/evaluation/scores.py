"""Diagnoses scored against the truth."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from geartwin.diagnosis.result import FAULTY, HEALTHY, UNKNOWN, Diagnosis, verdict_of
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.truth import Truth

MEASURES = {
    "detection": "healthy or faulty is right, of all recordings",
    "found": "called faulty, of the faulty",
    "false_alarms": "called faulty, of the healthy",
    "gear": "a damaged gear is named, of the faulty whose gear is known",
    "shaft": "a gear on the shaft of a damaged one is named, of the same",
    "wrong_gear": "a sound gear is blamed, of the same",
    "kind": "a kind of fault that is present is named, of the faulty whose kind is known",
    "severity": "the kind is right and the size is nearest to the true one among the data's, of the sized",
    "kind_if_found": "the same as kind, of those called faulty",
    "severity_if_kind": "the same as severity, of those with the right kind",
    "coverage": "the interval holds the true size, of those with the right kind and an interval",
    "case": "the whole health state is right, of all recordings",
}
_CONFIDENCE_BINS = 10
_MOST_CASES = 24  # that a confusion matrix can show


@dataclass(frozen=True)
class Count:
    """So many `of` so many."""

    hits: int = 0
    of: int = 0

    @property
    def share(self) -> float:
        return self.hits / self.of if self.of else math.nan

    def __str__(self) -> str:
        return f"{self.hits} of {self.of}" if self.of else "-"


@dataclass(frozen=True, eq=False)
class Scores:
    """`counts` has each of MEASURES, and `confusion[truth][answer]` counts recordings.

    `roc` is 2 × points: false-alarm rates and shares found. `reliability` is 3 × bins: the mean probability of the
    likeliest answer, how often that was right, and the number of recordings.
    """

    counts: dict[str, Count]
    confusion: dict[str, dict[str, int]] = field(repr=False)
    roc: Array = field(repr=False)
    reliability: Array = field(repr=False)

    def __getitem__(self, measure: str) -> Count:
        return self.counts[measure]

    @property
    def auc(self) -> float:
        """The area under the ROC curve."""
        return float(np.trapezoid(self.roc[1], self.roc[0])) if self.roc.size else math.nan

    @property
    def calibration_error(self) -> float:
        """The mean gap between the stated probability and the share that was right (ECE)."""
        stated, right, sizes = self.reliability
        return float(np.average(np.abs(stated - right), weights=sizes)) if sizes.size else math.nan


def score(
    truths: Sequence[Truth], diagnoses: Sequence[Diagnosis], gearbox: Gearbox, others: Iterable[Truth] = ()
) -> Scores:
    """Score each diagnosis against its truth. `others`, such as those trained on, add to the sizes to choose among."""
    sizes = defaultdict(set)
    for fault in (fault for truth in (*truths, *others) for fault in truth.faults):
        sizes[_kind(fault)].add(fault.severity)
    levels = {kind: np.array(sorted(values)) for kind, values in sizes.items()}
    shafts = {name: name if gear.shaft is None else gear.shaft for name, gear in kinematics(gearbox).gears.items()}
    marks = [_marks(truth, answer, levels, shafts) for truth, answer in zip(truths, diagnoses, strict=True)]
    counts = {
        name: Count(sum(bool(mark.get(name)) for mark in marks), sum(name in mark for mark in marks))
        for name in MEASURES
    }
    reliability = _reliability(truths, diagnoses, [mark["case"] for mark in marks])
    return Scores(counts, _confusion(truths, diagnoses), _roc(truths, diagnoses), reliability)


def commonest_answer(truths: Sequence[Truth], gearbox: Gearbox, others: Sequence[Truth] = ()) -> dict[str, float]:
    """For each measure, the best share that one constant answer reaches: what a method has to beat."""
    examples = {truth.case: truth for truth in truths}
    answers = []
    for case, _ in Counter(truth.case for truth in truths).most_common(_MOST_CASES):
        state, faults = examples[case].state, examples[case].all_faults
        named = [Diagnosis(state, 0.0, fault.gear, _kind(fault), fault.severity, case=case) for fault in faults]
        answers += named or [Diagnosis(state, 0.0, case=case)]
    tried = [score(truths, [answer] * len(truths), gearbox, others) for answer in answers]
    measures = ("detection", "gear", "shaft", "kind", "severity", "case")
    return {measure: max(scores[measure].share for scores in tried) for measure in measures}


def _marks(truth: Truth, answer: Diagnosis, levels: dict[str, Array], shafts: dict[str, int | str]) -> dict[str, bool]:
    """The measures that apply to one recording."""
    alarm, marks = answer.state == FAULTY, {}
    if truth.state != UNKNOWN:
        marks["detection"] = answer.state == truth.state
        marks["found" if truth.state == FAULTY else "false_alarms"] = alarm
    if gears := {fault.gear for fault in truth.all_faults if fault.gear}:
        marks["gear"] = answer.gear in gears
        marks["shaft"] = shafts.get(answer.gear or "") in {shafts[gear] for gear in gears}
        marks["wrong_gear"] = answer.gear is not None and not marks["gear"]
    if kinds := {_kind(fault) for fault in truth.all_faults} - {UNKNOWN}:
        marks["kind"] = answer.kind in kinds
        if alarm:
            marks["kind_if_found"] = marks["kind"]
    if truth.faults:
        marks["severity"] = False
        if true := [fault.severity for fault in truth.faults if _kind(fault) == answer.kind]:
            known = levels[answer.kind]
            nearest = None if answer.severity is None else known[np.argmin(np.abs(known - answer.severity))]
            marks["severity"] = marks["severity_if_kind"] = nearest in true
            if span := answer.severity_interval:
                marks["coverage"] = any(span[0] <= size <= span[1] for size in true)
    parts = ("detection", "gear", "kind", "severity")
    described = len(truth.all_faults) < 2 and bool(marks) and all(marks.get(part, True) for part in parts)
    named = answer.case == truth.case and marks.get("detection", True)
    marks["case"] = named or (described and not (truth.name and answer.case))
    return marks


def _confusion(truths: Sequence[Truth], diagnoses: Sequence[Diagnosis]) -> dict[str, dict[str, int]]:
    """By case where both sides name few enough cases to read; else by kind and gear."""
    cases = {truth.case for truth in truths}
    by_case = len(cases) <= _MOST_CASES and any(answer.case for answer in diagnoses)
    # A case that was trained on another tooth has another name, and is the same.
    alike = {(truth.kind, truth.gear, truth.severity): truth.case for truth in truths if len(truth.faults) == 1}
    table: dict[str, Counter[str]] = defaultdict(Counter)
    for truth, answer in zip(truths, diagnoses, strict=True):
        if by_case:
            named = answer.case if answer.case in cases else alike.get((answer.kind, answer.gear, answer.severity or 0))
            table[truth.case][named or answer.case or answer.verdict] += 1
        else:
            table[verdict_of(truth.kind, truth.gear)][answer.verdict] += 1
    return {truth: dict(answers) for truth, answers in table.items()}


def _roc(truths: Sequence[Truth], diagnoses: Sequence[Diagnosis]) -> Array:
    states, scores = np.array([truth.state for truth in truths]), np.array([answer.score for answer in diagnoses])
    sides = [np.sort(scores[states == state]) for state in (HEALTHY, FAULTY)]
    if not all(map(len, sides)):
        return np.empty((2, 0))
    thresholds = np.unique(scores)[::-1]
    return np.array([np.append(0, 1 - np.searchsorted(side, thresholds) / len(side)) for side in sides])


def _reliability(truths: Sequence[Truth], diagnoses: Sequence[Diagnosis], cases_right: Sequence[bool]) -> Array:
    stated, right = [], []
    for truth, answer, case_right in zip(truths, diagnoses, cases_right, strict=True):
        if answer.probabilities:
            likeliest = max(answer.probabilities, key=answer.probabilities.__getitem__)
            faults = (verdict_of(_kind(fault), fault.gear) for fault in truth.all_faults)
            stated.append(answer.probabilities[likeliest])
            right.append(likeliest in (truth.case, truth.state, *faults) or (case_right and likeliest == answer.case))
    bins = np.minimum(np.array(stated) * _CONFIDENCE_BINS, _CONFIDENCE_BINS - 1).astype(int)
    _, members, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    return np.array([np.bincount(members, stated) / sizes, np.bincount(members, right) / sizes, sizes])


def _kind(fault: object) -> str:
    return str(vars(fault)["kind"])
