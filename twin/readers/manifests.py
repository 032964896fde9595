"""Manifests, tables and plain paths, worked out into one entry for each file."""

import glob
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from geartwin.file_checks import is_yaml
from geartwin.readers.assemble import RecordingFile
from geartwin.readers.channel import natural_order
from geartwin.readers.documents import read_document
from geartwin.readers.manifest_table import is_table_manifest, read_manifest_table
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.spec.manifest import Entry, Manifest, RecordingKeys
from geartwin.simulation.spec.uncertain import Uncertain
from geartwin.simulation.spec.units import HOUR

Blame = Callable[[tuple[str | int, ...], str], InputError]
"""Makes the error for a key, with its file and line."""


@dataclass
class Listing:
    """The files found so far, the manifests that name them, the named loads, and where each gear was first named."""

    files: list[RecordingFile] = field(default_factory=list)
    manifests: list[Path] = field(default_factory=list)
    loads: dict[str, float] = field(default_factory=dict)
    gears: dict[str, str] = field(default_factory=dict)

    def add(self, path: Path, options: RecordingKeys) -> None:
        """A YAML manifest, a table, a recording file or a pattern. The options replace a manifest's top-level keys."""
        self._note_gears(options, _unplaced)
        if not is_yaml(path):
            self._add_entry(Path(), Entry(file=str(path)).under(options), _unplaced)
            return
        document = read_document(path)
        self.manifests.append(path.absolute())
        if "recordings" not in document.content and {"stages", "gearbox"} & document.content.keys():
            raise InputError(f"{path} describes a gearbox or a scenario, but a manifest of recordings is needed here.")
        manifest = document.validate(Manifest)
        self.add_loads(manifest.loads, document.error)
        self._note_gears(manifest, document.error)
        for index, entry in enumerate(manifest.recordings):
            blame = partial(_below, document.error, ("recordings", index))
            self._note_gears(entry, blame)
            self._add_entry(path.parent, entry.under(options.under(manifest)), blame)

    def add_loads(self, loads: Mapping[str, float], blame: Blame) -> None:
        for name, torque in loads.items():
            if repr(self.loads.setdefault(name, torque)) != repr(torque):
                raise blame(("loads", name), "this load was already given another torque. Rename one.")

    def _add_entry(self, folder: Path, entry: Entry, blame: Blame, in_table: bool = False) -> None:
        for index, name in enumerate(_file_names(folder, entry.file, blame)):
            if not in_table and is_table_manifest(folder / name):
                self.manifests.append((folder / name).absolute())
                for row in read_manifest_table(folder / name):
                    own = row.validate(Entry)
                    self._note_gears(own, row.error)
                    self._add_entry((folder / name).parent, own.under(entry), row.error, in_table=True)
                continue
            age = entry.age if entry.interval is None else (entry.age or 0.0) + index * entry.interval
            if age is not None and entry.life is not None and age > entry.life:
                raise blame(("age",), f"an age of {age / HOUR:.6g} h is past the life of {entry.life / HOUR:.6g} h.")
            # Work on the machine came before the first file of a pattern, not before each.
            once = {"maintenance": False, "replaced": (), "inspection": ()} if index else {}
            single = entry.model_copy(update={"file": name, "age": age, **once})
            self.files.append(RecordingFile(folder.absolute(), single, self._torque(entry.torque, blame)))

    def _torque(self, torque: float | str | None, blame: Blame) -> float | None:
        """A name that no `loads` defines may still be one that a twin has fitted."""
        if isinstance(torque, Uncertain):
            raise blame(("torque",), "a range belongs under `loads`. Name it there, and give that name here.")
        if not isinstance(torque, str):
            return torque
        if torque not in self.loads and (hint := suggest(torque, self.loads)).startswith("Did") and self.loads:
            raise blame(("torque",), f'"{torque}" is not among the loads. {hint}')
        return None if isinstance(value := self.loads.get(torque), Uncertain) else value

    def _note_gears(self, keys: RecordingKeys, blame: Blame) -> None:
        for key, gear in _gears(keys):
            if gear and gear not in self.gears:
                self.gears[gear] = str(blame(key, ""))


def _gears(keys: RecordingKeys) -> Iterator[tuple[tuple[str, ...], str | None]]:
    yield ("shaft",), keys.shaft
    yield ("tacho", "shaft"), keys.tacho.shaft if keys.tacho else None
    yield from ((("replaced",), gear) for gear in keys.replaced)
    yield from ((("inspection", "gear"), fault.gear) for fault in keys.inspection)
    yield from ((("label", "gear"), fault.gear) for fault in (keys.label.all_faults if keys.label else ()))


def _unplaced(at: tuple[str | int, ...], message: str) -> InputError:
    return InputError(message)


def _below(blame: Blame, parent: tuple[str | int, ...], at: tuple[str | int, ...], message: str) -> InputError:
    return blame((*parent, *at), message)


def _file_names(folder: Path, written: str, blame: Blame) -> list[str]:
    """A name as it is, or a pattern's files in natural order, so that run_2 comes before run_10."""
    for name in (written, written.replace("\\", "/")):
        if (folder / name).is_file():
            return [name]
    path = folder / name
    if path.is_dir():
        raise blame(("file",), f'{path} is a folder. Give files, or a pattern such as "{written}/*.csv".')
    matches = glob.glob(name, root_dir=folder, recursive=True)  # noqa: PTH207, as Path.glob takes no absolute pattern
    if names := [match for match in matches if (folder / match).is_file()]:
        return sorted(names, key=natural_order)
    beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    hint = suggest(path.name, beside)
    raise blame(("file",), f"there is no file {path}. {hint if hint.startswith('Did') else 'Check the path.'}")
