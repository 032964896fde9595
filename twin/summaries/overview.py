"""What a recording file or a manifest holds, as plain values to print."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from geartwin.readers import signals, timebase
from geartwin.readers.channel import Channel
from geartwin.readers.failures import explained
from geartwin.readers.formats import format_of, read_channels
from geartwin.recordings import Recordings
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.manifest import ACCELERATION, RecordingKeys
from geartwin.simulation.spec.uncertain import Uncertain


def describe_file(path: str | Path, decimal: str | None = None) -> dict[str, Any]:
    """A file's `channels`, its `sample_rate` in Hz, any `problem` with it, and the text of a `manifest` to fill in.

    Each channel has `column`, `name`, `role`, `samples`, `sample_rate`, `unit` and `problem`. A role is a guess.
    """
    path = Path(path)
    with explained(path):
        channels = read_channels(path, decimal)
        roles = {channel: _role(channel) for channel in channels}
        if "sensor" not in roles.values():
            roles |= dict.fromkeys(filter(signals.could_be_acceleration, channels), "sensor")
        sensors = [channel for channel in channels if roles[channel] == "sensor"]
        longest = max(map(len, sensors), default=0)
        sensors = [channel for channel in sensors if channel.samples == longest]
        rate = problem = None
        try:
            timebase.refuse_spectrum(channels)
            others = [channel for channel in channels if channel not in sensors]
            if not sensors:
                raise signals.no_acceleration(channels)
            rate = timebase.sample_rate(sensors, timebase.time_channel(others, longest), RecordingKeys())
        except InputError as error:
            problem = str(error)
    listed = [
        {"column": number, "name": channel.name, "role": roles[channel], "samples": channel.samples}
        | {"sample_rate": channel.sample_rate or rate, "unit": channel.unit, "problem": channel.problem}
        for number, channel in enumerate(channels, 1)
    ]
    return {
        "file": str(path),
        "format": format_of(path),
        "sample_rate": rate,
        "duration": longest / rate if rate else None,
        "channels": listed,
        "problem": problem,
        "manifest": _manifest(path, roles, sensors, rate, decimal) if sensors else None,
    }


def describe_manifest(recordings: Recordings) -> dict[str, Any]:
    """What a manifest says, in SI: `recordings`, `loads` and `cases`. No file is read."""
    truths = recordings.truths()
    shown = ("unit_id", "age", "speed", "torque", "load")
    return {
        "recordings": [
            {"file": file.entry.file} | {key: file.known[key] for key in shown} | {"case": truth and truth.case}
            for file, truth in zip(recordings.files, truths, strict=True)
        ],
        "loads": {load.name: _plain(load.torque) for load in recordings.loads},
        "cases": dict(Counter(truth.case for truth in truths if truth)),
    }


def _plain(torque: float) -> Any:
    return torque.written() if isinstance(torque, Uncertain) else torque


def _role(channel: Channel) -> str:
    if channel.problem:
        return "other"
    if timebase.is_time(channel) or (timebase.is_axis(channel) and not channel.unit):
        return "time"
    if signals.looks_like_tacho(channel) or signals.has_two_levels(channel):
        return "tacho"
    return "sensor" if signals.could_be_acceleration(channel) else "other"


def _manifest(
    path: Path, roles: dict[Channel, str], sensors: list[Channel], rate: float | None, decimal: str | None
) -> str:
    """What the file does not say is left blank, so that reading stops there until it is filled in."""
    columns = {channel: number for number, channel in enumerate(roles, 1)}
    lines = [] if rate else ["sample_rate:   # fill in, such as 25.6 kHz"]
    if decimal:
        lines.append(f"decimal: {_quoted(decimal)}")
    unscaled = [channel for channel in sensors if not channel.factor(ACCELERATION)]
    if not all(channel.factor("V") for channel in unscaled):
        lines.append("unit:          # fill in, such as g or m/s^2; or, for volts, the sensitivity")
    if unscaled:
        lines.append("sensitivity:   # for volts, such as 10 mV/g")
    lines.append("channels:      # give them the names of the gearbox's sensors")
    for name, channel in signals.distinct_names(sensors, list(roles)).items():
        lines.append(f"  {_quoted(name)}: {{column: {columns[channel]}}}")
    if tacho := next((channel for channel in roles if roles[channel] == "tacho"), None):
        lines.append(f"tacho: {{column: {columns[tacho]}, pulses_per_rev: 1}}   # check the pulses; add its shaft")
    lines.append(f"speed:         # {'to check the tacho by' if tacho else 'fill in'}, roughly, such as 1800 rpm")
    with suppress(ValueError):
        path = path.relative_to(Path.cwd())
    return "\n".join(
        [*lines, "recordings:    # relative to this manifest", f"  - {{file: {_quoted(path.as_posix())}}}", ""]
    )


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
