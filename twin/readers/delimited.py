"""Delimited text, plain or zipped."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from geartwin.readers.channel import Channel, held, name_and_unit
from geartwin.readers.layout import MISSING, Layout, find_layout, open_text
from geartwin.readers.table import to_number
from geartwin.readers.timebase import is_time
from geartwin.simulation.errors import InputError

if TYPE_CHECKING:
    from pandas import Series

_RATE_IN_TITLE = re.compile(
    r"(?:sampl\w*[ _]?(?:rate|freq\w*)|\bfs)\W*(?:(k?)Hz\W+(\d+(?:\.\d+)?)[\s,;]*$|(\d+(?:\.\d+)?)[ ,;\t]*(k?)Hz)",
    re.IGNORECASE | re.MULTILINE,
)


def read(path: Path, decimal: str | None = None) -> list[Channel]:
    """One channel per column. A header gives names and units, and a title may give the sample rate."""
    import pandas as pd

    with open_text(path, errors="replace") as text:
        layout = find_layout(text, decimal)
        text.seek(0)
        for _ in range(layout.skip):
            text.readline()
        try:
            table = pd.read_csv(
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
    rows = np.flatnonzero(table.notna().any(axis="columns"))
    table = table.iloc[rows]
    channels = [_channel(table[index], index, layout) for index in table]
    if len(gaps := np.flatnonzero(np.diff(rows) > 1)) and not any(map(is_time, channels)):
        raise InputError(
            f"row {rows[gaps[0]] + 2} of the values is empty or NaN in every column. If it is only spacing, delete it. "
            "If samples were lost there, keep the part before or after it."
        )
    return channels


def _channel(cells: "Series", index: int, layout: Layout) -> Channel:
    import pandas as pd

    name, unit = name_and_unit(layout.names[index] if index < len(layout.names) else "")
    unit = (layout.units[index] if index < len(layout.units) else None) or unit
    name = name or f"channel_{index + 1}"
    if pd.api.types.is_numeric_dtype(cells):
        return held(name, cells.to_numpy(float), unit, _stated_rate(layout.title))
    words = [cell.strip() for cell in cells.fillna("").astype(str)]
    numbers = [to_number(word, layout.decimal) for word in words]
    if None not in numbers:
        return held(name, np.array(numbers, float), unit, _stated_rate(layout.title))
    if any(re.match(r"[-+−]?[\d.,]+(?![\d:/-])(?!.*\d:\d)", word) for word in words[:100]):
        row = numbers.index(None)
        raise InputError(
            f'"{words[row]:.40}", in row {cells.index[row] + 1} of the values under "{name}", is not a plain number '
            f'with "{layout.decimal}" as its decimal mark. Mend or delete it.'
        )
    stamps = words if ":" in words[0] else []
    if stamps:
        clock = pd.to_timedelta(pd.Series(stamps).str.extract(r"(\d+:\d+:[\d.,]+)")[0].str.replace(",", "."))
        if not clock.hasnans:
            seconds = np.unwrap((clock - clock.iloc[0]).dt.total_seconds(), period=86400)
            return held("time", seconds, "s")
    return held(name, np.empty(0), problem="holds text, not numbers")


def _stated_rate(title: str) -> float | None:
    match = _RATE_IN_TITLE.search(title)
    return float(match[2] or match[3]) * (1000 if match[1] or match[4] else 1) if match else None
