"""The health states that a classifier tells apart, and its probabilities turned into a `Diagnosis`."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from geartwin.diagnosis.result import FAULTY, HEALTHY, Diagnosis, verdict_of
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.truth import Truth

_MOST_SIZES = 8  # classes of one kind on one gear; more sizes, as from a life, are pooled into so many


@dataclass(frozen=True)
class Case:
    """One class: its name, and its leading fault with the lowest, median and highest size among its examples."""

    name: str
    state: str
    kind: str
    gear: str | None
    sizes: tuple[float, ...]

    @property
    def verdict(self) -> str:
        return verdict_of(self.kind, self.gear)


@dataclass(frozen=True)
class Cases:
    """The classes, in the order of their numbers."""

    members: tuple[Case, ...]

    @classmethod
    def of(cls, truths: Sequence[Truth]) -> tuple[Self, Array]:
        """The classes, and each truth's number. Which tooth has a fault does not make a class of its own."""
        sizes = defaultdict(list)
        for truth in truths:
            if truth.faults:
                sizes[truth.kind, truth.gear].append(truth.severity)
        edges = {key: _edges(values) for key, values in sizes.items()}
        classes: dict[Hashable, list[int]] = defaultdict(list)
        for index, truth in enumerate(truths):
            faults = frozenset((vars(fault)["kind"], fault.gear) for fault in truth.all_faults)
            level = int(np.searchsorted(edges[truth.kind, truth.gear], truth.severity)) if truth.faults else None
            classes[truth.name or (truth.state, faults, level)].append(index)
        labels = np.empty(len(truths), int)
        for number, members in enumerate(classes.values()):
            labels[members] = number
        return cls(tuple(_case([truths[index] for index in members]) for members in classes.values())), labels

    @classmethod
    def to_classify(cls, truths: Sequence[Truth]) -> tuple[Self, Array]:
        """The same, for a method that needs two classes."""
        cases, labels = cls.of(truths)
        if len(cases) < 2:
            raise InputError("It needs labelled recordings of two health states or more. Add faulty ones.")
        return cases, labels

    def __len__(self) -> int:
        return len(self.members)

    def diagnosis(self, probabilities: Array, name: str, notes: tuple[str, ...]) -> Diagnosis:
        """The likeliest state, then its likeliest kind and gear, then their likeliest case.

        The score is the log odds against health.
        """
        probabilities = probabilities / probabilities.sum()
        running = np.ones(len(self), bool)
        for keys in ([case.state for case in self.members], [case.verdict for case in self.members]):
            groups = np.unique(keys, return_inverse=True)[1]
            running &= groups == np.bincount(groups, probabilities * running).argmax()
        case = self.members[np.argmax(probabilities * running)]
        healthy = np.array([each.state == HEALTHY for each in self.members])
        odds = (probabilities[~healthy].sum() + 1e-300) / (probabilities[healthy].sum() + 1e-300)
        return Diagnosis(
            case.state,
            float(np.log(odds)),
            case.gear,
            case.kind,
            severity=case.sizes[1] if case.sizes else None,
            severity_interval=self._interval(probabilities * running) if case.sizes else None,
            case=case.name,
            probabilities={each.name: float(share) for each, share in zip(self.members, probabilities, strict=True)},
            notes=notes,
            name=name,
        )

    def _interval(self, weights: Array) -> tuple[float, float]:
        """From the size class at 5 % of the probability to that at 95 %."""
        sized = sorted((case.sizes, weight) for case, weight in zip(self.members, weights, strict=True) if case.sizes)
        totals = np.cumsum([weight for _, weight in sized])
        low, high = np.searchsorted(totals, np.array([0.05, 0.95]) * totals[-1])
        return sized[low][0][0], sized[high][0][2]


def alarm_diagnosis(alarm: float, name: str, notes: tuple[str, ...]) -> Diagnosis:
    """Of a detector, whose score over its threshold is `alarm`."""
    return Diagnosis(FAULTY if alarm > 1 else HEALTHY, alarm, notes=notes, name=name)


def _edges(sizes: list[float]) -> Array:
    distinct = np.unique(sizes)
    return distinct if len(distinct) <= _MOST_SIZES else np.quantile(sizes, np.arange(1, _MOST_SIZES) / _MOST_SIZES)


def _case(truths: list[Truth]) -> Case:
    """Named after its commonest health state or, among equals, that of median size."""
    truths = sorted(truths, key=lambda truth: truth.severity if truth.faults else 0.0)
    names, middle = Counter(truth.case for truth in truths), truths[len(truths) // 2]
    typical = max([middle, *truths], key=lambda truth: names[truth.case])
    sizes = tuple(truth.severity for truth in (truths[0], middle, truths[-1]))
    return Case(
        typical.case, typical.state, typical.kind, typical.gear, sizes if all(each.faults for each in truths) else ()
    )
