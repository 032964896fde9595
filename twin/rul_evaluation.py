"""A trained twin's RUL models, scored on recordings of units that ran to failure."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from geartwin.fleet import Unit, split_units, unit_asker
from geartwin.prognosis.comparison import FLEET, Followed, RulComparison, fleet_estimate
from geartwin.prognosis.indices.limits import Condition
from geartwin.recordings import read_recordings, truths_of
from geartwin.simulation.aliases import Array, Progress, no_progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.twin import Twin


def evaluate_rul(
    twin: Twin | str | PathLike[str],
    recordings: Any,
    models: str | Sequence[str] = "all",
    start: float = 0.2,
    workers: Workers = None,
    progress: Progress = no_progress,
) -> RulComparison:
    """Ask each model after every recording, and score it from a share `start` of each life on.

    `recordings` are a data set of lives, or a manifest that gives each unit's `life`: a path, or what `read_recordings`
    gives. Each unit's fleet, for the baseline, is the other units at its speed and load, or else all others.
    """
    if not 0 <= start < 1:
        raise InputError(f"The start is {start}. Give a share of life from 0 to below 1, such as 0.2.")
    twin = twin if isinstance(twin, Twin) else Twin.open(str(twin))
    recordings = read_recordings(recordings) if isinstance(recordings, str | PathLike) else recordings
    named = [name for text in ([models] if isinstance(models, str) else models) for name in text.split(",")]
    names = [each for name in named for each in ((twin.prognosers or [None]) if name == "all" else [name])]
    askers = {name: unit_asker(twin.prognoser(name), recordings, [None], None, each=True) for name in names}
    every = [(unit, _life(unit)) for unit in split_units(recordings)]
    if not (failed := [(unit, life) for unit, life in every if life]):
        raise InputError(
            "No unit is known to have failed. Give simulated lives, or each unit's `life` in the manifest."
        )

    units: dict[str, list[Followed]] = {}
    indices: dict[str, list[Array]] = {}
    for name, ask in askers.items():
        for followed, index in parallel_map(partial(_follow, ask), failed, workers):
            units.setdefault(str(name), []).append(followed)
            indices.setdefault(str(name), []).append(index)
            progress(f"Asking {name}", len(units[str(name)]), len(failed))
    if len(failed) > 1:
        units[FLEET] = _from_the_fleet(next(iter(units.values())), [_condition(twin, unit) for unit, _ in failed])
    return RulComparison(units, indices, start, len(every) - len(failed))


def _life(unit: Unit) -> float | None:
    name, recordings = unit
    lives = {None if truth.censored else truth.life for truth in truths_of(recordings) if truth and truth.life}
    if len(lives) > 1:
        raise InputError(f"{name or 'The recordings'} has {len(lives)} lives. Give each life a unit_id of its own.")
    return lives.pop() if lives else None


def _follow(ask: Any, job: tuple[Unit, float]) -> tuple[Followed, Array]:
    """The health index is a model's first trend, as it stood after each recording."""
    (answers,) = ask(job[0])
    trends = [answer.trends[0] for answer in answers if answer.trends]
    index = np.array([trend.values[-1] for trend in trends if trend.name == trends[-1].name])
    return Followed([replace(answer, trends=()) for answer in answers], job[1]), index


def _condition(twin: Twin, unit: Unit) -> Condition | None:
    try:
        return Condition.of(unit[1][0], twin.gearbox)
    except InputError:  # the models have said what is wrong with it
        return None


def _from_the_fleet(units: list[Followed], conditions: list[Condition | None]) -> list[Followed]:
    lives, found = np.array([unit.life for unit in units]), []
    for index, (unit, own) in enumerate(zip(units, conditions, strict=True)):
        others = np.arange(len(units)) != index
        alike = others & [bool(own and each and own.matches(each)) for each in conditions]
        fleet = lives[alike if alike.any() else others]
        found.append(Followed([fleet_estimate(fleet, each.age) for each in unit.estimates], unit.life))
    return found
