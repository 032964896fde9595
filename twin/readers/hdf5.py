"""HDF5 files, read part by part. Rates and units may be attributes or small data sets."""

from functools import partial
from pathlib import Path
from typing import Any

import h5py

from geartwin.readers.arrays import Stored, channels_of
from geartwin.readers.channel import Channel, LastPart
from geartwin.simulation.aliases import Array


def read(path: Path) -> list[Channel]:
    variables: dict[str, Any] = {}

    def note(name: str, node: h5py.HLObject) -> None:
        variables.update({f"{name}/{key}": _listed(value) for key, value in node.attrs.items()})
        if isinstance(node, h5py.Dataset) and node.size:
            is_fact = node.size == 1 or (node.dtype.kind in "SO" and node.size < 1000)
            parts = LastPart(partial(_part, path, name))
            variables[name] = node[()] if is_fact else Stored(node.shape, node.dtype, parts)

    with h5py.File(path) as file:
        note("", file)
        file.visititems(note)
    return channels_of(variables)


def _listed(value: Any) -> Any:
    """So that an attribute is never taken for a signal."""
    return value.tolist() if hasattr(value, "tolist") else value


def _part(path: Path, name: str, index: Any) -> Array:
    with h5py.File(path) as file:
        return file[name][index]
