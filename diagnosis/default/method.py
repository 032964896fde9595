"""The twin's own diagnosis: how a recording departs from the healthy machine, read as simulated faults have taught."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp, softmax

from geartwin.diagnosis.default import rehearsal
from geartwin.diagnosis.default.baseline import OTHER_UNIT, SCANTY, Baseline, Findings
from geartwin.diagnosis.default.evidence import departures
from geartwin.diagnosis.default.judge import Judge, Opinion
from geartwin.diagnosis.default.precedents import Precedents, Sighting
from geartwin.diagnosis.default.suspects import Suspect
from geartwin.diagnosis.default.thresholds import Thresholds
from geartwin.diagnosis.features.comb_fit import families
from geartwin.diagnosis.features.observation import Observation, observation_of, with_channels
from geartwin.diagnosis.model import Model, Training
from geartwin.diagnosis.result import FAULTY, HEALTHY, UNKNOWN, Diagnosis, verdict_of
from geartwin.simulation.aliases import Array
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.faults import ToothFault
from geartwin.simulation.spec.gearbox import Gearbox

_SURE = 0.5  # of the probability of any fault, for a gear to be blamed
_RIVAL = 0.25  # of the blamed gear's probability, for another to be named beside it


class Hearing(NamedTuple):
    """What simulation makes of some findings: the scores, each 1 at its alarm, and each verdict's probability."""

    opinion: Opinion
    scores: Array
    probabilities: dict[str, float]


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
    precedents: Precedents | None = field(default=None, repr=False)
    scanty: bool = False
    """Whether the baseline is a new one, of a few recordings."""

    @classmethod
    def train(cls, training: Training, simulations: int | None = None) -> "TwinMethod":
        """It simulates its own faults, so `training.synthetic` is not used."""
        from geartwin.diagnosis.default.training import train_default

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

    def asked_about(self, units: Collection[str | None]) -> Self:
        is_sole = self.units == (None,) and len(units) == 1 and None not in units
        return replace(self, units=(None, *units)) if is_sole else self

    def knows(self, unit_id: str | None) -> bool:
        return bool(self.units) and unit_id in (None, *self.units)

    def renewed(self, healthy: Sequence[Recording] = ()) -> Self:
        """The labelled cases go too: they hold the old assembly as much as its faults."""
        if not healthy:
            return replace(self, units=(), precedents=None)
        seen = [self.observe(recording) for recording in healthy]
        baseline = Baseline.of(self.gearbox, seen, self.baseline.guides)
        return replace(
            self,
            baseline=baseline,
            units=tuple(dict.fromkeys(each.unit_id for each in seen)),
            precedents=None,
            scanty=True,
        )

    def diagnose(self, recording: Recording) -> Diagnosis:
        return self.judged(self.observe(recording))

    def observe(self, recording: Recording) -> Observation:
        """With the baseline's channels and band."""
        expected = self.baseline.expected
        return with_channels(observation_of(recording, self.gearbox, expected.band), expected.channels)

    def findings(self, observation: Observation) -> Findings:
        """A unit of another name is taken as another unit, unless it shows the baseline's own teeth."""
        findings = self.baseline.findings(self.gearbox, observation, not self.units)
        if self.units and not self.knows(observation.unit_id) and not findings.same_teeth:
            return self.baseline.findings(self.gearbox, observation, other_unit=True)
        return findings

    def hear(self, findings: Findings) -> Hearing:
        """The probabilities give health its due where the machine's own recordings raised the threshold."""
        opinion = self.judge(findings.clues[None])
        scores = np.append(opinion.odds, findings.signs)
        standing = findings.standing + SCANTY * (self.scanty and findings.standing != OTHER_UNIT)
        scores, beliefs = self.thresholds.score(scores, standing), opinion.beliefs[0].copy()
        beliefs[rehearsal.HEALTHY] += self.thresholds.raised[standing, 0]
        if scores.max() > 1:
            # The networks may have missed what raised the alarm, which leaves health less likely than not.
            trouble = logsumexp(beliefs[rehearsal.OTHER :])
            beliefs[rehearsal.HEALTHY] = min(beliefs[rehearsal.HEALTHY], trouble - scores.max())
        names = [HEALTHY, UNKNOWN, *(verdict_of(each.kind, each.gear) for each in self.suspects)]
        return Hearing(opinion, scores, dict(zip(names, softmax(beliefs).tolist(), strict=True)))

    def judged(self, observation: Observation) -> Diagnosis:
        """The diagnosis of what `observe` gave."""
        findings = self.findings(observation)
        opinion, scores, probabilities = self.hear(findings)
        shown, said = departures(self.gearbox, observation, findings)
        diagnosis = Diagnosis(
            FAULTY if scores.max() > 1 else HEALTHY,
            float(scores.max()),
            probabilities=probabilities,
            evidence=tuple(said),
            notes=self._notes(observation, findings),
            name=observation.name,
            teeth={gear: tuple(findings.teeth[gear].tolist()) for gear in findings.profiles},
            departures=shown,
        )
        diagnosis = self._blamed(diagnosis) if diagnosis.state == FAULTY else diagnosis
        if self.precedents:
            diagnosis = self.precedents.revised(
                diagnosis, Sighting(observation, findings, probabilities), self.false_alarm_rate
            )
        likeliest = dict(sorted(diagnosis.probabilities.items(), key=lambda item: -item[1]))
        return self._sized(replace(diagnosis, probabilities=likeliest), opinion, findings)

    def _blamed(self, diagnosis: Diagnosis) -> Diagnosis:
        """With the likeliest gear and its fault, if that shaft is likelier than all else that may be wrong."""
        shares = np.array(list(diagnosis.probabilities.values()))
        own = shares[rehearsal.FIRST_SUSPECT :] / shares[rehearsal.OTHER :].sum()
        gears = np.array([each.gear for each in self.suspects], str)
        together = max((each.gears for each in families(self.gearbox)), key=lambda names: own @ np.isin(gears, names))
        if own @ np.isin(gears, together) <= _SURE:
            return diagnosis
        gear = max(together, key=lambda name: own @ (gears == name))
        others = {name: own @ (gears == name) for name in self.gearbox.gears if name != gear}
        rival = max(others, key=others.__getitem__)
        diagnosis = replace(diagnosis, gear=gear, kind=self.suspects[np.argmax(own * (gears == gear))].kind)
        if others[rival] < _RIVAL * own @ (gears == gear):
            return diagnosis
        return replace(diagnosis, rival=rival, notes=(*diagnosis.notes, f"the fault may as well be on {rival}"))

    def _sized(self, diagnosis: Diagnosis, opinion: Opinion, findings: Findings) -> Diagnosis:
        """With the size and the tooth of a simulated fault. A labelled size stands, inside both intervals."""
        verdicts = [verdict_of(each.kind, each.gear) for each in self.suspects]
        if diagnosis.verdict not in verdicts:
            return diagnosis
        suspect = self.suspects[index := verdicts.index(diagnosis.verdict)]
        low, middle, high = suspect.held(np.exp(opinion.sizes[0, index] + opinion.widths[0, index] * np.arange(-1, 2)))
        ends = (low, high, *(diagnosis.severity_interval or ()))
        diagnosis = replace(diagnosis, severity=diagnosis.severity or middle, severity_interval=(min(ends), max(ends)))
        if not (isinstance(suspect.shapes[0], ToothFault) and (teeth := diagnosis.teeth.get(suspect.gear))):
            return diagnosis
        # Where the damage drowns the gear's own pattern, nothing tells where the count starts.
        tooth = int(np.argmax(teeth)) + 1 if findings.shows_teeth(suspect.gear) and self.units else None
        where = f"what is new on {suspect.gear} peaks at {f'tooth {tooth}' if tooth else 'one tooth'}"
        said = f"{where}, with {max(teeth) / np.median(teeth):.0f} times the power at the others"
        return replace(diagnosis, tooth=tooth, evidence=(said, *diagnosis.evidence))

    def _notes(self, observation: Observation, findings: Findings) -> tuple[str, ...]:
        notes = [*self.baseline.expected.conditions.notes(observation), observation.doubt]
        if findings.standing == OTHER_UNIT:
            notes.append("there is no healthy recording of this unit as it is now, so only gross faults show")
            if self.units == (None,):
                notes.append("the healthy recordings name no unit; if they are of this one, give them its unit_id")
        if self.baseline.is_wider_than(observation):
            notes.append("its band is narrower than that of the healthy recordings, so only its lines are judged")
        if blind := [gear for gear in self.gearbox.gears if gear not in findings.profiles]:
            notes.append(f"it is too short, or its band too narrow, to show the teeth of {', '.join(blind)}")
        return tuple(filter(None, notes))
