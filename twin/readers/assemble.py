"""A Recording from a file's columns and what its manifest says."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from geartwin.readers import pulses, signals, timebase
from geartwin.readers.channel import find
from geartwin.readers.failures import explained
from geartwin.readers.formats import read_channels
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.manifest import Entry

_HELD_VALUES = 1 << 23  # 64 MB; a longer recording is read part by part
_PASSED_ON = ("unit_id", "age", "speed", "samples_per_rev", "shaft", "maintenance", "replaced", "inspection")


@dataclass(frozen=True)
class RecordingFile:
    """One file, not yet opened. `entry.file` is relative to `folder`; `torque` is its load's, if that is known."""

    folder: Path
    entry: Entry
    torque: float | None

    @property
    def known(self) -> dict[str, Any]:
        """The attributes of its Recording that need no reading."""
        load = self.entry.torque if isinstance(self.entry.torque, str) else None
        passed = {key: getattr(self.entry, key) for key in _PASSED_ON}
        return {"name": self.entry.file, "torque": self.torque, "load": load, **passed}

    @property
    def paths(self) -> list[Path]:
        """The file, and that of its tacho if it has one of its own."""
        path, tacho = self.folder / self.entry.file, self.entry.tacho
        if not (tacho and tacho.file):
            return [path]
        name = tacho.file.replace("{stem}", path.stem)
        stated, beside = self.folder / name, path.parent / name
        return [path, beside if "{stem}" in tacho.file and beside.is_file() else stated]

    def open(self) -> Recording:
        entry, (path, *tacho_file) = self.entry, self.paths
        with explained(path):
            columns = read_channels(path, entry.decimal)
            timebase.refuse_spectrum(columns)
            tacho = pulses.tacho_channel(entry.tacho, columns, *tacho_file) if entry.tacho else None
            time = find(columns, entry.time.column) if entry.time else None
            chosen = signals.choose(columns, [column for column in (tacho, time) if column is not None], entry)
            channels = list(chosen.values())
            samples = channels[0].samples
            rate = None
            if not entry.samples_per_rev:
                others = [column for column in columns if column not in channels and column != tacho]
                rate = timebase.sample_rate(channels, time or timebase.time_channel(others, samples), entry)
            elif samples < entry.samples_per_rev:
                raise InputError(f"it has {samples:,} samples, less than one turn of {entry.samples_per_rev:,}.")
            scales = tuple(signals.scale(channel, entry.channels.get(name), entry) for name, channel in chosen.items())
            rotation = (
                pulses.read_tacho(entry.tacho, tacho, rate, samples)
                if entry.tacho and tacho is not None and rate
                else None
            )
        source = signals.FileSignals(path, tuple(channels), scales)
        held = source[:, :] if len(channels) * samples <= _HELD_VALUES else source
        known = self.known | {"speed": entry.speed or pulses.input_speed(rotation)}
        return Recording(held, rate, channels=tuple(chosen), tacho=rotation, **known)
