"""Small tables as people and spreadsheets save them: histories, fleets and lists of recordings."""

from pathlib import Path
from typing import TYPE_CHECKING

from geartwin.readers.channel import name_and_unit
from geartwin.readers.failures import explained
from geartwin.readers.layout import MISSING, NUMBER, Layout, find_layout, open_text, split_rows
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.quantities import plain_text

if TYPE_CHECKING:
    from pandas import DataFrame

_SUMMARIES = ("total", "totals", "sum", "mean", "average")


def read_table(path: str | Path) -> "DataFrame":
    """A delimited table with a header. Its index is the line in the file.

    Columns of numbers are floats, with NaN for empty cells. A column with any other text stays text, whole.
    """
    from pandas import DataFrame

    with explained(Path(path)):
        layout, rows = read_rows(Path(path))
        table = DataFrame.from_dict(rows, orient="index", dtype=object).rename_axis("line")
        for name in table:
            numbers = [to_number(cell, layout.decimal) for cell in table[name]]
            table[name] = table[name].map(plain_text) if None in numbers else numbers
        return table


def read_rows(path: Path, heading: str | None = None) -> tuple[Layout, dict[int, dict[str, str]]]:
    """The cells of each row by heading, as text, keyed by line. A row of units joins the headings.

    A last row of totals is left out.
    """
    with open_text(path) as text:
        layout = find_layout(text, heading=heading)
        text.seek(0)
        lines = {at + 1: cells for at, cells in split_rows(text, layout.delimiter) if at >= layout.skip and any(cells)}
    if not layout.names:
        raise InputError("it has no header. Put a row of column names above the values.")
    units = layout.units + [""] * len(layout.names)
    names = [
        f"{name} ({unit})" if unit.strip("-") and not name_and_unit(name)[1] else name
        for name, unit in zip(layout.names, units, strict=False)
    ]
    if repeated := next((name for name in names if name and names.count(name) > 1), None):
        raise InputError(f'two columns are called "{repeated}". Rename one.')
    if next(filter(None, lines[max(lines)])).lower().rstrip(":") in _SUMMARIES and len(lines) > 1:
        del lines[max(lines)]
    rows = {}
    for number, cells in lines.items():
        if any(cells[len(names) :]):
            raise InputError(f"line {number} has {len(cells)} cells, but the header has {len(names)}. Mend the line.")
        if cells != layout.names:
            rows[number] = {name: cell for name, cell in zip(names, cells + [""] * len(names), strict=False) if name}
    return layout, rows


def to_number(cell: str, decimal: str) -> float | None:
    """NaN for a missing value; None for text, and for a number with the other decimal mark."""
    cell = cell.replace("−", "-")
    if cell in MISSING:
        return float("nan")
    other_mark = "." if decimal == "," else ","
    is_number = NUMBER.fullmatch(cell) and other_mark not in cell
    return float(cell.replace(",", ".")) if is_number else None
