"""Recordings from a manifest, from plain files or from a simulated data set, as a sequence that reads on demand."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, overload

from geartwin.readers.assemble import RecordingFile
from geartwin.readers.documents import Arguments
from geartwin.readers.formats import may_be_stored
from geartwin.readers.manifests import Listing
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox, NamedLoad
from geartwin.simulation.spec.manifest import Options
from geartwin.simulation.truth import Truth
from geartwin.truth_table import truth_table

if TYPE_CHECKING:
    from pandas import DataFrame

    from geartwin.store.dataset import DataSet

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


@dataclass(frozen=True, repr=False)
class Recordings(Sequence[Recording]):
    """Measured recordings. A file is read each time that its recording is asked for."""

    files: tuple[RecordingFile, ...]
    loads: tuple[NamedLoad, ...] = ()
    gears: Mapping[str, str] = field(default_factory=dict)
    """The gears that the manifest mentions, each with the place where it does."""
    manifests: tuple[Path, ...] = ()

    def __len__(self) -> int:
        return len(self.files)

    @overload
    def __getitem__(self, index: int) -> Recording: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: int | slice) -> Recording | Self:
        return replace(self, files=self.files[index]) if isinstance(index, slice) else self.files[index].open()

    def __repr__(self) -> str:
        names = [file.entry.file for file in self.files]
        return f"Recordings({len(names)}: {', '.join(names if len(names) < 4 else [names[0], '…', names[-1]])})"

    def truths(self) -> list[Truth | None]:
        """What the labels say; None where there is none."""
        return [file.entry.truth for file in self.files]

    def truth(self) -> "DataFrame":
        """The same as a table, with a row per recording. No file is read for it."""
        return truth_table((file.known, file.entry.truth) for file in self.files)


def read_recordings(paths: Paths, **keys: Any) -> "Recordings | DataSet":
    """Open a manifest (YAML or a table), a simulated data set, or recording files and patterns.

    `keys` are a manifest's top-level keys, such as `sample_rate="25.6 kHz"`, `unit="g"` or `tacho={"column": 3}`.
    A bare number is in SI.
    """
    listed = [Path(path) for path in ([paths] if isinstance(paths, str | PathLike) else paths)]
    if not listed:
        raise InputError("No recordings were given. Name a manifest, a data set or recording files.")
    if simulated := next(filter(_is_data_set, listed), None):
        if len(listed) > 1 or keys:
            raise InputError(f"{simulated} is a simulated data set. Give it alone, with no other file or option.")
        from geartwin.store.dataset import DataSet

        return DataSet(simulated)
    given = Arguments(keys)
    options, listing = given.validate(Options), Listing()
    listing.add_loads(options.loads, given.error)
    for path in listed:
        listing.add(path, options)
    loads = tuple(NamedLoad(name=name, torque=torque) for name, torque in listing.loads.items())
    return Recordings(tuple(listing.files), loads, listing.gears, tuple(listing.manifests))


def read_truth(paths: Paths, **keys: Any) -> "DataFrame":
    """The truth of a data set or a labelled manifest, as a table with a row per recording, in SI."""
    return read_recordings(paths, **keys).truth()


def known_of(recordings: Sequence[Recording]) -> list[dict[str, Any]]:
    """Each recording's name, age and other attributes, without reading a file."""
    if isinstance(recordings, Recordings):
        return [file.known for file in recordings.files]
    if hasattr(recordings, "known"):
        return list(recordings.known())
    return [{key: getattr(each, key) for key in each.__dataclass_fields__ if key != "source"} for each in recordings]


def truths_of(recordings: Sequence[Recording]) -> list[Truth | None]:
    """Each recording's truth; None where nothing is said of it, as in a plain list."""
    return list(recordings.truths()) if hasattr(recordings, "truths") else [None] * len(recordings)


def check_gears(recordings: Sequence[Recording], gearbox: Gearbox) -> None:
    """Refuse, with its line, a gear that a manifest mentions and the gearbox lacks."""
    names = list(gearbox.gears)
    for gear, place in (recordings.gears if isinstance(recordings, Recordings) else {}).items():
        if gear not in names:
            raise InputError(f'{place}"{gear}" is not a gear of {gearbox.name}. {suggest(gear, names)}')


def check_not_input(output: str | Path, recordings: Sequence[Recording], *others: Path) -> None:
    """Refuse to write over a manifest, a file that it names, or one of the `others`."""
    if not Path(output).is_file():
        return
    inputs = list(others)
    if isinstance(recordings, Recordings):
        inputs += [*recordings.manifests, *(path for file in recordings.files for path in file.paths)]
    if any(path.is_file() and path.samefile(output) for path in inputs):
        raise InputError(f"{output} is one of the inputs, and would be lost. Write to another file.")


def _is_data_set(path: Path) -> bool:
    if not (path.is_file() and may_be_stored(path)):
        return False
    from geartwin.store.container import stored_kind

    if (kind := stored_kind(path)) == "twin":
        raise InputError(f"{path} is a twin, but recordings are needed here. Check the order of the arguments.")
    return kind == "data set"
