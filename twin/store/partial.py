"""A data set in the making. It waits in `X.h5.partial/`, where a killed run can take it up again.

The folder holds an HDF5 file that is sized for all signals, and a journal of the chunks that are in it. Only when all
are there does the file get its truth and its format mark, and take its name.
"""

import hashlib
import math
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import h5py
import numpy as np
from filelock import FileLock, Timeout

from geartwin.simulation.aliases import Array
from geartwin.simulation.campaign import Campaign
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.scenario import Scenario
from geartwin.store.atomic import publish, whole_file
from geartwin.store.chunk import COLUMNS, VALUE, Chunk, Target, drawn_paths
from geartwin.store.container import HDF5_VERSIONS, seal, write_header, write_text

_CHUNKS_AT_ONCE = 256


def fingerprint(scenario: Scenario) -> str:
    """Equal for two runs that give the same data."""
    return hashlib.sha256((version("geartwin") + scenario.model_dump_json()).encode()).hexdigest()[:20]


def partial_folder(path: Path) -> Path:
    """Where the unfinished work on a data set waits."""
    return path.with_name(f"{path.name}.partial")


class PartialDataSet:
    """`done` recordings are safely in it. Make it with `partial_data_set`."""

    def __init__(self, path: Path, campaign: Campaign, shape: tuple[int, ...]) -> None:
        self.path, self.campaign, folder = path, campaign, partial_folder(path).resolve()
        name, row_bytes = fingerprint(campaign.scenario), VALUE.itemsize * math.prod(shape)
        self._journal, self._header = folder / f"{name}.journal", folder / f"{name}.header"
        if any(other != self._journal and other.stat().st_size for other in folder.glob("*.journal")):
            raise InputError(
                f"{partial_folder(path)} holds an unfinished run of another scenario, seed or geartwin version. "
                "Delete that folder, or write to another file."
            )
        # A name that no other machine has, so that a worker who finds it has found this very file.
        file = next(folder.glob(f"{name}.*.h5"), folder / f"{name}.{uuid.uuid4().hex}.h5")
        if not (file.exists() and self._header.exists()):
            self._create(file, shape)
        self.target = Target(file, self._header.stat().st_size, row_bytes)
        self.done = self._verify()
        needed, free = (len(campaign) - self.done) * row_bytes, shutil.disk_usage(folder).free
        if needed > free:
            raise InputError(f"{path} needs {needed / 1e9:,.3g} GB more, but {free / 1e9:,.3g} GB are free. Make room.")

    def _create(self, file: Path, shape: tuple[int, ...]) -> None:
        self._journal.write_bytes(b"")
        layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        layout.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        with h5py.File(file, "w", libver=HDF5_VERSIONS) as new:
            name, shape = self.campaign.scenario.store, (len(self.campaign), *shape)
            offset = new.create_dataset(name, shape, VALUE, dcpl=layout, fill_time="never").id.get_offset()
        with file.open("rb") as source, whole_file(self._header) as header:
            header.write_bytes(source.read(offset))

    def _chunks(self) -> Iterator[tuple[Chunk, int]]:
        """The journal's whole entries, each with the place where it ends."""
        with self._journal.open("rb") as journal:
            while True:
                try:
                    yield Chunk.read(journal), journal.tell()
                except (EOFError, ValueError):
                    return

    def _verify(self) -> int:
        """Cut the journal after the last chunk whose values did reach the disk."""
        done = end = 0
        self._journal.touch()
        with self.target.path.open("rb") as file:
            file.seek(self.target.offset)
            for chunk, chunk_end in self._chunks():
                if any(zlib.crc32(file.read(self.target.row_bytes)) != crc for crc in chunk.rows["recordings/crc32"]):
                    break
                done, end = done + len(chunk.rows), chunk_end
        with self._journal.open("r+b") as journal:
            journal.truncate(end)
        return done

    def add(self, chunk: Chunk, values: list[Array]) -> None:
        """The next chunk, with its values unless its worker wrote them."""
        if values:
            self.target.write(self.done, values)
        with self._journal.open("ab") as journal:
            chunk.write(journal)
        self.done += len(chunk.rows)

    def finish(self, feature_names: list[str]) -> None:
        """Add all that describes the recordings, and give the file its name."""
        scenario, lives = self.campaign.scenario, self.campaign.lives
        with self.target.path.open("r+b") as raw:  # undoes any earlier, interrupted finish
            raw.write(self._header.read_bytes())
            raw.truncate(self.target.offset + self.done * self.target.row_bytes)
        with h5py.File(self.target.path, "r+", libver=HDF5_VERSIONS) as file:
            chunks = (chunk for chunk, _ in self._chunks())
            while batch := list(islice(chunks, _CHUNKS_AT_ONCE)):
                for name in COLUMNS:
                    _append(file, name, np.concatenate([chunk.rows[name] for chunk in batch]))
                for column, path in enumerate(drawn_paths(scenario)):
                    _append(file, f"drawn/{path}", np.concatenate([chunk.drawn[:, column] for chunk in batch]))
                _append(file, "tacho_times", np.concatenate([chunk.tacho for chunk in batch]))
            for key in ("unit_id", "life", "censored", "status") if lives else ():
                _append(file, f"lives/{key}", np.array([getattr(unit, key) for unit in lives]))
            for key in lives[0].drawn if lives else ():
                _append(file, f"lives/drawn/{key}", np.array([unit.drawn[key] for unit in lives]))
            write_text(file, "scenario", scenario.model_dump_json())
            write_text(file, "channels", [sensor.name for sensor in scenario.gearbox.accelerometers])
            if feature_names:
                write_text(file, "feature_names", feature_names)
            file.attrs.update(seed=scenario.seed, sample_rate=scenario.recording.sample_rate)
            file.attrs["fingerprint"] = fingerprint(scenario)
            file.flush()  # the mark that makes it a data set comes last
            write_header(file, "data set", scenario.gearbox)
        publish(self.target.path, self.path)


def _append(file: h5py.File, name: str, values: Array) -> None:
    if text := values.dtype.kind in "SU":
        values = (np.char.decode(values) if values.dtype.kind == "S" else values).astype(object)
    elif values.dtype == bool:
        values = values.astype(np.int8)
    if name not in file:
        kind, size = h5py.string_dtype() if text else values.dtype, min(max(len(values), 1), 16_384)
        file.create_dataset(name, (0,), kind, maxshape=(None,), chunks=(size,), fletcher32=not text)
    column = file[name]
    column.resize((len(column) + len(values),))
    column[len(column) - len(values) :] = values
    if text:
        seal(column, values)


@contextmanager
def partial_data_set(path: Path, campaign: Campaign, shape: tuple[int, ...]) -> Iterator[PartialDataSet]:
    """Start a data set whose recordings each have `shape`, or take it up again. Only one run at a time may."""
    folder = partial_folder(path)
    folder.mkdir(exist_ok=True)
    try:
        with FileLock(folder / "lock", timeout=0):
            yield PartialDataSet(path, campaign, shape)
    except Timeout:
        raise InputError(f"Another run is writing {path}. Wait for it, or write to another file.") from None
    except BaseException:
        if not any(journal.stat().st_size for journal in folder.glob("*.journal")):
            _remove(folder)
        raise
    _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
