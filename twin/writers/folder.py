"""Many recordings as a folder of files, with a manifest that reads them back as they were."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from geartwin.file_checks import check_parent
from geartwin.readers.yaml_text import dump_yaml
from geartwin.recordings import truths_of
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.faults import GearFault
from geartwin.simulation.spec.manifest import ACCELERATION
from geartwin.simulation.spec.quantities import quantity_of
from geartwin.simulation.spec.uncertain import Uncertain
from geartwin.simulation.spec.units import HOUR
from geartwin.simulation.truth import Truth
from geartwin.truth_table import truth_table
from geartwin.writers.formats import WRITERS, export_recording
from geartwin.writers.table import write_table

_AS_THEY_ARE = ("unit_id", "samples_per_rev", "shaft", "maintenance")


def export_recordings(
    recordings: Sequence[Recording], folder: str | Path, format: str = "csv", progress: Progress = no_progress
) -> Path:
    """Write a new folder: a file per recording, its tacho's pulse times, `truth.csv` and `manifest.yaml`.

    Returns the manifest's path. A folder that holds anything is refused, so no measurement is overwritten.
    """
    folder = Path(folder)
    if format not in WRITERS:
        raise InputError(f'"{format}" is not a format. {suggest(format, WRITERS)}')
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists and is not an empty folder. Name a new one.")
    check_parent(folder)
    truths = truths_of(recordings)
    loads = {load.name: _with_unit(load.torque, "N*m") for load in getattr(recordings, "loads", ())}
    with tempfile.TemporaryDirectory(dir=folder if folder.exists() else folder.parent, prefix=".export.") as scratch:
        (draft := Path(scratch, "draft")).mkdir()
        entries, rows = [], []
        for number, (recording, truth) in enumerate(zip(recordings, truths, strict=True), 1):
            stem = re.sub(r"[^\w-]+", "_", re.sub(r".*[/\\]|\.[a-zA-Z]\w*$", "", recording.name))[:80]
            path = draft / f"{number:0{len(str(len(recordings)))}}_{stem}.{format}"
            export_recording(recording, path)
            if recording.tacho:
                np.savetxt(
                    path.with_suffix(".tacho.csv"), recording.tacho.times, "%.14g", header="pulse (s)", comments=""
                )
            if recording.load and recording.torque is not None:
                loads.setdefault(recording.load, _with_unit(recording.torque, "N*m"))
            entries.append(_entry(recording, path) | _label(truth))
            rows.append((vars(recording) | {"name": path.name, "source": None, "tacho": None}, truth))
            progress("Exporting", number, len(recordings))
        write_table(truth_table(rows), draft / "truth.csv")
        _write_manifest(entries, loads, draft / "manifest.yaml")
        _publish(draft, folder)
    return folder / "manifest.yaml"


def _publish(draft: Path, folder: Path) -> None:
    """A folder that exists may be the working directory, so it is filled, its manifest last, and not replaced."""
    if not folder.exists():
        draft.rename(folder)
        return
    for file in sorted(draft.iterdir(), key=lambda file: file.suffix == ".yaml"):
        file.rename(folder / file.name)


def _with_unit(value: float | list[float] | None, si: str) -> Any:
    if isinstance(value, Uncertain):
        return {key: _with_unit(part, "" if key == "scatter" else si) for key, part in value.written().items()}
    if isinstance(value, list):
        return [_with_unit(end, si) for end in value]
    return None if value is None else f"{float(value)!r} {si}".strip()


def _hours(seconds: float | None) -> Any:
    """In seconds only if hours would not read back as the same number."""
    if seconds is not None and seconds / HOUR * HOUR == seconds:
        return _with_unit(seconds / HOUR, "h")
    return _with_unit(seconds, "s")


def _entry(recording: Recording, path: Path) -> dict[str, Any]:
    tacho, first = recording.tacho, 2 if path.suffix == ".csv" else 1
    return {
        "file": path.name,
        "sample_rate": _with_unit(recording.sample_rate, "Hz"),
        "unit": ACCELERATION,
        "channels": {str(name): column for column, name in enumerate(recording.channels, first)},
        "tacho": tacho
        and {"file": "{stem}.tacho.csv", "shaft": tacho.shaft, "pulses_per_rev": int(tacho.pulses_per_rev)},
        "speed": _with_unit(recording.speed, "rad/s"),
        "torque": recording.load or _with_unit(recording.torque, "N*m"),
        "age": _hours(recording.age),
        "replaced": list(recording.replaced),
        "inspection": [_fault(fault) for fault in recording.inspection],
    } | {key: np.asarray(getattr(recording, key)).item() for key in _AS_THEY_ARE}  # YAML takes no NumPy scalars


def _label(truth: Truth | None) -> dict[str, Any]:
    if truth is None:
        return {}
    faults = [*map(_fault, truth.faults), *map(vars, truth.unsized)]
    return {
        "label": faults or ("healthy" if truth.labelled else None),
        "case": truth.name,
        "life": _hours(truth.life),
        "censored": bool(truth.censored),
    }


def _fault(fault: GearFault) -> dict[str, Any]:
    written = fault.model_dump(exclude_none=True)
    for key in type(fault).model_fields:
        if quantity := quantity_of(type(fault), key):
            written[key] = _with_unit(getattr(fault, key), quantity.si)
    return written


def _write_manifest(entries: list[dict[str, Any]], loads: dict[str, Any], path: Path) -> None:
    """Keys that all recordings share go to the top."""
    entries = [{key: value for key, value in entry.items() if value} for entry in entries]
    first = entries[0] if entries else {}
    shared = {key: value for key, value in first.items() if key != "file" and all(e.get(key) == value for e in entries)}
    listed = [{key: value for key, value in entry.items() if key not in shared} for entry in entries]
    path.write_text(dump_yaml(shared | ({"loads": loads} if loads else {}) | {"recordings": listed}), encoding="utf-8")
