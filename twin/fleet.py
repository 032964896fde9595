"""The RUL of each unit among some recordings. A unit is one task, so a fleet needs no more memory than a unit does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from geartwin.prognosis.particles.filter import TwinFilter
from geartwin.prognosis.particles.loads import LoadLog
from geartwin.prognosis.prognoser import Prognoser
from geartwin.prognosis.ranking import by_risk
from geartwin.prognosis.rul import Rul
from geartwin.recordings import Recordings, check_gears
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.store.dataset import DataSet

Unit = tuple[str | None, Sequence[Recording]]


def unit_rul(prognoser: Prognoser, recordings: Sequence[Recording], future: Any = None, load_log: Any = None) -> Rul:
    """At the last recording of one unit."""
    if len(units := list(split_units(recordings))) > 1:
        raise InputError(
            f"These recordings are of {len(units)} units, such as {units[0][0]}. Give those of one, or use fleet_rul."
        )
    return fleet_answers(prognoser, recordings, [future], load_log, workers=1)[0][0][0]


def fleet_rul(
    prognoser: Prognoser,
    recordings: Sequence[Recording],
    future: Any = None,
    load_log: Any = None,
    risk: float = 0.05,
    workers: Workers = None,
) -> list[Rul]:
    """At each unit's last recording, in the order in which they must be stopped to keep within this risk."""
    (answers,) = fleet_answers(prognoser, recordings, [future], load_log, workers=workers)
    return by_risk([own[-1] for own in answers], risk)


def fleet_answers(
    prognoser: Prognoser,
    recordings: Sequence[Recording],
    plans: Sequence[Any] = (None,),
    load_log: Any = None,
    each: bool = False,
    workers: Workers = None,
) -> list[list[list[Rul]]]:
    """For each plan and each unit: the last answer, or that after `each` recording.

    In a fleet, a unit none of whose recordings can be used gets a status that says so, and the others their answers.
    """
    ask, units = unit_asker(prognoser, recordings, plans, load_log, each), list(split_units(recordings))
    one_of_many = partial(_one_of_many, ask, prognoser.name, len(plans))
    answers = parallel_map(one_of_many, units, workers) if len(units) > 1 else parallel_map(ask, units, 1)
    return [list(of_a_plan) for of_a_plan in zip(*answers, strict=True)]


def unit_asker(
    prognoser: Prognoser, recordings: Sequence[Recording], plans: Sequence[Any], load_log: Any, each: bool = False
) -> Callable[[Unit], list[list[Rul]]]:
    """Checks what holds for all the units. The function that it returns gives one unit's answers for each plan."""
    if not len(recordings):
        raise InputError("An RUL needs a recording, and there is none. Give at least one.")
    logs: dict[str | None, LoadLog] = {}
    if isinstance(prognoser, TwinFilter):
        check_gears(recordings, prognoser.probe.gearbox)
    if load_log is not None or any(plan is not None for plan in plans):
        if not isinstance(prognoser, TwinFilter):
            raise InputError(f'"{prognoser.name}" knows no physics, so it takes no plan or load log. Use "twin".')
        from geartwin.readers.duties import read_load_logs, read_plan

        gearbox = prognoser.probe.gearbox
        plans = [None if plan is None else read_plan(plan, gearbox) for plan in plans]
        logs = {} if load_log is None else read_load_logs(load_log, gearbox)
    if logs and None not in logs and logs.keys().isdisjoint(name for name, _ in split_units(recordings)):
        raise InputError(
            f"The load log is of other units, such as {next(iter(logs))}. Give each recording its unit_id."
        )
    return partial(_answers, prognoser, plans, logs, each)


def split_units(recordings: Sequence[Recording]) -> Iterator[Unit]:
    """Each unit's name and recordings. Files stay unread."""
    if isinstance(recordings, Recordings):
        names = [file.entry.unit_id for file in recordings.files]
    else:
        names = recordings.unit_ids if isinstance(recordings, DataSet) else [each.unit_id for each in recordings]
    places: dict[str | None, list[int]] = {}
    for index, name in enumerate(names):
        places.setdefault(name, []).append(index)
    for name, own in places.items():
        if isinstance(recordings, Recordings):
            yield name, Recordings(tuple(recordings.files[index] for index in own), recordings.loads)
        elif own[-1] - own[0] == len(own) - 1:
            yield name, recordings[own[0] : own[-1] + 1]
        else:
            yield name, recordings[own] if isinstance(recordings, DataSet) else [recordings[index] for index in own]


def _answers(prognoser: Any, plans: Sequence[Any], logs: dict[Any, LoadLog], each: bool, unit: Unit) -> list[list[Rul]]:
    name, recordings = unit
    log = logs.get(name, logs.get(None))
    if not isinstance(prognoser, TwinFilter):
        return [list(prognoser.ruls(recordings)) if each else [prognoser.rul(recordings)]]
    if each:
        return [list(prognoser.ruls(recordings, plan, log)) for plan in plans]
    monitor = prognoser.follow(recordings, log)
    return [[monitor.rul(plan)] for plan in plans]


def _one_of_many(ask: Callable[[Unit], list[list[Rul]]], model: str, plans: int, unit: Unit) -> list[list[Rul]]:
    try:
        return [[replace(answer, trends=()) for answer in own] for own in ask(unit)]
    except InputError as error:
        return [[Rul("unusable", 0.0, model=model, notes=(str(error),), unit_id=unit[0])]] * plans
