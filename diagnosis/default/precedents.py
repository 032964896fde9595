"""The machine's own labelled recordings, as cases that a new recording may be recognised as."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from geartwin.diagnosis.conditions import Conditions
from geartwin.diagnosis.default.baseline import Findings
from geartwin.diagnosis.default.likeness import Likeness
from geartwin.diagnosis.default.profile import VALUES
from geartwin.diagnosis.examples import Examples
from geartwin.diagnosis.features import Observation
from geartwin.diagnosis.methods.cases import Cases
from geartwin.diagnosis.result import FAULTY, HEALTHY, UNKNOWN, Diagnosis
from geartwin.simulation.aliases import Array
from geartwin.simulation.truth import Truth

_MOST = 240  # examples
_VIEWS, _PROFILES = 4, 2  # the gears' lines, the features, the profiles' values, and the teeth
_PRIOR = 3.0  # pulls each view's weight towards one over the root of its number of features
_MARGIN = 0.7  # in the logarithm of the mean squared error, beyond the worst of the examples


class Sighting(NamedTuple):
    """A recording, how it departs, and the probability that simulation gives each verdict."""

    observation: Observation
    findings: Findings
    probabilities: dict[str, float]


@dataclass(frozen=True, eq=False)
class Precedents:
    """`kept` marks the features in use and `views` says which sort each is. `weights` are those of each view's
    likelihood and, last, of simulation's opinion. A recording is familiar if no view fits its case worse than `misfits`.
    """

    cases: Cases
    likeness: Likeness = field(repr=False)
    counts: tuple[int, ...] = field(repr=False)
    kept: Array = field(repr=False)
    views: Array = field(repr=False)
    weights: Array = field(repr=False)
    misfits: Array = field(repr=False)

    @classmethod
    def fit(cls, sightings: Sequence[Sighting], truths: Sequence[Truth]) -> Self:
        """The weights are those that best predict each example from the others."""
        cases, labels = Cases.of(truths)
        counts = tuple(np.min([each.observation.counts for each in sightings], axis=0).tolist())
        parts = [_features(each, counts) for each in sightings]
        values = np.array([np.concatenate(each) for each in parts])
        kept = np.isfinite(values).all(axis=0) & (np.ptp(values, axis=0) > 0)
        views = np.repeat(np.eye(_VIEWS), [len(each) for each in parts[0]], axis=0)[kept]
        sorts = [case.verdict if case.sizes else case.name for case in cases.members]
        conditions = Conditions.of([each.observation for each in sightings])
        likeness = Likeness.fit(values[:, kept], conditions, labels, np.unique(sorts, return_inverse=True)[1])
        pairs = zip(likeness.left_out(), sightings, strict=True)
        votes, misfits = map(np.array, zip(*(_votes(*fit, views, cases, each) for fit, each in pairs), strict=True))
        rows = np.flatnonzero(np.bincount(labels)[labels] > 1)
        usual = np.append(1 / np.sqrt(views.sum(axis=0) + 1), 0.3)

        def loss(logs: Array) -> float:
            beliefs = log_softmax(votes[rows] @ (usual * np.exp(logs)), axis=1)
            return float(_PRIOR * logs @ logs / 2 - beliefs[np.arange(len(rows)), labels[rows]].sum())

        weights = usual * np.exp(minimize(loss, np.zeros(len(usual)), method="L-BFGS-B").x)
        return cls(
            cases, likeness, counts, kept, views, weights, misfits[rows, labels[rows]].max(axis=0, initial=0) + _MARGIN
        )

    def revised(self, diagnosis: Diagnosis, sighting: Sighting, false_alarm_rate: float) -> Diagnosis:
        """As the likeliest case, if the recording is as like it as its examples are. No alarm is ever taken back, since
        the labelled cases are not all the faults there can be. One is added at odds of 1 / `false_alarm_rate`, which
        a healthy recording reaches less often than that.
        """
        values = np.concatenate(_features(sighting, self.counts))[self.kept]
        fit = self.likeness(values, Conditions.of([sighting.observation]))
        votes, misfits = _votes(*fit, self.views, self.cases, sighting)
        beliefs = log_softmax(votes @ self.weights)
        found = self.cases.diagnosis(np.exp(beliefs), diagnosis.name, diagnosis.notes)
        familiar = (misfits[beliefs.argmax()] <= self.misfits).all()
        can_tell = any(case.state == HEALTHY for case in self.cases.members)
        score = found.score / -math.log(false_alarm_rate) if can_tell else -math.inf
        if found.state == UNKNOWN:
            return replace(diagnosis, case=found.case)
        diagnosis = replace(diagnosis, score=max(diagnosis.score, min(score, 1 + math.log(max(score, 1)))))
        if diagnosis.score <= 1:
            healthy = [case.name for case in self.cases.members if case.state == HEALTHY]
            return replace(diagnosis, case=max(healthy, key=found.probabilities.__getitem__, default=None))
        if diagnosis.state == HEALTHY:
            diagnosis = replace(diagnosis, state=FAULTY, kind=UNKNOWN)
        if found.state == HEALTHY:
            return diagnosis
        if not familiar:
            return replace(diagnosis, case=found.case, notes=(*diagnosis.notes, "it is unlike every labelled case"))
        evidence = (f'it is like the labelled case "{found.case}"', *diagnosis.evidence)
        return replace(
            found, score=diagnosis.score, evidence=evidence, teeth=diagnosis.teeth, departures=diagnosis.departures
        )


def affordable(examples: Examples) -> Examples:
    """So many of each case, taken evenly, that they are at most _MOST in all."""
    if len(examples) <= _MOST:
        return examples
    labels = Cases.of(examples.truths)[1]
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    each = max(_MOST // len(groups), 2)
    return examples.take(np.unique([group[np.linspace(0, len(group) - 1, each, dtype=int)] for group in groups]))


def _features(sighting: Sighting, counts: tuple[int, ...]) -> list[Array]:
    """Those of each view. Amplitudes are taken from each sensor's mean, which a remounting moves."""
    observation, amplitudes = sighting.observation, []
    for family, count in enumerate(counts):
        lines, noise = (part[:, 1:count] for part in observation.lines(family))
        missing = (0, 0), (0, max(count - 1, 0) - lines.shape[1])
        amplitudes.append(np.pad(np.log(np.abs(lines) ** 2 + noise) / 2, missing, constant_values=np.nan))
    joined = np.hstack(amplitudes)
    joined -= np.nanmean(joined, axis=1, keepdims=True)
    teeth = np.log(np.concatenate(list(sighting.findings.teeth.values())) + 1)
    return [joined.ravel(), observation.features.ravel(), sighting.findings.clues[:, :VALUES].ravel(), teeth]


def _votes(fits: Array, squares: Array, views: Array, cases: Cases, sighting: Sighting) -> tuple[Array, Array]:
    """For each case: the views' log likelihoods with simulation's log probability, and the views' misfits."""
    simulated = [sighting.probabilities.get(case.verdict, sighting.probabilities[UNKNOWN]) for case in cases.members]
    misfits = np.log((np.nan_to_num(np.minimum(squares, 100)) @ views + 1) / (np.isfinite(squares) @ views + 1))
    votes = np.column_stack([np.nan_to_num(fits) @ views, np.log(np.array(simulated) + 1e-3)])
    # A healthy example was held against a baseline that lacked it, so its profiles are not those of a later recording.
    healthy = np.array([case.state == HEALTHY for case in cases.members])
    votes[healthy, _PROFILES], misfits[healthy, _PROFILES] = votes[~healthy, _PROFILES].max(), 0
    return votes, misfits
