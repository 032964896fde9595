"""A data set in the making. It waits in `X.h5.partial/`, where a killed run can take it up again.

The folder holds an HDF5 file that is sized for all signals, and a journal of the chunks that are in it. Whatever stands
in the file behind the signals is made anew from the journal. Only when all are there does the file get its format mark,
and take its name.
"""

import hashlib
import math
import shutil
import uuid
from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from itertools import pairwise, tee
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from filelock import FileLock, Timeout

from geartwin.simulation.aliases import Array
from geartwin.simulation.campaign import Campaign
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.spec.scenario import Scenario
from geartwin.store.atomic import publish, whole_file
from geartwin.store.chunk import Chunk, drawn_paths
from geartwin.store.columns import Columns, append, opened
from geartwin.store.container import write_header, write_text
from geartwin.store.target import TIME, VALUE, Bulk, Spooled, Target

_GATHERED_BYTES = 1 << 25  # of pulses, in one task
_LIFE_BYTES = 500  # in the file, at most


def fingerprint(scenario: Scenario) -> str:
    """Equal for two runs that give the same data."""
    return hashlib.sha256((version("geartwin") + scenario.model_dump_json()).encode()).hexdigest()[:20]


def partial_folder(path: Path) -> Path:
    """Where the unfinished work on a data set waits."""
    return path.with_name(f"{path.name}.partial")


class PartialDataSet:
    """`done` recordings are safely in it. Make it with `partial_data_set`."""

    def __init__(self, path: Path, campaign: Campaign, shape: tuple[int, ...], workers: Workers) -> None:
        self.path, self.campaign, self.workers, folder = path, campaign, workers, partial_folder(path).resolve()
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
        self.done, self._columns, self._spooled = 0, Columns(file, drawn_paths(campaign.scenario)), array("q")
        self._take_up()
        needed, free = (len(campaign) - self.done) * row_bytes, shutil.disk_usage(folder).free
        if needed > free:
            raise InputError(f"{path} needs {needed / 1e9:,.3g} GB more, but {free / 1e9:,.3g} GB are free. Make room.")

    def _create(self, file: Path, shape: tuple[int, ...]) -> None:
        self._journal.write_bytes(b"")
        with opened(file, mode="w") as new:
            offset = _reserve(new, self.campaign.scenario.store, (len(self.campaign), *shape), VALUE)
        with file.open("rb") as source, whole_file(self._header) as header:
            header.write_bytes(source.read(offset))

    def _take_up(self) -> None:
        """Keep the signals alone, and cut the journal after the last chunk that did reach the disk."""
        with self.target.path.open("r+b") as raw:
            raw.write(self._header.read_bytes())
            raw.truncate(self.target.offset + len(self.campaign) * self.target.row_bytes)
        self._journal.touch()
        entries, asked = tee(self._entries())
        answers = self._by_any(Target.holds, ((first, chunk.rows, chunk.spooled) for first, chunk, _ in asked))
        kept = 0
        for (_, chunk, end), is_there in zip(entries, answers, strict=True):
            if not is_there:
                break
            self._keep(chunk)
            kept = end
        with self._journal.open("r+b") as journal:
            journal.truncate(kept)

    def _entries(self) -> Iterator[tuple[int, Chunk, int]]:
        """The journal's whole ones, each with its first recording's number and the place where it ends."""
        first = 0
        with self._journal.open("rb") as journal, suppress(EOFError, ValueError):
            while True:
                yield first, (chunk := Chunk.read(journal)), journal.tell()
                first += len(chunk.rows)

    def _by_any(self, method: Callable[..., Any], calls: Iterable[tuple[Any, ...]]) -> Iterator[Any]:
        """Calls of a `Target`'s method: by the workers, and here for those that cannot see the file."""
        kept, sent = tee(calls)
        answers = parallel_map(partial(_if_in_sight, method, self.target), sent, self.workers)
        for arguments, answer in zip(kept, answers, strict=True):
            yield answer[0] if answer else method(self.target, *arguments)

    def add(self, chunk: Chunk, unwritten: list[Bulk]) -> None:
        """The next chunk, with its bulk unless its worker wrote that."""
        if unwritten:
            chunk = chunk._replace(spooled=self.target.write(self.done, unwritten))
        with self._journal.open("ab") as journal:
            chunk.write(journal)
        self._keep(chunk)

    def _keep(self, chunk: Chunk) -> None:
        self._columns.add(chunk)
        self._spooled.extend(chunk.spooled)
        self.done += len(chunk.rows)

    def finish(self, feature_names: list[str]) -> None:
        """Add the pulses and all that describes the whole, and give the file its name."""
        scenario, lives = self.campaign.scenario, self.campaign.lives
        self._columns.flush()
        self._gather_pulses(np.reshape(self._spooled, (-1, len(Spooled._fields))))
        text = scenario.model_dump_json()
        with opened(self.target.path, 2 * len(text.encode()) + _LIFE_BYTES * len(lives)) as file:
            for key in ("unit_id", "life", "censored", "status") if lives else ():
                append(file, f"lives/{key}", np.array([getattr(unit, key) for unit in lives]))
            for key in lives[0].drawn if lives else ():
                append(file, f"lives/drawn/{key}", np.array([unit.drawn[key] for unit in lives]))
            write_text(file, "scenario", text)
            write_text(file, "channels", [sensor.name for sensor in scenario.gearbox.accelerometers])
            if feature_names:
                write_text(file, "feature_names", feature_names)
            file.attrs.update(seed=scenario.seed, sample_rate=scenario.recording.sample_rate)
            file.attrs["fingerprint"] = fingerprint(scenario)
            file.flush()  # the mark that makes it a data set comes last
            write_header(file, "data set", scenario.gearbox)
        publish(self.target.path, self.path)

    def _gather_pulses(self, spooled: Array) -> None:
        starts = np.append(0, spooled[:, -1].cumsum())
        with opened(self.target.path) as file:
            offset = _reserve(file, "tacho_times", (starts[-1] // TIME.itemsize,), TIME)
        edges = [*np.unique(starts[:-1] // _GATHERED_BYTES, return_index=True)[1], len(spooled)]
        list(self._by_any(Target.gather, ((offset + starts[low], spooled[low:high]) for low, high in pairwise(edges))))


def _if_in_sight(method: Callable[..., Any], target: Target, arguments: tuple[Any, ...]) -> list[Any]:
    return [method(target, *arguments)] if target.is_in_sight() else []


def _reserve(file: h5py.File, name: str, shape: tuple[int, ...], kind: np.dtype[Any]) -> int:
    """Make room for a dataset that is then written as plain bytes, and say where it starts."""
    layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    layout.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
    return file.create_dataset(name, shape, kind, dcpl=layout, fill_time="never").id.get_offset() or 0


@contextmanager
def partial_data_set(
    path: Path, campaign: Campaign, shape: tuple[int, ...], workers: Workers
) -> Iterator[PartialDataSet]:
    """Start a data set whose recordings each have `shape`, or take it up again. Only one run at a time may."""
    folder = partial_folder(path)
    folder.mkdir(exist_ok=True)
    try:
        with FileLock(folder / "lock", timeout=0):
            yield PartialDataSet(path, campaign, shape, workers)
    except Timeout:
        raise InputError(f"Another run is writing {path}. Wait for it, or write to another file.") from None
    except BaseException:
        if not any(journal.stat().st_size for journal in folder.glob("*.journal")):
            _remove(folder)
        raise
    _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
