"""What twins and data sets share: an HDF5 file that says what it is, and trees of plain values inside it."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, reduce
from importlib.metadata import version
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError

from geartwin.file_checks import check_file, check_output
from geartwin.readers.formats import may_be_stored
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.gearbox import Gearbox

FORMAT_VERSIONS = {"twin": 1, "data set": 1}
_SUFFIXES = {"twin": ".twin", "data set": ".h5"}
HDF5_VERSIONS = ("v108", "v108")
"""The oldest layout that has checksums on its own structure; every MATLAB since 2009 reads it."""


def write_header(file: h5py.File, kind: str, gearbox: Gearbox) -> None:
    """Mark a file as a twin or a data set of this gearbox."""
    file.attrs.update(format=f"geartwin {kind}", format_version=FORMAT_VERSIONS[kind], written_by=version("geartwin"))
    write_text(file, "gearbox", gearbox.model_dump_json())


def write_text(group: h5py.Group, name: str, text: str | list[str]) -> None:
    """One text or a column of them."""
    group[name] = text
    seal(group[name], "".join(text).encode())


def seal(dataset: h5py.Dataset, added: bytes) -> None:
    """Extend a checksum over text, for which HDF5 keeps none: one changed digit would go unnoticed."""
    dataset.attrs["crc32"] = zlib.crc32(added, int(dataset.attrs.get("crc32", 0)))


def read_values(dataset: h5py.Dataset) -> Any:
    """All of a dataset, checked against its checksum. Text comes as `str`."""
    if not h5py.check_string_dtype(dataset.dtype):
        return dataset[()]
    text = dataset.asstr()[()]
    checksum = reduce(lambda total, each: zlib.crc32(each.encode(), total), np.array(text, object).flat, 0)
    if checksum != dataset.attrs["crc32"]:
        raise OSError(f"{dataset.name} fails its checksum")
    return text


def stored_kind(path: Path) -> str | None:
    """ "twin" or "data set", or None for any other file."""
    if not h5py.is_hdf5(path):
        return None
    with damage_explained(path), h5py.File(path) as file:
        return next((kind for kind in FORMAT_VERSIONS if str(file.attrs.get("format")) == f"geartwin {kind}"), None)


@contextmanager
def open_stored(path: Path, kind: str | None = None) -> Iterator[h5py.File]:
    """Open one of our files to read. A foreign, newer or damaged one raises InputError."""
    check_file(path)
    found = stored_kind(path)
    if found is None or kind not in (None, found):
        what = f"a geartwin {found}" if found else "some other file, or a damaged one"
        raise InputError(f"{path} is not a geartwin {kind or 'twin or data set'}; it is {what}.")
    with damage_explained(path), h5py.File(path) as file:
        if (stored := file.attrs["format_version"]) > FORMAT_VERSIONS[found]:
            raise InputError(
                f"{path} has format version {stored}, and this geartwin reads up to {FORMAT_VERSIONS[found]}. "
                "Upgrade geartwin."
            )
        yield file


def check_replaceable(path: Path, kind: str) -> None:
    """Refuse to write a twin or a data set where it cannot go, or over a file that is something else."""
    check_output(path)
    if not may_be_stored(path):
        raise InputError(f"{path} is no name for a {kind}. End it in {_SUFFIXES[kind]}.")
    if h5py.is_hdf5(path) and (found := stored_kind(path)) != kind:
        what = f"a {found}" if found else "an HDF5 file from elsewhere"
        raise InputError(f"{path} is {what}, which a {kind} would replace. Choose another name, or delete it.")
    # One that has our ending and is no HDF5 file at all is a damaged one of ours.
    if path.is_file() and path.stat().st_size and not h5py.is_hdf5(path) and path.suffix.lower() != _SUFFIXES[kind]:
        raise InputError(f"{path} is some other file, which a {kind} would replace. Choose another name, or delete it.")


def read_stored_gearbox(path: Path) -> Gearbox:
    """The gearbox of a twin or a data set."""
    with open_stored(path) as file:
        return Gearbox.model_validate_json(read_values(file["gearbox"]))


@contextmanager
def damage_explained(path: Path) -> Iterator[None]:
    """Turns what goes wrong while reading one of our files into an InputError."""
    try:
        yield
    except (OSError, KeyError, RuntimeError, UnicodeError, json.JSONDecodeError, ValidationError) as error:
        raise InputError(f"{path} is damaged ({str(error).splitlines()[0]}). Restore it, or make it again.") from error


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(tuple[kind], config=ConfigDict(arbitrary_types_allowed=True))


def write_tree(group: h5py.Group, kind: Any, value: Any) -> None:
    """Store a value of type `kind`: dataclasses, descriptions, containers, scalars and arrays. Nothing is pickled."""

    def outside_json(leaf: Any) -> Any:
        if isinstance(leaf, np.generic):
            return leaf.item()
        name = f"array_{len(group)}"
        group.create_dataset(name, data=leaf, fletcher32=leaf.ndim > 0 and leaf.size > 0)
        return {"$array": name}

    write_text(group, "tree", json.dumps(_adapter(kind).dump_python((value,))[0], default=outside_json))


def read_tree(group: h5py.Group, kind: Any) -> Any:
    """What `write_tree` stored."""

    def with_arrays(node: dict[str, Any]) -> Any:
        return np.asarray(group[node["$array"]]) if "$array" in node else node

    return _adapter(kind).validate_python((json.loads(read_values(group["tree"]), object_hook=with_arrays),))[0]
