"""The machine's own labelled recordings, as cases that a new recording may be recognised as.

Three kinds of witness vote: how likely each view of the recording is under each case, a linear discriminant, which
learns to ignore what moves many features together, and simulation.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import log_softmax

from geartwin.diagnosis.default.baseline import FAR_LOAD, NEW_LOAD, Findings
from geartwin.diagnosis.default.likeness import Likeness
from geartwin.diagnosis.default.profile import VALUES
from geartwin.diagnosis.examples import Examples, evenly
from geartwin.diagnosis.features.conditions import Conditions
from geartwin.diagnosis.features.observation import Observation
from geartwin.diagnosis.methods.cases import Cases
from geartwin.diagnosis.result import FAULTY, HEALTHY, UNKNOWN, Diagnosis
from geartwin.simulation.aliases import Array
from geartwin.simulation.truth import Truth

_MOST = 240  # examples
_PROFILES, _TEETH, _PATTERN, _FEATURES, _CLEARANCE, _NOISE = _VIEWS = range(6)
_LIKENED, _DISCRIMINATED = _VIEWS[:4], _VIEWS[2:]
_SMOOTHING = 15  # harmonics, over which the path is taken as even
_RIDGE, _LEAST_SCATTER = 0.02, 0.05
_USUAL_WEIGHTS = (5.0, 0.3)  # of the discriminant and of simulation; a view's is 1 / √ its number of features
_PRIOR = 3.0  # pulls the weights' logarithms towards the usual ones
_MARGIN = 0.7  # in the logarithm of the mean squared error, beyond the worst of the examples


class Sighting(NamedTuple):
    """A recording, how it departs, and the probability that simulation gives each verdict."""

    observation: Observation
    findings: Findings
    probabilities: dict[str, float]


@dataclass(frozen=True, eq=False)
class Precedents:
    """`views` says which view each feature belongs to, and is −1 for one that is not in use. `slopes` are the
    discriminant's, about the `mean`. A recording is familiar if no view fits its case worse than `misfits`.
    """

    cases: Cases
    likeness: Likeness = field(repr=False)
    counts: tuple[int, ...] = field(repr=False)
    views: Array = field(repr=False)
    mean: Array = field(repr=False)
    slopes: Array = field(repr=False)
    weights: Array = field(repr=False)
    misfits: Array = field(repr=False)

    @classmethod
    def fit(cls, sightings: Sequence[Sighting], truths: Sequence[Truth]) -> Self:
        """The votes get the weights that best predict each example from the others."""
        cases, labels = Cases.of(truths)
        counts = tuple(np.min([each.observation.counts for each in sightings], axis=0).tolist())
        parts = [_features(each, counts) for each in sightings]
        values = np.array([np.concatenate(each) for each in parts])
        views = np.where(np.ptp(values, axis=0) > 0, np.repeat(_VIEWS, [len(each) for each in parts[0]]), -1)
        sorts = np.unique([case.verdict if case.sizes else case.name for case in cases.members], return_inverse=True)[1]
        conditions = Conditions.of([each.observation for each in sightings])
        likeness = Likeness.fit(values[:, np.isin(views, _LIKENED)], conditions, labels, sorts)
        mean = np.nan_to_num(values.mean(axis=0))
        slopes, guesses = _discriminant(values - mean, views, np.eye(len(cases))[labels])
        usual = np.array([*(1 / math.sqrt(np.sum(views == view) + 1) for view in _LIKENED), *_USUAL_WEIGHTS])
        fitted = cls(cases, likeness, counts, views, mean, slopes, usual, np.zeros(len(_LIKENED)))
        votes, misfits = map(np.array, zip(*map(fitted._votes, likeness.left_out(), guesses, sightings), strict=True))
        rows = np.flatnonzero(np.bincount(labels)[labels] > 1)
        weights = _weights(votes[rows], labels[rows], usual)
        return replace(fitted, weights=weights, misfits=misfits[rows, labels[rows]].max(axis=0, initial=0) + _MARGIN)

    def revised(self, diagnosis: Diagnosis, sighting: Sighting, false_alarm_rate: float) -> Diagnosis:
        """With the likeliest case, and with its fault if the recording is as like it as its examples are.

        No alarm is taken back, since the labelled cases are not all the faults there can be. One is added at odds of
        1 / `false_alarm_rate`, which a healthy recording reaches less often than that.
        """
        values = np.concatenate(_features(sighting, self.counts))
        fit = self.likeness(values[np.isin(self.views, _LIKENED)], Conditions.of([sighting.observation]))
        votes, misfits = self._votes(fit, np.nan_to_num(values - self.mean) @ self.slopes, sighting)
        beliefs = log_softmax(votes @ self.weights)
        found = self.cases.diagnosis(np.exp(beliefs), diagnosis.name, diagnosis.notes)
        if found.state != FAULTY:
            overruled = diagnosis.state == FAULTY and found.state == HEALTHY
            return diagnosis if overruled else replace(diagnosis, case=found.case)
        score = diagnosis.score
        if any(case.state == HEALTHY for case in self.cases.members):
            # At a load where only faults were recorded, the load itself speaks for them.
            doubt = 2 if sighting.findings.standing in (NEW_LOAD, FAR_LOAD) else 1
            odds = found.score / -math.log(false_alarm_rate**doubt)
            score = max(score, min(odds, 1 + math.log(max(odds, 1))))
        if score > 1 and (misfits[beliefs.argmax()] <= self.misfits).all():
            evidence = (f'it is like the labelled case "{found.case}"', *diagnosis.evidence)
            return replace(
                found, score=score, evidence=evidence, teeth=diagnosis.teeth, departures=diagnosis.departures
            )
        if score > 1 and diagnosis.state == HEALTHY:
            diagnosis = replace(diagnosis, state=FAULTY, kind=UNKNOWN)
        note = "it is unlike every labelled case" if score > 1 else "it is nearest a faulty case, but short of an alarm"
        return replace(diagnosis, score=score, case=found.case, notes=(*diagnosis.notes, note))

    def _votes(self, fit: tuple[Array, Array], guess: Array, sighting: Sighting) -> tuple[Array, Array]:
        """Cases × votes, and cases × views: the logarithm of the mean squared error."""
        (fits, squares), members, odds = fit, self.cases.members, sighting.probabilities
        views = (self.views[np.isin(self.views, _LIKENED), None] == _LIKENED).astype(float)
        simulated = np.log([odds.get(case.verdict, odds[UNKNOWN]) + 1e-3 for case in members])
        votes = np.column_stack([np.nan_to_num(fits) @ views, guess, simulated])
        misfits = np.log((np.nan_to_num(np.minimum(squares, 100)) @ views + 1) / (np.isfinite(squares) @ views + 1))
        # A healthy example was held against a baseline that lacked it, so its profiles are unlike a later recording's.
        healthy = np.array([case.state == HEALTHY for case in members])
        votes[healthy, _PROFILES], misfits[healthy, _PROFILES] = votes[~healthy, _PROFILES].max(), 0
        misfits[:, _PATTERN] = 0  # a few examples tell too little of the scatter of single lines
        return votes, misfits


def affordable(examples: Examples) -> Examples:
    """So many of each case, taken evenly, that they are at most _MOST in all."""
    if len(examples) <= _MOST:
        return examples
    labels = Cases.of(examples.truths)[1]
    groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    each = max(_MOST // len(groups), 2)
    return examples.take(sorted(group[place] for group in groups for place in evenly(len(group), each)))


def _features(sighting: Sighting, counts: tuple[int, ...]) -> list[Array]:
    """Of each view, as logarithms. The pattern is each line over its neighbours; its clearance, over the noise."""
    observation, findings, parts = sighting.observation, sighting.findings, []
    for family, count in enumerate(counts):
        lines, noise = (part[:, 1:count] for part in observation.lines(family))
        levels, floor = np.log([np.abs(lines) ** 2 + noise, noise]) / 2
        missing = (0, 0), (0, 0), (0, max(count - 1, 0) - lines.shape[1])
        own = levels - uniform_filter1d(levels, _SMOOTHING), levels - floor, floor
        parts.append(np.pad(own, missing, constant_values=np.nan))
    pattern, clearance, noise = np.concatenate(parts, axis=2)
    teeth = np.log(np.concatenate(list(findings.teeth.values())) + 1)
    return [
        each.ravel() for each in (findings.clues[:, :VALUES], teeth, pattern, observation.features, clearance, noise)
    ]


def _discriminant(values: Array, views: Array, targets: Array) -> tuple[Array, Array]:
    """The sum of a ridge regression on each view: features × cases, and what it makes of each example if left out."""
    slopes, guesses = np.zeros((len(views), targets.shape[1])), np.zeros_like(targets)
    for view in _DISCRIMINATED:
        own = values[:, views == view]
        scaled = own / (own.std(axis=0) + _LEAST_SCATTER) ** 2 / max(own.shape[1], 1)
        inverse = np.linalg.inv(own @ scaled.T + 1 + _RIDGE * np.eye(len(own)))
        slopes[views == view] = scaled.T @ (duals := inverse @ targets)
        guesses += targets - duals / np.diag(inverse)[:, None] - duals.sum(axis=0)
    return slopes, guesses


def _weights(votes: Array, labels: Array, usual: Array) -> Array:
    from scipy.optimize import minimize

    def loss(logs: Array) -> float:
        beliefs = log_softmax(votes @ (usual * np.exp(logs)), axis=1)
        return float(_PRIOR * logs @ logs / 2 - beliefs[np.arange(len(labels)), labels].sum())

    return np.asarray(usual * np.exp(minimize(loss, np.zeros(len(usual)), method="L-BFGS-B").x))
