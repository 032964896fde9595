"""A manifest as a table: a row per recording, a column per key."""

import re
from itertools import islice
from pathlib import Path
from typing import Any

from geartwin.readers.channel import name_and_unit
from geartwin.readers.documents import Document
from geartwin.readers.failures import explained
from geartwin.readers.formats import format_of
from geartwin.readers.layout import MISSING, open_text
from geartwin.readers.table import read_rows
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.spec.manifest import Entry

_FILE_HEADING = re.compile(r'(?:^|[,;\t|])[ "]*file[ "]*(?:[,;\t|]|$)', re.IGNORECASE)
_REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks", "description", "date", "operator")
_LABEL_KEYS = ("kind", "gear", "depth", "height", "length", "area", "offset", "gap", "count", "tooth")
_QUANTITIES = ("sample_rate", "speed", "torque", "age", "interval", "life", "sensitivity", *_LABEL_KEYS[2:])


def is_table_manifest(path: Path) -> bool:
    """Whether it is text with a column called `file`, and files under it."""
    if format_of(path) != "delimited" or path.suffix.lower() == ".zip":
        return False
    with explained(path), open_text(path, errors="replace") as text:
        lines = [line.strip() for line in islice(text, 40) if line.strip(" \t\n,;")]
    headed = any(_FILE_HEADING.search(line) for line in lines)
    return headed and any(re.search(r"\.[a-zA-Z]|[a-df-zA-DF-Z]{3}", line) for line in lines[len(lines) // 2 :])


def read_manifest_table(path: Path) -> list[Document]:
    """Each row as the keys that YAML would give. A unit may be in the heading; `tacho.column` is a nested key."""
    with explained(path):
        layout, rows = read_rows(path, heading="file")
        return [Document(path, _keys(row, layout.decimal), line) for line, row in rows.items()]


def _keys(row: dict[str, str], decimal: str) -> dict[str, Any]:
    keys: dict[str, Any] = {}
    for heading, cell in row.items():
        name, unit = name_and_unit(heading)
        parts = [part.strip() for part in name.split(".")]
        parts[0] = parts[0].lower().replace(" ", "_")
        if not cell or parts[0] in _REMARKS or heading.startswith("#"):
            continue
        if parts[0] not in Entry.model_fields and parts[0] not in _LABEL_KEYS:
            hint = suggest(parts[0], [*Entry.model_fields, *_LABEL_KEYS])
            raise InputError(f'the column "{heading}" is not a known key. {hint} To skip it, head it "#{heading}".')
        if parts[-1] in _QUANTITIES and cell in (*MISSING, "-"):
            continue
        *parents, key = ["label", *parts] if parts[0] in _LABEL_KEYS else parts
        node = keys
        for parent in parents:
            node = node.setdefault(parent, {})
        if not isinstance(node, dict) or key in node:
            raise InputError(f'the column "{heading}" repeats what another says for {row.get("file")}. Fill in one.')
        node[key] = _value(key, cell, unit, decimal)
    return keys


def _value(key: str, cell: str, unit: str | None, decimal: str) -> Any:
    if key in ("column", "tacho", "time", "tooth") and cell.isdecimal():
        return int(cell)
    if key == "replaced":
        return [gear.strip() for gear in cell.split("+")]
    if key in _QUANTITIES and not cell[0].isalpha():
        if decimal == "," and re.match(r"[1-9]\d{0,2}\.\d{3}(?!\d)", cell):
            raise InputError(f'the point in {key} "{cell}" could mark decimals or thousands. Write it without.')
        cell = cell.replace(",", ".") if decimal == "," else cell
        return f"{cell} {unit}" if unit and cell[-1].isdigit() else cell
    return cell
