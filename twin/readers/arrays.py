"""Channels from named arrays and the values beside them, as in MAT, HDF5 and NumPy files."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from geartwin.readers.channel import COMPLEX, MOST_CHANNELS, Channel, held, natural_order
from geartwin.simulation.aliases import Array

_RATES = ("samplerate", "samplingrate", "fs", "sr", "samplingfrequency", "samplefrequency", "samplefreq", "rate")
_INTERVALS = ("dt", "sampleinterval", "samplinginterval", "wfincrement")
_UNITS = ("unit", "units", "unitstring")
_NAMES = ("channels", "channelnames", "columns", "names")


@dataclass(frozen=True)
class Stored:
    """An array in a file. `read(index)` gives a part of it, and must be picklable."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[Any], Array]


def channels_of(variables: Mapping[str, Any]) -> list[Channel]:
    """Vectors, and the columns of matrices, whose longer side is time. Keys are paths such as "run/acceleration".

    A rate, unit or list of names applies to the arrays at and below its own level. Matrices come first, so that
    a column's number is the one it has in its matrix; the rest is in natural order, which all the formats can keep.
    """
    arrays = {
        name: value if isinstance(value, Stored) else Stored(value.shape, value.dtype, value.__getitem__)
        for name, value in variables.items()
        if isinstance(value, Stored | np.ndarray) and _is_series(value) and _key(name) not in _RATES + _INTERVALS
    }
    facts = {(name.rpartition("/")[0], _key(name)): value for name, value in variables.items() if name not in arrays}
    if len(arrays) > 1:  # a single name would not say which array it is for
        facts = {key: value for key, value in facts.items() if key[1] not in _NAMES or np.size(value) > 1}
    order = sorted(arrays, key=lambda name: (len(_sides(arrays[name])) < 2, natural_order(name)))
    return [channel for name in order for channel in _columns(name, arrays[name], partial(_fact, facts, name))]


def _key(path: str) -> str:
    return re.sub(r"[^a-z]|hz$", "", path.rpartition("/")[2].lower())


def _sides(array: Stored | Array) -> list[int]:
    return [side for side in array.shape if side != 1]


def _is_series(array: Stored | Array) -> bool:
    return (array.dtype.kind in "biufc" or bool(array.dtype.names)) and min(_sides(array), default=0) > 1


def _fact(facts: Mapping[tuple[str, str], Any], path: str, keys: tuple[str, ...], count: int) -> list[Any]:
    """The nearest value under one of these keys, once for each of `count` channels."""
    parts = path.split("/")
    for depth in range(len(parts), -1, -1):
        for key in keys:
            values = np.ravel(facts.get(("/".join(parts[:depth]), key), [])).tolist()
            if len(values) == count or (len(values) == 1 and keys != _NAMES):
                values = [value.decode(errors="replace") if isinstance(value, bytes) else value for value in values]
                return values * (count // len(values))
    return [None] * count


def _columns(path: str, array: Stored, fact: Callable[[tuple[str, ...], int], list[Any]]) -> Iterator[Channel]:
    samples, sides = max(array.shape), _sides(array)
    count = int(np.prod(sides)) // samples
    if len(sides) > 2 or count > MOST_CHANNELS:
        yield held(path, np.empty(0), problem=f"has the shape {array.shape}, but channels × samples is needed")
        return
    fields = [name for name in array.dtype.names or () if array.dtype[name].kind in "biuf"]
    picks: list[Any] = fields if array.dtype.names else list(range(count))
    facts = (fact(keys, len(picks)) for keys in (_NAMES, _UNITS, _RATES, _INTERVALS))
    for pick, name, unit, rate, interval in zip(picks, *facts, strict=True):
        yield Channel(
            str(name or (pick if fields else path if count == 1 else f"{path}_{pick + 1}")).strip(),
            samples,
            partial(_column, array, pick),
            unit.strip() or None if isinstance(unit, str) else None,
            _positive(rate) or (1 / interval if _positive(interval) else None),
            COMPLEX if array.dtype.kind == "c" else None,
        )


def _positive(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 < value < np.inf else None


def _column(array: Stored, pick: int | str, start: int, stop: int) -> Array:
    time_axis = int(np.argmax(array.shape))
    index: list[Any] = [slice(start, stop) if axis == time_axis else slice(None) for axis in range(len(array.shape))]
    if isinstance(pick, str):
        return np.ravel(array.read(tuple(index))[pick])
    across = next((axis for axis, side in enumerate(array.shape) if axis != time_axis and side > 1), None)
    if across is not None and across > time_axis:  # whole rows are read much faster than every nth value
        return np.moveaxis(array.read(tuple(index)), across, 0)[pick].reshape(-1)
    if across is not None:
        index[across] = pick
    return np.ravel(array.read(tuple(index)))
