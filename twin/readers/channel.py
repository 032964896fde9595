"""What every reader gives: the columns of a file, with what the file says of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.spec import units
from geartwin.simulation.spec.quantities import plain_text

NOT_TIME = "is a spectrum, not a time signal. Export the time waveform"
COMPLEX = f"is complex, so it {NOT_TIME}"

MOST_CHANNELS = 256

_BRACKETED_UNIT = re.compile(r"(.*?)\s*[(\[（](.+)[)\]）]")
_TRAILING_UNIT = re.compile(r"(.+?)(?:_| in | ?/ ?| )(s|sec|ms|us|h|min|g|m/s\^?2|m/s²|m?V|Hz|rpm|RPM|Nm)")


@dataclass(frozen=True, eq=False)
class Channel:
    """One column. `read(start, stop)` gives its values and must be picklable; big files are read only then.

    `problem` says why it cannot be used as a time signal, in words that follow its name.
    """

    name: str
    samples: int
    read: Callable[[int, int], Array]
    unit: str | None = None
    sample_rate: float | None = None
    problem: str | None = None

    def __len__(self) -> int:
        return self.samples

    def __getitem__(self, part: slice, /) -> Array:
        start, stop, _ = part.indices(self.samples)
        return np.asarray(self.read(start, stop), float)

    def factor(self, si: str) -> float | None:
        """How many `si` a value of 1 is; None if its unit is unknown or of another kind."""
        return units.factor(self.unit, si) if self.unit else None


class LastPart:
    """`read`, remembering its last answer, so that channels which are stored side by side are read once for all."""

    def __init__(self, read: Callable[[Any], Array]) -> None:
        self.read = read
        self.last: tuple[Any, Array] = None, np.empty(0)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.read,)

    def __call__(self, index: Any) -> Array:
        last = self.last  # another thread may replace it
        if last[0] != index:
            self.last = last = index, self.read(index)
        return last[1]


def held(
    name: str, values: Array, unit: str | None = None, sample_rate: float | None = None, problem: str | None = None
) -> Channel:
    """A channel whose values are in memory."""
    if not problem and np.iscomplexobj(values):
        problem = COMPLEX
    if not problem and np.isnan(values).all():
        problem = "is empty"
    return Channel(name, len(values), partial(_part, values), unit, sample_rate, problem)


def _part(values: Array, start: int, stop: int) -> Array:
    return values[start:stop]


def name_and_unit(heading: str) -> tuple[str, str | None]:
    """The two parts of "Time (ms)", "acc [g]" or "speed_rpm"."""
    match = _BRACKETED_UNIT.fullmatch(heading.strip()) or _TRAILING_UNIT.fullmatch(heading.strip())
    return (match[1], match[2].strip()) if match else (heading.strip(), None)


def natural_order(name: str) -> str:
    """A sorting key that puts run_2 before run_10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def unrounded_rate(interval: float, last_digit: float) -> float:
    """The rate behind a rounded interval. Clocks divide by twos and fives, so 0.000977 s is 1024 Hz."""
    rates = np.outer(2.0 ** np.arange(21), 5.0 ** np.arange(8)).ravel()
    nearest = float(rates[np.argmin(np.abs(1 / rates - interval))])
    return nearest if abs(1 / nearest - interval) <= 0.501 * last_digit else 1 / interval


def find(channels: list[Channel], column: int | str) -> Channel:
    """The channel with this number from 1, or this name. It must hold a signal."""
    if isinstance(column, int):
        if column > len(channels):
            raise InputError(f"there is no column {column}; it has {len(channels)}. `geartwin show` lists them.")
        found = [channels[column - 1]]
    else:
        found = [channel for channel in channels if channel.name == column] or [
            channel for channel in channels if _answers_to(channel.name, column)
        ]
    if not found:
        raise InputError(f'there is no column "{column}". {suggest(column, (item.name for item in channels))}')
    if len(found) > 1:
        options = ", ".join(f'{number} ("{item.name}")' for number, item in enumerate(channels, 1) if item in found)
        raise InputError(f'several columns are called "{column}". Give the number of one: {options}.')
    if found[0].problem:
        raise InputError(f'"{found[0].name}" {found[0].problem}.')
    return found[0]


def _answers_to(name: str, asked: str) -> bool:
    """Case, spacing, a unit and the groups above it may be left out."""
    full, wanted = (" ".join(name_and_unit(plain_text(text))[0].casefold().split()) for text in (name, asked))
    return full == wanted or full.endswith((f"/{wanted}", f".{wanted}"))
