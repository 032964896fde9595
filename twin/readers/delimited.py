"""Delimited text, plain or zipped."""

import re
from dataclasses import replace
from io import StringIO
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from geartwin.readers.channel import MOST_CHANNELS, Channel, held, name_and_unit
from geartwin.readers.layout import MISSING, Layout, find_layout, open_text, split_rows
from geartwin.readers.table import to_number
from geartwin.readers.timebase import is_time, is_time_name
from geartwin.simulation.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame, Series

_DIRECTED = re.compile(r"[ _]h$|[(\[][hxyz][)\]]$", re.IGNORECASE)
_DIRECTIONS = tuple("hvaxyzrtHVAXYZRT")
_LIKE_A_NUMBER = re.compile(r"(?!\d+[-/.]\d+[-/.]\d|.*\d:\d)[-+−]?[.,]?\d")  # and not a date or a time of day
_RATE_IN_TITLE = re.compile(
    r"(?:sampl\w*[ _]?(?:rate|freq\w*)|\bfs)\W*(?:(k?)Hz\W+(\d+(?:\.\d+)?)[\s,;]*$|(\d+(?:\.\d+)?)[ ,;\t]*(k?)Hz)",
    re.IGNORECASE | re.MULTILINE,
)


def read(path: Path, decimal: str | None = None) -> list[Channel]:
    """One channel per column, or per row if the rows are too long to be anything else.

    A header gives names and units, and a title may give the sample rate.
    """
    with open_text(path, errors="replace") as text:
        layout = find_layout(text, decimal)
        text.seek(0)
        for _ in range(layout.skip):
            text.readline()
        table, layout = _turned(text, layout) if layout.width > MOST_CHANNELS else (_parsed(text, layout), layout)
    rows = np.flatnonzero(table.notna().any(axis="columns"))
    table = table.iloc[rows]
    headings = _headings(layout, table.shape[1])
    channels = [_channel(table[index], name, unit, layout) for index, (name, unit) in enumerate(headings)]
    if len(gaps := np.flatnonzero(np.diff(rows) > 1)) and not any(map(is_time, channels)):
        raise InputError(
            f"row {rows[gaps[0]] + 2} of the values is empty or NaN in every column. If it is only spacing, delete it. "
            "If samples were lost there, keep the part before or after it."
        )
    return channels


def _parsed(text: IO[str], layout: Layout) -> "DataFrame":
    import pandas as pd

    try:
        return pd.read_csv(
            text,
            sep=layout.delimiter or r"\s+",
            decimal=layout.decimal,
            header=None,
            na_values=MISSING,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        place = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + layout.skip), str(error).split(": ")[-1])
        raise InputError(f"its rows differ in length ({place.strip()}). Mend that line.") from None


def _turned(text: IO[str], layout: Layout) -> tuple["DataFrame", Layout]:
    """A file with a channel in each row, which may start with its name, as columns."""
    rows = list(islice((cells for _, cells in split_rows(text, layout.delimiter) if any(cells)), MOST_CHANNELS + 1))
    if len(rows) > MOST_CHANNELS:
        raise InputError(f"it has more than {MOST_CHANNELS} rows and columns. Keep at most that many channels.")
    named = layout.names[:1] == [""] or to_number(rows[0][0], layout.decimal) is None
    layout = replace(layout, delimiter="\t", names=[row[0] for row in rows] if named else [], units=[])
    lines = map("\t".join, zip_longest(*(row[named:] for row in rows), fillvalue=""))
    return _parsed(StringIO("\n".join(lines)), layout), layout


def _headings(layout: Layout, count: int) -> list[tuple[str, str | None]]:
    """Names and units. Beside "motor_H" or "acc (x)", the V of "motor_V" is a direction too, and not volts."""
    written, units = ([*cells, *[""] * count][:count] for cells in (layout.names, layout.units))
    split = [name_and_unit(heading) for heading in written]
    if any(_DIRECTED.search(heading) and not is_time_name(name_and_unit(heading)[0]) for heading in written):
        split = [
            (heading, None) if unit in _DIRECTIONS and not is_time_name(name) else (name, unit)
            for heading, (name, unit) in zip(written, split, strict=True)
        ]
    return [(name or f"channel_{index + 1}", units[index] or unit) for index, (name, unit) in enumerate(split)]


def _channel(cells: "Series", name: str, unit: str | None, layout: Layout) -> Channel:
    import pandas as pd

    if pd.api.types.is_numeric_dtype(cells):
        return held(name, cells.to_numpy(float), unit, _stated_rate(layout.title))
    words = [cell.strip() for cell in cells.fillna("").astype(str)]
    if any(map(_LIKE_A_NUMBER.match, words[:100])):
        numbers = [to_number(word, layout.decimal) for word in words]
        if None not in numbers:
            return held(name, np.array(numbers, float), unit, _stated_rate(layout.title))
        row = numbers.index(None)
        raise InputError(
            f'"{words[row]:.40}", in row {cells.index[row] + 1} of the values under "{name}", is not a plain number '
            f'with "{layout.decimal}" as its decimal mark. Mend or delete it.'
        )
    clock = pd.to_timedelta(pd.Series(words).str.extract(r"(\d+:\d+:[\d.,]+)")[0].str.replace(",", "."))
    if not clock.hasnans:
        return held("time", np.unwrap((clock - clock.iloc[0]).dt.total_seconds(), period=86400), "s")
    return held(name, np.empty(0), problem="holds text, not numbers")


def _stated_rate(title: str) -> float | None:
    match = _RATE_IN_TITLE.search(title)
    return float(match[2] or match[3]) * (1000 if match[1] or match[4] else 1) if match else None
