"""From simulated lives to histories of a health index, its limits, and the process that it follows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from geartwin.diagnosis.examples import Examples
from geartwin.diagnosis.methods.scope import Scope
from geartwin.diagnosis.model import Training
from geartwin.prognosis.degradation.history import History
from geartwin.prognosis.degradation.models import FleetModel
from geartwin.prognosis.indices.limits import SHARES, Condition, Limits
from geartwin.prognosis.prognoser import Lives, age_of
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import collect, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

_SURVEYED = 40  # recordings from which the channels, the range of conditions and the angle grid are taken
_FEWEST_READINGS = 4


class _Row(NamedTuple):
    unit_id: str | None
    age: float
    condition: Condition
    features: Any


class Unit(NamedTuple):
    """One life's recordings at the condition of its first: their numbers, ages and features. `life` is None if it
    did not fail.
    """

    numbers: Sequence[int]
    ages: Sequence[float]
    features: Sequence[Any]
    condition: Condition
    life: float | None


def life_numbers(lives: Lives, most: int | None = None) -> list[int]:
    """Which recordings are of lives; `most` of them, evenly spread."""
    numbers = [number for number, truth in enumerate(lives.truths) if truth.life is not None]
    if all(lives.truths[number].censored for number in numbers):
        raise InputError("No unit was run to failure. Give a scenario with `life`, and a horizon that units fail in.")
    places = np.linspace(0, len(numbers) - 1, min(most or len(numbers), len(numbers)))
    return [numbers[round(place)] for place in places]


def scope_of(lives: Lives) -> Scope:
    numbers = life_numbers(lives, _SURVEYED)
    examples = Examples([lives.recordings[number] for number in numbers], [lives.truths[number] for number in numbers])
    return Scope.of(Training(lives.gearbox, examples, Examples(), workers=1))


def read_units(lives: Lives, features: Callable[[Recording], Any]) -> list[Unit]:
    """Goes once through the recordings, and keeps only their features."""
    numbers = life_numbers(lives)
    task = partial(_read, lives.gearbox, features)
    parts = (lives.recordings[number : number + 1] for number in numbers)  # a lazy slice is simulated by its worker
    read = collect(parallel_map(task, parts, lives.workers), lives.progress, "Reading lives", len(numbers))
    rows = dict(zip(numbers, read, strict=True))
    by_unit: dict[str | None, list[int]] = defaultdict(list)
    for number, row in rows.items():
        by_unit[row.unit_id].append(number)
    units = []
    for unit_id, every in by_unit.items():
        if len({lives.truths[number].life for number in every}) > 1:
            raise InputError(f"Several lives share the unit_id {unit_id}. Give each its own.")
        every.sort(key=lambda number: rows[number].age)
        condition, truth = rows[every[0]].condition, lives.truths[every[0]]
        own = [number for number in every if rows[number].condition.matches(condition)]
        ages, kept = [rows[number].age for number in own], [rows[number].features for number in own]
        ends_early = truth.censored or ages[-1] < 0.9 * rows[every[-1]].age  # its last index says nothing of the limit
        if len(set(ages)) >= _FEWEST_READINGS:
            units.append(Unit(own, ages, kept, condition, None if ends_early else truth.life))
    if all(unit.life is None for unit in units):
        raise InputError(
            f"No life has {_FEWEST_READINGS} recordings or more at one speed and load, from new until it failed. "
            "Record more often, at a steady condition."
        )
    return units


def fit_fleet(
    units: Sequence[Unit], indices: Sequence[Sequence[float]], model: str, shape: float | None, one_limit: bool
) -> tuple[Limits, FleetModel]:
    """From each unit's index at its recordings after the first. `one_limit` is the least index at any failure."""
    histories = [History.of(unit.ages[1:], values) for unit, values in zip(units, indices, strict=True)]
    failed = [(unit.condition, history, unit.life) for unit, history in zip(units, histories, strict=True) if unit.life]
    finals = np.array([_final(history, life) for _, history, life in failed])
    curves = np.array([np.interp(SHARES * life, history.times, history.values) for _, history, life in failed])
    limits = Limits.fixed(finals.min()) if one_limit else Limits.fit([each[0] for each in failed], curves, finals)
    shares = [
        replace(history, values=limits.shares(history.values, unit.condition))
        for unit, history in zip(units, histories, strict=True)
    ]
    return limits, FleetModel.fit(shares, 1.0, model, shape)


def _read(gearbox: Gearbox, features: Callable[[Recording], Any], part: Sequence[Recording]) -> _Row:
    recording = part[0]
    return _Row(recording.unit_id, age_of(recording), Condition.of(recording, gearbox), features(recording))


def _final(history: History, life: float) -> float:
    """The index at failure, which comes a little after the last recording."""
    last = history[-3:]
    return float(max(np.polyfit(last.times - life, last.values, 1)[1], last.values.mean()))
