"""The twin's own diagnosis: how a recording departs from the healthy machine, read as simulated faults have taught."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from geartwin.diagnosis.default.baseline import STANDINGS, Baseline, Findings
from geartwin.diagnosis.default.evidence import departures
from geartwin.diagnosis.default.judge import Judge, Opinion
from geartwin.diagnosis.default.plan import Plan
from geartwin.diagnosis.default.profile import PER_TOOTH
from geartwin.diagnosis.default.rehearsal import FIRST_SUSPECT, rehearse, simulated_healthy
from geartwin.diagnosis.default.rehearsal import HEALTHY as HEALTHY_CLASS
from geartwin.diagnosis.default.suspects import Suspect
from geartwin.diagnosis.default.thresholds import Thresholds
from geartwin.diagnosis.examples import Examples
from geartwin.diagnosis.features import Observation, Observations, observation_of, observe, with_channels
from geartwin.diagnosis.model import Model, Training
from geartwin.diagnosis.result import FAULTY, HEALTHY, UNKNOWN, Diagnosis, verdict_of
from geartwin.simulation.aliases import Array, Progress, no_progress
from geartwin.simulation.parallel import Workers
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.faults import ToothFault
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.scenario import Scenario

SIMULATIONS = 1400
"""Recordings to learn from, of an ordinary size; fewer of larger ones."""
_SURE = 0.5  # of the probability of any fault, for a gear to be blamed
_CHECKS = 12  # baselines that each leave some healthy recordings out


@dataclass(frozen=True, eq=False)
class TwinMethod(Model):
    """`units` are those whose recordings make the baseline: none if it is simulated, or from before maintenance."""

    needs_faults = False
    gearbox: Gearbox = field(repr=False)
    baseline: Baseline = field(repr=False)
    judge: Judge = field(repr=False)
    suspects: tuple[Suspect, ...] = field(repr=False)
    thresholds: Thresholds = field(repr=False)
    false_alarm_rate: float
    healthy_count: int
    units: tuple[str | None, ...]

    @classmethod
    def train(cls, training: Training, simulations: int | None = None) -> "TwinMethod":
        """It simulates its own faults, so `training.synthetic` is not used."""
        given = {key: getattr(training, key) for key in ("false_alarm_rate", "seed", "workers", "progress")}
        return train_default(training.gearbox, labelled=training.measured, simulations=simulations, **given)

    @property
    def supported_rate(self) -> float:
        """The lowest false-alarm rate that the healthy recordings could show by themselves: 1 / (n + 1)."""
        return 1 / (self.healthy_count + 1)

    @property
    def caution(self) -> str | None:
        """What the false-alarm rate rests on, if not on the machine's own recordings."""
        rate, count = f"{100 * self.false_alarm_rate:g} %", self.healthy_count
        if not count:
            return "The twin has seen no healthy recording of the machine, so it finds only gross faults. Calibrate it."
        if self.supported_rate > self.false_alarm_rate:
            return (
                f"{count} healthy recording{'s' * (count > 1)} can support a false-alarm rate of "
                f"{100 * self.supported_rate:.2g} %. The {rate} that is set rests on simulation; "
                f"{round(1 / self.false_alarm_rate) - 1} would support it."
            )
        return None

    def knows(self, unit_id: str | None) -> bool:
        return bool(self.units) and unit_id in (None, *self.units)

    def renewed(self, healthy: Sequence[Recording] = ()) -> Self:
        if not healthy:
            return replace(self, units=())
        seen = [self._observe(recording) for recording in healthy]
        baseline = Baseline.of(self.gearbox, seen, self.baseline.expected.guide)
        return replace(self, baseline=baseline, units=tuple(dict.fromkeys(each.unit_id for each in seen)))

    def diagnose(self, recording: Recording) -> Diagnosis:
        return self.judged(self._observe(recording))

    def judged(self, observation: Observation) -> Diagnosis:
        """The diagnosis of a recording that is already observed, with the baseline's channels and band."""
        findings = self.baseline.findings(self.gearbox, observation, not self.units)
        if self.units and not self.knows(observation.unit_id) and not findings.same_teeth:
            findings = self.baseline.findings(self.gearbox, observation, other_unit=True)
        opinion = self.judge(findings.clues[None])
        scores = self.thresholds.score(_scores(opinion, [findings.strangeness])[0], findings.standing)
        beliefs = opinion.beliefs[0].copy()
        beliefs[HEALTHY_CLASS] += self.thresholds.raised[findings.standing, 0]
        if scores[1] > 1 >= scores[0]:  # strange, though like no simulated fault
            beliefs[1] = max(beliefs[1], beliefs[HEALTHY_CLASS] + scores[1])
        shares = softmax(beliefs)
        names = [HEALTHY, UNKNOWN, *(verdict_of(each.kind, each.gear) for each in self.suspects)]
        shown, said = departures(self.gearbox, observation, findings)
        diagnosis = Diagnosis(
            FAULTY if scores.max() > 1 else HEALTHY,
            float(scores.max()),
            probabilities={names[index]: float(shares[index]) for index in np.argsort(-shares)},
            evidence=tuple(said),
            notes=self._notes(observation, findings),
            name=observation.name,
            teeth={
                gear: tuple(each.power.reshape(-1, PER_TOOTH).mean(axis=1).tolist())
                for gear, each in findings.profiles.items()
            },
            departures=shown,
        )
        return self._named(diagnosis, shares, opinion) if diagnosis.state == FAULTY else diagnosis

    def _observe(self, recording: Recording) -> Observation:
        expected = self.baseline.expected
        return with_channels(observation_of(recording, self.gearbox, expected.band), expected.channels)

    def _named(self, diagnosis: Diagnosis, shares: Array, opinion: Opinion) -> Diagnosis:
        """With the likeliest gear and its likeliest fault, if that gear is likelier than all else that may be wrong."""
        own, gears = shares[FIRST_SUSPECT:], np.array([each.gear for each in self.suspects])
        gear = max(self.gearbox.gears, key=lambda name: own[gears == name].sum())
        if own[gears == gear].sum() <= _SURE * shares[1:].sum():
            return diagnosis
        index = int(np.argmax(own * (gears == gear)))
        suspect, size, width = self.suspects[index], opinion.sizes[0, index], opinion.widths[0, index]
        low, middle, high = suspect.rounded(np.exp(size + width * np.array([-1, 0, 1])))
        diagnosis = replace(diagnosis, gear=gear, kind=suspect.kind, severity=middle, severity_interval=(low, high))
        if not (isinstance(suspect.shapes[0], ToothFault) and (teeth := diagnosis.teeth.get(gear))):
            return diagnosis
        tooth = int(np.argmax(teeth)) + 1
        where = f"what is new on {gear} peaks at tooth {tooth}, at {max(teeth) / np.median(teeth):.2g} times its median"
        return replace(diagnosis, tooth=tooth, evidence=(where, *diagnosis.evidence))

    def _notes(self, observation: Observation, findings: Findings) -> tuple[str, ...]:
        notes = [*self.baseline.expected.conditions.notes(observation), observation.doubt]
        if findings.standing == STANDINGS - 1:
            notes.append("there is no healthy recording of this unit as it is now, so only gross faults show")
        if blind := [gear for gear in self.gearbox.gears if gear not in findings.profiles]:
            notes.append(f"it is too short, or its band too narrow, to show the teeth of {', '.join(blind)}")
        return tuple(filter(None, notes))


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
    labelled = Training(gearbox, labelled or Examples(), false_alarm_rate=false_alarm_rate).measured
    sound = list(healthy or observe(gearbox, labelled.healthy().recordings, workers, progress))
    plan = Plan.of(gearbox, ensemble, sound, (), scenario, seed)
    guide, lessons = rehearse(plan, round((simulations or SIMULATIONS) / plan.cost), workers, progress)
    judge, opinion = Judge.fit(lessons, plan.named, list(gearbox.gears), seed, workers, progress)
    rows = lessons.classes == HEALTHY_CLASS
    scores = _scores(opinion, lessons.strangeness)[rows]
    thresholds = Thresholds.of(scores, lessons.standings[rows], STANDINGS, false_alarm_rate)
    baseline = Baseline.of(gearbox, sound or simulated_healthy(plan), guide)
    if own := _left_out(gearbox, sound, baseline):
        scores = _scores(judge(np.array([each.clues for each in own])), [each.strangeness for each in own])
        thresholds = thresholds.checked(scores, [each.standing for each in own], false_alarm_rate)
    units = tuple(dict.fromkeys(each.unit_id for each in sound))
    return TwinMethod(gearbox, baseline, judge, plan.named, thresholds, false_alarm_rate, len(sound), units)


def _scores(opinion: Opinion, strangeness: Sequence[float] | Array) -> Array:
    return np.stack([opinion.odds, strangeness], axis=1)


def _left_out(gearbox: Gearbox, healthy: list[Observation], baseline: Baseline) -> list[Findings]:
    """Each healthy recording against a baseline of the others."""
    folds, found = np.arange(len(healthy)) % _CHECKS, []
    for fold in np.unique(folds) if len(healthy) > 1 else ():
        kept = [each for each, its in zip(healthy, folds, strict=True) if its != fold]
        rest = Baseline.of(gearbox, kept, baseline.expected.guide)
        found += [rest.findings(gearbox, healthy[index]) for index in np.flatnonzero(folds == fold)[:20]]
    return found
