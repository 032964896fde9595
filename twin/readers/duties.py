"""Planned duties and load logs, from their files."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from geartwin.file_checks import is_yaml
from geartwin.prognosis.particles.loads import LoadLog
from geartwin.readers.channel import name_and_unit
from geartwin.readers.documents import Arguments, read_document
from geartwin.readers.failures import blaming, explained
from geartwin.readers.table import read_rows, to_number
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.spec import units
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.model import Spec
from geartwin.simulation.spec.operation import Operation, is_load_name
from geartwin.simulation.spec.quantities import SPEED, TIME, TORQUE, Quantity

_COLUMNS = {"age": TIME, "speed": SPEED, "torque": TORQUE}
_UNIT_COLUMNS = ("unit_id", "unit")


class _Wrapped(Spec):
    operation: Operation


def read_plan(source: Any, gearbox: Gearbox) -> LoadLog:
    """From YAML or a mapping that is written as a scenario's `operation`: `speed` and `torque`, `blocks` or `table`."""
    if not isinstance(source, str | PathLike):
        given = Arguments(source).validate(Operation) if isinstance(source, Mapping) else source
        return LoadLog.of(given, gearbox)
    document = read_document(Path(source))
    operation = (
        document.validate(_Wrapped).operation if "operation" in document.content else document.validate(Operation)
    )
    with blaming(document.path):
        return LoadLog.of(operation, gearbox)


def read_load_logs(source: Any, gearbox: Gearbox) -> dict[str | None, LoadLog]:
    """Each unit's log; None stands for every unit.

    A table has the columns age, speed and torque, and perhaps unit; a row holds until the next. Anything else is read
    as a plan is, and its blocks follow each other from age 0.
    """
    if not isinstance(source, str | PathLike) or is_yaml(source):
        return {None: read_plan(source, gearbox)}
    path = Path(source)
    with explained(path):
        layout, rows = read_rows(path)
        if not rows:
            raise InputError("it has no rows. Give one for each change of speed or torque.")
        headings = {name_and_unit(heading)[0].lower(): heading for heading in next(iter(rows.values()))}
        if missing := next((name for name in _COLUMNS if name not in headings), None):
            raise InputError(f'it has no column "{missing}". {suggest(missing, headings)}')
        values = np.array(
            [
                [_value(row, headings[name], kind, layout.decimal, gearbox, line) for name, kind in _COLUMNS.items()]
                for line, row in rows.items()
            ]
        )
        unit = next((headings[name] for name in _UNIT_COLUMNS if name in headings), None)
        owners: dict[str | None, list[int]] = {}
        for index, row in enumerate(rows.values()):
            owners.setdefault(row[unit] if unit else None, []).append(index)
        return {owner: _log(values[own], np.array(list(rows))[own]) for owner, own in owners.items()}


def _value(row: dict[str, str], heading: str, kind: Quantity, decimal: str, gearbox: Gearbox, line: int) -> float:
    cell, unit = row[heading], name_and_unit(heading)[1]
    number = to_number(cell, decimal)
    try:
        if number is None and kind is TORQUE and is_load_name(cell):
            return gearbox.torque_of(cell)
        if number is None:
            value = units.to_si(cell.replace(decimal, "."), kind.si)
        elif unit is None:
            raise ValueError(f'it has no unit: head the column "{heading} ({kind.usual})"')
        else:
            value = number * units.scale(unit, kind.si)
        if not 0 <= value <= kind.high:
            raise ValueError(f"it must be from 0 to {kind.show(kind.high)}")
    except ValueError as error:
        raise InputError(f'line {line}: {heading} is "{cell}", but {str(error).rstrip(".")}.') from None
    return value


def _log(values: Any, lines: Any) -> LoadLog:
    order = np.argsort(values[:, 0], kind="stable")
    values, lines = values[order], lines[order]
    repeated = np.diff(values[:, 0]) == 0
    # Operating hours stand still while a machine does, so a stop shares its age with the next row.
    clash = repeated & np.diff(values[:, 1:], axis=0).any(axis=1) & (values[:-1, 1] > 0) & (values[1:, 1] > 0)
    if clash.any():
        at = int(np.argmax(clash))
        raise InputError(f"lines {lines[at]} and {lines[at + 1]} give two loads for one age. Keep one.")
    values = values[np.lexsort((values[:, 1] > 0, values[:, 0]))]
    return LoadLog(*values[np.append(~repeated, True)].T)
