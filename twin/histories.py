"""Histories of a health index from tables, and their RUL."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from geartwin.prognosis.degradation.choice import history_rul
from geartwin.prognosis.degradation.history import History
from geartwin.prognosis.rul import Rul
from geartwin.readers.channel import name_and_unit
from geartwin.readers.table import read_rows, read_table, to_number
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.spec.quantities import plain_text

if TYPE_CHECKING:
    from pandas import DataFrame, Index


@dataclass(frozen=True)
class Columns:
    """The headings of a table of histories. Case, and a unit of measure in brackets, do not matter."""

    time: str = "time"
    value: str = "value"
    unit: str = "unit"


@dataclass(frozen=True)
class _Table:
    path: Path
    histories: list[History]
    measures: tuple[str | None, ...]
    """The units of measure that the headings of time and value give."""


def read_histories(path: str | Path, columns: Columns | None = None) -> list[History]:
    """One history for each unit of a table, or one in all if it names no units. Rows without a value are skipped."""
    return _read(Path(path), columns or Columns()).histories


def table_rul(
    history: str | Path,
    threshold: float,
    fleet: str | Path | None = None,
    *,
    model: str | None = None,
    shape: float | None = None,
    unit_id: str | None = None,
    columns: Columns | None = None,
    at: float | None = None,
    falling: bool = False,
) -> Rul:
    """The RUL from a table, in its own time unit, at its last reading or the last one up to `at`.

    `unit_id` picks one unit of the table; the others are its fleet, unless `fleet` names a table. A unit is never
    part of its own fleet. A `falling` index fails when it drops to the threshold.
    """
    columns = columns or Columns()
    table = _read(Path(history), columns)
    own = _pick(table, unit_id)
    others = table if fleet is None else _read(Path(fleet), columns, units_required=True)
    for mine, theirs in zip(table.measures, others.measures, strict=True):
        if mine and theirs and mine != theirs:
            raise InputError(f'{history} has a column in "{mine}" that {fleet} has in "{theirs}". Convert one.')
    mates = [unit for unit in others.histories if unit.unit_id != own.unit_id]
    if at is not None and not len(own := own.until(at)):
        raise InputError(f"{history} has no reading by the time {at:g}. Give a later one.")
    if falling:
        own, *mates = (replace(unit, values=-unit.values) for unit in (own, *mates))
    answer = history_rul(own, -threshold if falling else threshold, mates, model, shape)
    notes = answer.notes
    if answer.status == "past_threshold" and own.values[0] >= answer.trends[0].threshold and not falling:
        notes += ("So was the first reading. If this index falls towards its threshold, give --falling.",)
    trends = tuple(replace(trend, name="−" * falling + columns.value) for trend in answer.trends)
    return replace(answer, notes=notes, trends=trends)


def _pick(table: _Table, unit_id: str | None) -> History:
    names = [str(unit.unit_id) for unit in table.histories if unit.unit_id is not None]
    if unit_id is None:
        if len(names) > 1:
            raise InputError(f'{table.path} holds {len(names)} units. Choose one, as in --unit "{names[0]}".')
        return table.histories[0]
    if (name := _unit_name(unit_id)) not in names:
        raise InputError(f'{table.path} has no unit "{unit_id}". {suggest(unit_id, names)}')
    return table.histories[names.index(name)]


def _read(path: Path, columns: Columns, units_required: bool = False) -> _Table:
    table = read_table(path)
    time, value = (_heading(path, table, role, getattr(columns, role)) for role in ("time", "value"))
    has_units = units_required or columns.unit != Columns.unit or _matches(table, columns.unit)
    unit = _heading(path, table, "unit", columns.unit) if has_units else None
    _check_numbers(path, table, time, "operating time since new")
    _check_numbers(path, table, value, "reading")
    table = table[table[value].notna()]
    if table.empty:
        raise InputError(f'{path} has no readings in "{value}". Add some.')
    names = _unit_names(path, unit, table) if unit else None
    _refuse(path, table.index[table[time].isna()], f'"{time}" is empty. Fill it in, or remove the row.')
    _refuse(path, table.index[table[time] < 0], f'"{time}" is negative. Count from 0, when the unit was new.')
    if names is not None:
        _refuse(path, table.index[names == ""], f'"{unit}" is empty. Name the unit in every row.')
    groups = [(None, table)] if names is None else table.groupby(names)
    histories = [History.of(rows[time], rows[value], name) for name, rows in groups]
    return _Table(path, histories, tuple(name_and_unit(heading)[1] for heading in (time, value)))


def _matches(table: "DataFrame", name: str) -> list[str]:
    alike = [heading for heading in table if name_and_unit(heading)[0].casefold() == name.casefold()]
    return [name] if name in table else alike


def _heading(path: Path, table: "DataFrame", role: str, name: str) -> str:
    if len(found := _matches(table, name)) != 1:
        raise InputError(
            f'{path} has {len(found) or "no"} column{"s" * bool(found)} "{name}". '
            f"Give --{role}-column with one of: {', '.join(table)}."
        )
    return found[0]


def _check_numbers(path: Path, table: "DataFrame", heading: str, meaning: str) -> None:
    cells = table[heading]
    if cells.dtype != float:
        texts = ([line for line, cell in cells.items() if to_number(cell, mark) is None] for mark in ".,")
        line = min(texts, key=lambda lines: len(lines) or len(cells) + 1)[0]
        raise InputError(
            f'{path}:{line}: "{heading}" is "{cells[line]}". '
            f"Write the {meaning} as a plain number, without a unit or thousands marks."
        )
    _refuse(path, table.index[np.isinf(cells)], f'"{heading}" is infinite. Mend it, or remove the row.')


def _refuse(path: Path, lines: Sequence[int], message: str) -> None:
    if len(lines):
        raise InputError(f"{path}:{lines[0]}: {message}")


def _unit_names(path: Path, heading: str, table: "DataFrame") -> "Index":
    """From the cells as they were written: read as numbers, 1.1 and 1.10 would be one unit."""
    _, rows = read_rows(path)
    return table.index.map(lambda line: _unit_name(rows[line][heading]))


def _unit_name(cell: str) -> str:
    """Spreadsheets turn 07 into 7 and 7.0, so those name one unit."""
    return re.sub(r"^0*(\d+)(?:[.,]0+)?$", r"\1", plain_text(str(cell)).strip())
