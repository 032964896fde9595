"""A simulated data set: a sequence of recordings that are read when they are asked for."""

import math
import zlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import h5py
import numpy as np
from pydantic import TypeAdapter

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.recording import Recording, Tacho, recording_name
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox, NamedLoad
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.truth import Truth
from geartwin.store.container import damage_explained, open_stored, read_values
from geartwin.truth_table import truth_table

if TYPE_CHECKING:
    from pandas import DataFrame


class _File:
    """What the selections from one data set share. It stays open, and opens again in another process."""

    def __init__(self, path: Path) -> None:
        with open_stored(path, "data set") as file:
            self.path, self.gearbox = path, Gearbox.model_validate_json(read_values(file["gearbox"]))
            self.channels, self.sample_rate = tuple(read_values(file["channels"])), float(file.attrs["sample_rate"])
            self.store = "features" if "features" in file else "signals"
            self.file = h5py.File(path)
            self.values, self.tacho = self.file[self.store], self.file["tacho_times"]
            self.tacho_crc = None if self.tacho.fletcher32 else "recordings/tacho_crc32"
        self.column = lru_cache(maxsize=None)(self._column)
        self.faults = lru_cache(maxsize=1024)(TypeAdapter(Health).validate_json)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self.path.resolve(), self.path.stat().st_mtime_ns)

    def _column(self, name: str) -> Any:
        with damage_explained(self.path):
            return read_values(self.file[name])

    def group(self, name: str) -> dict[str, Array]:
        members = self.file.get(name, {}).items()
        return {key: self.column(f"{name}/{key}") for key, item in members if isinstance(item, h5py.Dataset)}

    @cached_property
    def pulse_ends(self) -> Array:
        return np.cumsum(self.column("recordings/pulses"))

    def row(self, index: int) -> Array:
        return self._checked(self.values, index, "recordings/crc32", index)

    def pulses(self, index: int) -> Array:
        end = self.pulse_ends[index]
        return self._checked(
            self.tacho, slice(end - self.column("recordings/pulses")[index], end), self.tacho_crc, index
        )

    def _checked(self, dataset: h5py.Dataset, place: int | slice, checksums: str | None, index: int) -> Array:
        with damage_explained(self.path):
            values = dataset[place]
            if checksums and zlib.crc32(values.data) != self.column(checksums)[index]:
                raise OSError(f"{recording_name(index)} fails its checksum")
        return values

    def known(self, index: int) -> dict[str, Any]:
        unit_id, age, speed, torque, load = (
            self.column(f"recordings/{key}")[index] for key in ("unit_id", "age", "speed", "torque", "load")
        )
        numbers = {"age": _number(age), "speed": float(speed), "torque": float(torque)}
        return {"name": recording_name(index), "unit_id": unit_id, "load": load or None, **numbers}

    def truth(self, index: int) -> Truth:
        faults, life, rul, censored = (
            self.column(f"truth/{key}")[index] for key in ("faults", "life", "rul", "censored")
        )
        with damage_explained(self.path):
            return Truth(self.faults(faults), _number(life), _number(rul), bool(censored))


@lru_cache(maxsize=4)
def _reopened(path: Path, changed: int) -> _File:
    return _File(path)


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


class DataSet(Sequence[Recording]):
    """Index it with a number for a `Recording`, or with a slice, a mask or a list of numbers for a selection."""

    def __init__(self, path: str | Path) -> None:
        self._file = _File(Path(path))
        self._rows: Array = np.arange(len(self._file.values))

    @property
    def gearbox(self) -> Gearbox:
        """The one that was simulated."""
        return self._file.gearbox

    @property
    def loads(self) -> tuple[NamedLoad, ...]:
        """Its named torques."""
        return self.gearbox.loads

    @property
    def scenario(self) -> Scenario:
        """With its seed: simulating it gives this data again."""
        with damage_explained(self._file.path):
            return Scenario.model_validate_json(self._file.column("scenario"))

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        return f"DataSet({len(self)} recordings of {self.gearbox.name}, in {self._file.path.name})"

    @overload
    def __getitem__(self, index: int) -> Recording: ...
    @overload
    def __getitem__(self, index: slice | Array | list[int]) -> "DataSet": ...
    def __getitem__(self, index: Any) -> "Recording | DataSet":
        if not isinstance(index, int | np.integer):
            selection = object.__new__(DataSet)
            selection._file, selection._rows = self._file, self._rows[index]
            return selection
        file, row = self._file, int(self._rows[index])
        if file.store != "signals":
            raise InputError(f"{file.path} holds features, not signals. Simulate it again without `store: features`.")
        tacho = Tacho(file.pulses(row), self.gearbox.tacho.shaft, self.gearbox.tacho.pulses_per_rev)
        return Recording(file.row(row), file.sample_rate, channels=file.channels, tacho=tacho, **file.known(row))

    @property
    def unit_ids(self) -> list[str | None]:
        """One for each recording."""
        return list(self._file.column("recordings/unit_id")[self._rows])

    def known(self) -> list[dict[str, Any]]:
        """For each recording, the attributes that need no reading of its signals."""
        return [self._file.known(row) for row in self._rows.tolist()]

    def truths(self) -> list[Truth]:
        """One for each recording."""
        return [self._file.truth(row) for row in self._rows.tolist()]

    def truth(self) -> "DataFrame":
        """The same as a table in SI, with the gearbox's drawn values as further columns."""
        table = truth_table((self._file.known(row), self._file.truth(row)) for row in self._rows.tolist())
        return table.assign(**{path: values[self._rows] for path, values in self._file.group("drawn").items()})

    def lives(self) -> "DataFrame":
        """A row for each unit of the whole file that was run to failure: its life in s, and the constants it drew."""
        from pandas import DataFrame

        return DataFrame(self._file.group("lives") | self._file.group("lives/drawn"))

    def select(self, **wanted: Any) -> "DataSet":
        """Those whose truth has these values: each one value, a list of them, or a function of the column."""
        table, kept = self.truth(), np.ones(len(self), bool)
        for key, value in wanted.items():
            column = _column(table, key)
            choices = value if isinstance(value, list | tuple | set) else [value]
            kept &= np.asarray(value(column) if callable(value) else column.isin(choices))
        return self[kept]

    def values(self, index: int) -> Array:
        """One recording's signals, or its features if those were stored."""
        return self._file.row(int(self._rows[index]))

    @property
    def feature_names(self) -> list[str]:
        """Empty if signals were stored."""
        return list(self._file.column("feature_names")) if self._file.store == "features" else []

    def arrays(self, target: str = "kind") -> tuple[Array, Array]:
        """X and y for scikit-learn: a row of features, or of the channels end to end, and a column of the truth."""
        rows = np.empty((len(self), math.prod(self._file.values.shape[1:])), np.float32)
        for index, row in enumerate(rows):
            row[:] = self.values(index).ravel()
        return rows, _column(self.truth(), target).fillna("").to_numpy()

    def torch(self, target: str = "kind") -> Any:
        """A `torch.utils.data.Dataset` of (values, target). Text targets become numbers into its `classes`."""
        from geartwin.diagnosis.networks.labelled import LabelledValues

        return LabelledValues(self.values, _column(self.truth(), target).fillna("").to_numpy())


def _column(table: "DataFrame", key: str) -> Any:
    if key not in table:
        raise InputError(f'The truth has no "{key}". {suggest(key, table.columns)}')
    return table[key]
