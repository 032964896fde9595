"""NI TDMS files, scaled as their properties say and read part by part."""

import threading
import weakref
from functools import partial
from pathlib import Path
from typing import Any

from nptdms import TdmsFile

from geartwin.readers.channel import NOT_TIME, Channel
from geartwin.simulation.aliases import Array


class _OpenFile:
    """Stays open, because opening reads the index of every segment."""

    def __init__(self, path: Path) -> None:
        self.path, self.lock, self.file = path, threading.Lock(), TdmsFile.open(path)
        weakref.finalize(self, self.file.close)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path,)

    def part(self, group: str, name: str, start: int, stop: int) -> Array:
        with self.lock:
            values = self.file[group][name].read_data(start, stop - start)
            if values.dtype.kind == "M":  # time stamps
                return (values - self.file[group][name].read_data(0, 1)).astype("timedelta64[ns]").astype(float) / 1e9
            return values


def read(path: Path) -> list[Channel]:
    opened = _OpenFile(path)
    groups = [group for group in opened.file.groups() if group.channels()]
    return [
        _channel(opened, group, channel, f"{group.name}/" if len(groups) > 1 else "")
        for group in groups
        for channel in group.channels()
    ]


def _channel(opened: _OpenFile, group: Any, channel: Any, prefix: str) -> Channel:
    told = {**opened.file.properties, **group.properties, **channel.properties}
    interval = told.get("wf_increment", 1)  # LabVIEW writes 1 where it does not know
    problem = None
    if told.get("wf_xunit_string") == "Hz" or told.get("wf_xname") == "Frequency" or channel.dtype.kind == "c":
        problem = NOT_TIME
    elif not len(channel) or channel.dtype.kind not in "biufM":
        problem = "holds no numbers"
    return Channel(
        prefix + channel.name,
        len(channel),
        partial(opened.part, group.name, channel.name),
        "s" if channel.dtype.kind == "M" else told.get("unit_string") or told.get("NI_UnitDescription") or None,
        float(f"{1 / interval:.14g}") if interval > 0 and interval != 1 else None,
        problem,
    )
