"""The layout of delimited text: its delimiter, its decimal mark, and where the header and the values start."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from geartwin.simulation.errors import InputError

NUMBER = re.compile(r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+−]?\d+)?|[-+]?inf", re.IGNORECASE)
MISSING = ("", "NaN", "nan", "NAN", "-nan", "NA", "N/A", "n/a", "#N/A", "null", "NULL", "None")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]+[!?])")
_UNAMBIGUOUS = "Save it without thousands marks, and with commas between cells and points for decimals."
_LINES_SEEN = 400

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Layout:
    """`delimiter` is None for blanks. The values follow `skip` lines, in rows that are mostly `width` cells long.

    `units` is a second header row, and `title` is all the text above the values.
    """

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
        raise InputError("it is not UTF-8 text. Unpack it, save it as CSV in UTF-8, or give it its format's ending.")
    unbroken = re.sub(r'(?<=[,;\t|])"[^"]*"', lambda cell: cell[0].replace("\n", " "), "".join(head))
    if not (lines := list(filter(_has_content, unbroken.split("\n")))):
        raise InputError("it is empty.")
    delimiter = _delimiter(lines, decimal)
    rows = [(number, cells) for number, cells in split_rows(head, delimiter) if any(cells)]
    start = _first_values(rows, heading)
    if start >= len(rows):
        raise InputError("it has no rows of values.")
    skip, body = rows[start][0], [cells for _, cells in rows[start:]]
    width = Counter(map(_filled, body)).most_common(1)[0][0]
    above = [line.lstrip("#% ") for line in head[:skip] if _has_content(line)]  # a header may be a comment
    names, units = _header([cells for line in above[-2:] for _, cells in split_rows([line], delimiter)], width)
    return Layout(delimiter, decimal or _decimal(body, delimiter), skip, width, names, units, "".join(head[:skip]))


def split_rows(lines: Iterable[str], delimiter: str | None) -> Iterator[Row]:
    """The cells of each row, with the index of its first line. A comment has none; a quoted cell may span lines."""
    lines = ("" if _is_comment(line) else line for line in lines)
    if delimiter is None:  # a unit in brackets belongs to the name before it
        for number, line in enumerate(lines):
            yield number, [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+(?: [(\[][^)\]]*[)\]])?', line)]
        return
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 0
    for cells in reader:
        yield number, [cell.strip() for cell in cells]
        number = reader.line_num


def _has_content(line: str) -> bool:
    return bool(line.strip(' \t\n,;|"'))


def _is_comment(line: str) -> bool:
    return bool(re.match(r"[#%] |//|[#%][^\W\d]", line)) and not _SPREADSHEET_ERROR.match(line)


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
        at = next((i for i, (_, cells) in enumerate(rows) if heading in map(str.lower, cells)), len(rows))
        return at + 1 + any(all(map(_could_be_unit, cells)) for _, cells in rows[at + 1 : at + 2])
    later = [cells for _, cells in rows[len(rows) // 2 :]]
    counts = Counter(index for cells in later for index, cell in enumerate(cells) if NUMBER.fullmatch(cell))
    numeric = [index for index, count in counts.items() if count > len(later) / 4]
    if not numeric:
        widths = [sum(map(bool, cells)) for _, cells in rows]
        return 1 + widths.index(max(widths)) if rows else 0
    found = [[cells[index] for index in numeric if index < len(cells)] for _, cells in rows]
    places = range(rows[0][0] == 0 and _numbered_header(rows[0][1], later), len(rows))
    for position in places:
        filled = [cell for cell in found[position] if cell]
        if all(NUMBER.fullmatch(cell) or cell in MISSING for cell in filled) and len(filled) > len(numeric) / 2:
            while position - 1 in places and _is_flawed_row(found[position - 1], len(numeric)):
                position -= 1
            return position
    return next((position for position in places if _is_flawed_row(found[position], len(numeric))), len(rows))


def _is_flawed_row(cells: list[str], count: int) -> bool:
    """Values with an empty or mistyped cell among them, which must not pass for the header."""
    words = [cell for cell in cells if not NUMBER.fullmatch(cell) and not _SPREADSHEET_ERROR.match(cell)]
    flawed = all(cell in MISSING or re.search(r"\d", cell) for cell in words)
    return len(cells) == count > len(words) and flawed and not all(map(NUMBER.fullmatch, cells))


def _numbered_header(cells: list[str], later: list[list[str]]) -> bool:
    """pandas heads unnamed columns 0, 1, 2 and people 1, 2, 3, which must not pass for a sample."""
    numbers = [cell for cell in cells if cell]
    first = int(numbers[:2] == ["1", "2"])
    counted = numbers == [str(first + index) for index in range(len(numbers))] and len(numbers) >= len(cells) - 1
    return counted and all("." in row[-1] or "e" in row[-1] for row in later)


def _header(above: list[list[str]], width: int) -> tuple[list[str], list[str]]:
    """The names and, if a row of them follows, the units."""
    full = [cells for cells in above[-2:] if _filled(cells) >= width and sum(map(bool, cells)) >= width - 1]
    if len(above) > 1 and full[:1] == [above[-2]] and all(map(_could_be_unit, above[-1])):
        return above[-2], [cell.strip("()[]") for cell in above[-1]]
    return (above[-1] if full and full[-1] == above[-1] else []), []


def _could_be_unit(cell: str) -> bool:
    from geartwin.simulation.spec.units import factor

    unit = cell.strip("()[]")
    kinds = ("s", "m/s^2", "V", "rad/s", "N*m", "m", "Pa", "N", "")
    return unit in ("", "-", "°C") or cell[1:-1] == unit or any(factor(unit, si) for si in kinds)


def _decimal(body: list[list[str]], delimiter: str | None) -> str:
    numbers = [cell for cells in body for cell in cells if NUMBER.fullmatch(cell)]
    commas = [cell for cell in numbers if "," in cell]
    points = [cell for cell in numbers if "." in cell]
    if not commas:
        if delimiter == ";" and points and all(map(_THOUSANDS_OR_DECIMAL.fullmatch, points)):
            raise InputError(f'the point in "{points[0]}" could mark decimals or thousands. {_UNAMBIGUOUS}')
        return "," if delimiter == ";" and not points else "."
    if all(_THOUSANDS_OR_DECIMAL.fullmatch(cell) for cell in commas):
        if points:
            return "."
        if delimiter != ";":
            raise InputError(f'the comma in "{commas[0]}" could mark decimals or thousands. {_UNAMBIGUOUS}')
    return ","
