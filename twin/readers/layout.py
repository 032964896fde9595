"""The layout of delimited text: its delimiter, its decimal mark, and where the header and the values start."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from geartwin.simulation.errors import InputError

NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|[-+]?inf", re.IGNORECASE)
MISSING = ("", "NaN", "nan", "NAN", "-nan", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_LINES_SEEN = 400

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """`delimiter` is None for blanks. The values follow `skip` lines; `units` is a second header row."""

    delimiter: str | None
    decimal: str
    skip: int
    width: int
    names: list[str]
    units: list[str]
    title: str


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[IO[str]]:
    """A UTF-8 file, or the one file in a zip archive."""
    if path.suffix.lower() != ".zip":
        with path.open(encoding="utf-8-sig", errors=errors) as text:
            yield text
        return
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise InputError(f"it holds {len(names)} files, but one text file is needed. Unpack it.")
        with io.TextIOWrapper(archive.open(names[0]), encoding="utf-8-sig", errors=errors) as text:
            yield text


def find_layout(text: IO[str], decimal: str | None = None, heading: str | None = None) -> Layout:
    """From the first lines. A `heading` that is known to be there marks the header row."""
    head = list(islice(text, _LINES_SEEN))
    if any("\0" in line for line in head):
        raise InputError("it is not UTF-8 text. Save it as CSV in UTF-8, or give it the ending of its format.")
    lines = [(number, line.rstrip("\n")) for number, line in enumerate(head) if line.strip(' \t\n,;|"')]
    if not lines:
        raise InputError("it is empty.")
    delimiter = _delimiter([line for _, line in lines], decimal)
    rows = [(number, split_line(line, delimiter)) for number, line in lines if not is_comment(line)]
    start = _first_values(rows, heading)
    if start >= len(rows):
        raise InputError("it has no rows of values.")
    skip, body = rows[start][0], [cells for _, cells in rows[start:]]
    width = Counter(map(_filled, body)).most_common(1)[0][0]
    above = [split_line(line.lstrip("#% "), delimiter) for number, line in lines if number < skip]
    names, units = _header(above, width)
    width = max(_filled(names), *map(_filled, body)) if heading else max(_filled(names), width)
    title = "".join(head[:skip])
    return Layout(delimiter, decimal or _decimal(body, delimiter), skip, width, names, units, title)


def is_comment(line: str) -> bool:
    return line.startswith(("# ", "% ", "//")) or (
        line[:1] in ("#", "%") and line[1:2].isalpha() and line[:4] != "#N/A"
    )


def split_line(line: str, delimiter: str | None) -> list[str]:
    if delimiter is None:  # a unit in brackets belongs to the name before it
        return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?', line)]
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _filled(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def _delimiter(lines: list[str], decimal: str | None) -> str | None:
    body = lines[len(lines) // 2 :]

    def usual(mark: str) -> bool:
        return sum(mark in re.sub(r'"[^"]*"', "", line) for line in body) > len(body) / 2

    if delimiter := next((mark for mark in "\t;|" if usual(mark)), None):
        return delimiter
    if usual(",") and decimal != ",":
        return None if decimal is None and _commas_are_decimal(lines, body) else ","
    numbers = sum(any(NUMBER.fullmatch(word) for word in line.split()[:2]) for line in body)
    return None if numbers > len(body) / 2 or '"' in body[-1] else "\t"


def _commas_are_decimal(lines: list[str], body: list[str]) -> bool:
    words = [word for line in body for word in line.split()]
    if not all(NUMBER.fullmatch(word) and "." not in word and word[-1] != "," for word in words):
        return False
    if len(words) > len(body) or any(re.search(r",0\d|[eE]|^-0,", word) for word in words):
        return True
    if header := [line for line in lines if not NUMBER.fullmatch(line.strip())]:
        return "," not in header[-1]
    raise InputError(f'"{body[0]}" could be one number or two. Give `decimal: ","` for one, or `decimal: "."` for two.')


def _first_values(rows: list[Row], heading: str | None) -> int:
    """The first row that has numbers where the later rows have them."""
    if heading:
        return 1 + next((i for i, (_, row) in enumerate(rows) if heading in map(str.lower, row)), len(rows))
    later = [cells for _, cells in rows[len(rows) // 2 :]]
    counts = Counter(index for cells in later for index, cell in enumerate(cells) if NUMBER.fullmatch(cell))
    numeric = [index for index, count in counts.items() if count > len(later) / 2]
    if not numeric:
        widths = [sum(map(bool, cells)) for _, cells in rows]
        return 1 + widths.index(max(widths))
    for position, (_, cells) in enumerate(rows):
        found = [cells[index] for index in numeric if index < len(cells) and cells[index]]
        words = [cell for cell in found if not NUMBER.fullmatch(cell) and cell not in MISSING]
        mistyped = bool(words) and len(words) <= len(found) / 2 and all(re.match(r"[-+]?\d", cell) for cell in words)
        if len(found) > len(numeric) / 2 and (not words or mistyped) and not _numbered_header(cells, later):
            return position
    return len(rows)


def _numbered_header(cells: list[str], later: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2, which must not pass for a sample."""
    numbers = [cell for cell in cells if cell]
    counted = numbers == [str(index) for index in range(len(numbers))] and len(numbers) >= len(cells) - 1
    return counted and all("." in row[-1] or "e" in row[-1] for row in later)


def _header(above: list[list[str]], width: int) -> tuple[list[str], list[str]]:
    """The names and, if a row of them follows, the units."""
    full = [cells for cells in above[-2:] if _filled(cells) >= width and sum(map(bool, cells)) >= width - 1]
    if len(above) > 1 and full[:1] == [above[-2]] and all(map(_could_be_unit, above[-1])):
        return above[-2], [cell.strip("()[]") for cell in above[-1]]
    return (above[-1] if full[-1:] == above[-1:] != [] else []), []


def _could_be_unit(cell: str) -> bool:
    from geartwin.simulation.spec.units import factor

    unit = cell.strip("()[]")
    kinds = ("s", "m/s^2", "V", "rad/s", "N*m", "m", "Pa", "N", "")
    return unit in ("", "-", "°C") or unit != cell or any(factor(unit, si) for si in kinds)


def _decimal(body: list[list[str]], delimiter: str | None) -> str:
    numbers = [cell for cells in body for cell in cells if NUMBER.fullmatch(cell)]
    commas = [cell for cell in numbers if "," in cell]
    if not commas:
        return "," if delimiter == ";" and not any("." in cell for cell in numbers) else "."
    if all(_THOUSANDS_OR_DECIMAL.fullmatch(cell) for cell in commas):
        if any("." in cell for cell in numbers):
            return "."
        if delimiter != ";":
            raise InputError(f'the comma in "{commas[0]}" could mark decimals or thousands. Write decimal points.')
    return ","
