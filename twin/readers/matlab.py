"""MAT files of every version, with their structs and cells."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pymatreader import read_mat

from geartwin.readers.arrays import channels_of
from geartwin.readers.channel import Channel
from geartwin.simulation.errors import InputError


def read(path: Path) -> list[Channel]:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about objects, which hold no signal for us
        variables = read_mat(path)
    leaves = {name[1:]: value for name, value in _leaves("", variables) if not name.startswith(("/__", "/#"))}
    if not (channels := channels_of(leaves)):
        raise InputError("it holds no signal. If it has a table or a timeseries, save that as a plain array.")
    return channels


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    is_cell = isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object and value.ndim > 0)
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _leaves(f"{path}/{name}", member)
    elif is_cell and not all(map(np.isscalar, value)):
        for number, member in enumerate(value, 1):
            yield from _leaves(f"{path}_{number}", member)
    else:
        yield path, value
