"""Diagnosis in three stages: is it faulty, of which type (kind and gear), and how badly."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from geartwin.diagnosis.examples import Examples
from geartwin.diagnosis.methods.cases import Cases, alarm_diagnosis
from geartwin.diagnosis.methods.scope import Scope
from geartwin.diagnosis.model import Model
from geartwin.diagnosis.result import HEALTHY, Diagnosis
from geartwin.simulation.aliases import Array
from geartwin.simulation.recording import Recording


@dataclass(frozen=True, eq=False)
class Votes:
    """`alarm` is the detector's score over its threshold. `choices` has probabilities for each of `Faults.choices`."""

    alarm: float
    choices: tuple[Array, ...]


@dataclass(frozen=True)
class Faults:
    """The faulty cases, and the numbers of those that make up each type."""

    cases: Cases
    types: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, examples: Examples) -> tuple[Self, Array]:
        """The faults, and each example's case number: −1 for a healthy one."""
        faulty = [index for index, truth in enumerate(examples.truths) if truth.state != HEALTHY]
        labels = np.full(len(examples), -1)
        cases, labels[faulty] = Cases.of(examples.take(faulty).truths)
        types: dict[str, tuple[int, ...]] = {}
        for number, case in enumerate(cases.members):
            types[case.verdict] = (*types.get(case.verdict, ()), number)
        return cls(cases, tuple(types.values())), labels

    @property
    def choices(self) -> list[tuple[tuple[int, ...], ...]]:
        """First that of the type, then that of the case within each type. Each alternative is a group of cases."""
        within = [tuple((case,) for case in members) for members in self.types]
        return [self.types, *within] if self.types else []

    def tasks(self, labels: Array) -> Iterator[tuple[Array, Array]]:
        """For each choice: the examples that it is about, and the right alternative of each."""
        for groups in self.choices:
            belongs = np.array([np.isin(labels, group) for group in groups])
            rows = np.flatnonzero(belongs.any(axis=0))
            yield rows, belongs[:, rows].argmax(axis=0)

    def probabilities(self, votes: Votes) -> Array:
        """Of each case, given that there is a fault."""
        joint = np.empty(len(self.cases))
        for members, share, within in zip(self.types, votes.choices[0], votes.choices[1:], strict=True):
            joint[list(members)] = share * within
        return joint


@dataclass(frozen=True, eq=False)
class Staged(Model):
    """A detector that knows only health, and classifiers that know only faults."""

    needs_faults = False
    scope: Scope = field(repr=False)
    faults: Faults = field(repr=False)

    @abstractmethod
    def votes(self, recording: Recording) -> Votes:
        """Each stage's answer, whatever the stage before it said."""

    def diagnose(self, recording: Recording) -> Diagnosis:
        votes, notes = self.votes(recording), self.scope.notes(recording)
        if votes.alarm <= 1 or not votes.choices:
            return alarm_diagnosis(votes.alarm, recording.name, notes)
        named = self.faults.cases.diagnosis(self.faults.probabilities(votes), recording.name, notes)
        return replace(named, score=votes.alarm)
