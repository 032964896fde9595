"""Training of the default method: rehearse on simulated units, then take up what is known of the machine."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from geartwin.diagnosis.default import rehearsal
from geartwin.diagnosis.default.baseline import SCANTY, Baseline, Findings
from geartwin.diagnosis.default.judge import Judge
from geartwin.diagnosis.default.method import TwinMethod
from geartwin.diagnosis.default.plan import Plan
from geartwin.diagnosis.default.precedents import Precedents, Sighting, affordable
from geartwin.diagnosis.default.thresholds import Thresholds
from geartwin.diagnosis.examples import Examples, evenly
from geartwin.diagnosis.features.observation import Observation, Observations, observe
from geartwin.diagnosis.model import check_false_alarm_rate
from geartwin.diagnosis.result import HEALTHY
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.parallel import Workers
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.truth import Truth

SIMULATIONS = 1400
"""Recordings to learn from, of an ordinary size; fewer of larger ones."""
_CHECKS, _MOST_CHECKED = 15, 60  # baselines that each leave some healthy recordings out, and those recordings in all
_FEW = 6  # healthy recordings: without one of them, the baseline is a scanty one


def train_default(
    gearbox: Gearbox,
    scenario: Scenario | None = None,
    labelled: Examples | None = None,
    false_alarm_rate: float = 0.01,
    ensemble: Sequence[Gearbox] = (),
    healthy: Observations | None = None,
    seed: int = 0,
    workers: Workers = None,
    progress: Progress = no_progress,
    simulations: int | None = None,
) -> TwinMethod:
    """Learn the `scenario`'s faults, or the usual ones, from simulations of gearboxes like those of the `ensemble`.

    `healthy` is what was seen of the machine; by default, the healthy ones among the `labelled` recordings.
    """
    check_false_alarm_rate(false_alarm_rate)
    labelled = labelled or Examples()
    healthy = healthy or observe(gearbox, labelled.healthy().recordings, workers, progress)
    others = affordable(labelled.take(index for index, each in enumerate(labelled.truths) if each.state != HEALTHY))
    seen = (healthy + observe(gearbox, others.recordings, workers, progress)).members
    sound, faulty = seen[: len(healthy)], seen[len(healthy) :]

    blur = Baseline.of(gearbox, sound).blur if sound else math.nan
    plan = Plan.of(gearbox, ensemble, sound, faulty, scenario, seed, blur)
    guides, lessons = rehearsal.rehearse(plan, round((simulations or SIMULATIONS) / plan.cost), workers, progress)
    judge, opinion = Judge.fit(lessons, plan.named, list(gearbox.gears), seed, workers, progress)
    rows = lessons.classes == rehearsal.HEALTHY
    scores = np.column_stack([opinion.odds, lessons.signs])[rows]
    thresholds = Thresholds.of(scores, lessons.standings[rows], false_alarm_rate)

    baseline = Baseline.of(gearbox, sound or rehearsal.simulated_healthy(plan), guides)
    if own := _left_out(gearbox, sound, baseline):
        odds = judge(np.array([each.clues for each in own.values()])).odds
        scores = np.column_stack([odds, [each.signs for each in own.values()]])
        standings = [each.standing + SCANTY * (len(sound) <= _FEW) for each in own.values()]
        thresholds = thresholds.checked(scores, standings, false_alarm_rate)
    units = tuple(dict.fromkeys(each.unit_id for each in sound))
    model = TwinMethod(gearbox, baseline, judge, plan.named, thresholds, false_alarm_rate, len(sound), units)
    if not (faulty and len(own) + len(faulty) > 2):
        return model
    found = [*((sound[index], each) for index, each in own.items()), *((each, model.findings(each)) for each in faulty)]
    sightings = [Sighting(each, findings, model.hear(findings).probabilities) for each, findings in found]
    named = labelled.healthy().truths
    truths = [named[index] if len(named) == len(sound) else Truth() for index in own]
    return replace(model, precedents=Precedents.fit(sightings, [*truths, *others.truths]))


def _left_out(gearbox: Gearbox, healthy: Sequence[Observation], baseline: Baseline) -> dict[int, Findings]:
    """Healthy recordings, by their places, each against a baseline of the others."""
    found: dict[int, Findings] = {}
    checked = evenly(len(healthy), _MOST_CHECKED) if len(healthy) > 1 else []
    for out in filter(None, (checked[fold::_CHECKS] for fold in range(_CHECKS))):
        rest = Baseline.of(gearbox, [each for index, each in enumerate(healthy) if index not in out], baseline.guides)
        found |= {index: rest.findings(gearbox, healthy[index]) for index in out}
    return found
