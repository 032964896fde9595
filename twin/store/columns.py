"""The columns that describe a data set's recordings. They grow while the workers are still simulating."""

from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.store.chunk import COLUMNS, Chunk
from geartwin.store.container import HDF5_VERSIONS, seal

_ROWS_AT_ONCE, _CHUNKS_AT_ONCE = 32_768, 1024
_SPARE_BYTES, _ROW_BYTES = 1 << 22, 200  # for HDF5's own structure: in all, and for one row's texts


def opened(path: Path, room: int = 0, mode: str = "r+") -> h5py.File:
    """To add about `room` bytes to it. HDF5 crashes when a write fails, so the disk is tried first with plain bytes."""
    with path.open("ab") as raw:
        end = raw.tell()
        raw.write(bytes(room + _SPARE_BYTES))
        raw.truncate(end)
    # HDF5's own lock would keep the workers from writing their signals.
    return h5py.File(path, mode, libver=HDF5_VERSIONS, locking=False)


class Columns:
    """Appends chunks to the file in batches. `drawn` names their drawn values."""

    def __init__(self, path: Path, drawn: Sequence[str]) -> None:
        self._path, self._drawn, self._rows = path, drawn, 0
        self._waiting: list[Chunk] = []

    def add(self, chunk: Chunk) -> None:
        self._waiting.append(chunk)
        self._rows += len(chunk.rows)
        if self._rows >= _ROWS_AT_ONCE or len(self._waiting) >= _CHUNKS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        """Write what is waiting."""
        chunks, self._waiting, self._rows = self._waiting, [], 0
        if not chunks:
            return
        with opened(self._path, sum(map(_stored_bytes, chunks))) as file:
            for name in COLUMNS:
                append(file, name, np.concatenate([chunk.rows[name] for chunk in chunks]))
            for column, path in enumerate(self._drawn):
                append(file, f"drawn/{path}", np.concatenate([chunk.drawn[:, column] for chunk in chunks]))


def _stored_bytes(chunk: Chunk) -> int:
    return chunk.rows.nbytes + chunk.drawn.nbytes + _ROW_BYTES * len(chunk.rows)


def append(file: h5py.File, name: str, values: Array) -> None:
    """Extend a column, or start it."""
    if values.dtype.kind == "U":
        values = np.char.encode(values)
    if text := values.dtype.kind == "S":
        values = values.astype(object)
    elif values.dtype == bool:
        values = values.astype(np.int8)
    if name not in file:
        kind, size = h5py.string_dtype() if text else values.dtype, min(max(len(values), 1), 16_384)
        file.create_dataset(name, (0,), kind, maxshape=(None,), chunks=(size,), fletcher32=not text)
    column = file[name]
    column.resize((len(column) + len(values),))
    column[len(column) - len(values) :] = values
    if text:
        seal(column, b"".join(values.tolist()))
