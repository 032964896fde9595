"""Folds for cross-validation. Whole recordings, units or conditions go to one side, never windows of them."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from geartwin.diagnosis.examples import Examples
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.recording import Recording

SAME_CONDITION = 0.05
"""Speeds or torques within this share of each other are one setting: a motor's slip moves the speed by less."""


@dataclass(frozen=True, eq=False)
class Fold:
    """The places of the examples to train on, and of those to test."""

    train: Array = field(repr=False)
    test: Array = field(repr=False)


def _settings(values: Sequence[float | None]) -> list[Hashable]:
    """Each value's setting, named by its lowest value."""
    lowest, setting = -math.inf, {}
    for value in sorted({value for value in values if value is not None}):
        if abs(value - lowest) > SAME_CONDITION * abs(value):
            lowest = value
        setting[value] = lowest
    return [None if value is None else setting[value] for value in values]


def _speeds(recordings: Sequence[Recording]) -> list[Hashable]:
    return _settings([each.speed for each in recordings])


def _loads(recordings: Sequence[Recording]) -> list[Hashable]:
    torques = _settings([each.torque for each in recordings])
    return [each.load or torque for each, torque in zip(recordings, torques, strict=True)]


def _sources(recordings: Sequence[Recording]) -> list[Hashable]:
    """Recordings of one name are parts of one file, or that file twice."""
    return [index if each.name == Recording.name else each.name for index, each in enumerate(recordings)]


_GROUPS: dict[str, Callable[[Sequence[Recording]], list[Hashable]]] = {
    "unit": lambda recordings: [each.unit_id for each in recordings],
    "condition": lambda recordings: list(zip(_speeds(recordings), _loads(recordings), strict=True)),
    "recording": _sources,
    "speed": _speeds,
    "load": _loads,
}
SPLITS = (*_GROUPS, "fault")


def strictest_split(recordings: Sequence[Recording]) -> str:
    """By unit if there are several, else by condition if there are several, else by recording."""
    return next((by for by in ("unit", "condition") if len(set(_GROUPS[by](recordings))) > 1), "recording")


def check_split(by: str, count: int) -> None:
    """Refuse a way or a number of folds that no data could be split by."""
    if by not in SPLITS:
        raise InputError(f'"{by}" is not a way to split. {suggest(by, SPLITS)}')
    if count < 2:
        raise InputError(f"Cross-validation takes 2 folds or more, not {count}.")


def make_folds(examples: Examples, by: str, count: int = 5, seed: int = 0) -> list[Fold]:
    """At most `count` folds, which test each example once and share each case out as evenly as the groups allow.

    By "fault", each faulty case is left out in turn and tested alone, so that the method has never seen it.
    """
    check_split(by, count)
    cases, rng = _numbered([truth.case for truth in examples.truths]), np.random.default_rng(seed)
    if by == "fault":
        faulty = rng.permutation(np.unique(cases[[truth.state == "faulty" for truth in examples.truths]]))
        if not len(faulty):
            raise InputError("No recording is labelled faulty, so no fault can be left out. Split in another way.")
        tested = [np.isin(cases, part) for part in np.array_split(faulty, min(count, len(faulty)))]
    else:
        groups = _numbered(_GROUPS[by](examples.recordings))
        if not groups.any():
            raise InputError(f"All recordings have the same {by}, or none is stated. Split in another way.")
        count = min(count, groups.max() + 1)
        tested = list(_deal(groups, cases, count, rng)[groups] == np.arange(count)[:, None])
    return [Fold(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]


def _numbered(keys: Sequence[Hashable]) -> Array:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], int)


def _deal(groups: Array, cases: Array, count: int, rng: np.random.Generator) -> Array:
    """Each group's fold: dealt in turn like cards, in random order within the groups that begin with one case."""
    _, first = np.unique(groups, return_index=True)
    folds = np.empty(len(first), int)
    folds[np.lexsort((rng.random(len(first)), cases[first]))] = np.arange(len(first)) % count
    return folds
