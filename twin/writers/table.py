"""A table as CSV for a spreadsheet."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Any

from geartwin.store.atomic import whole_file

if TYPE_CHECKING:
    from pandas import DataFrame

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(table: "DataFrame", path: str | Path) -> None:
    """Write CSV in which text stays text: an apostrophe goes before what a spreadsheet would take as a formula."""
    table = table.reset_index() if any(table.index.names) else table
    safe = table.map(as_text).rename(columns=as_text)
    with whole_file(path) as temporary:
        safe.to_csv(temporary, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_NONNUMERIC)


def as_text(cell: Any) -> Any:
    """A cell that a spreadsheet will not evaluate."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
