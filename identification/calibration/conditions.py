"""The recordings, reduced to their levels and gathered by operating condition."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from geartwin.identification.calibration.levels import Grid, Levels, levels_of
from geartwin.identification.calibration.teeth import shaft_lines
from geartwin.identification.tracking import Tracked, track_blocks
from geartwin.simulation.aliases import Array, Progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, collect, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Sensor, TachoSpec
from geartwin.simulation.spec.units import RPM

UNSTATED = "unstated"
"""The load of recordings that give neither a torque nor a load."""
MOST_CONDITIONS = 8

_SAME_SPEED, _SAME_TORQUE = 0.005, 0.03
_STEADY = 0.15  # the range of a recording's speed, as a share of its mean
_LONGEST = 1 << 20  # samples of a recording that are used


@dataclass(frozen=True, eq=False)
class Measured:
    """The recordings of one condition. `load` is a torque in N·m or a name, and `first` is the first one's index."""

    names: tuple[str, ...]
    first: int
    speed: float
    load: float | str
    sample_rate: float
    duration: float
    levels: Levels
    shaft_lines: Array
    doubt: str | None = None


def load_of(recording: Any) -> float | str:
    """Its torque in N·m, or the name of its load."""
    return recording.torque if recording.torque is not None else recording.load or UNSTATED


def healthy_indices(recordings: Any, notes: list[str]) -> list[int]:
    """Those of the recordings that are not known to be faulty."""
    if not len(recordings):
        raise InputError("There are no recordings. Give at least one of the healthy machine.")
    truths = recordings.truths() if hasattr(recordings, "truths") else [None] * len(recordings)
    healthy = [index for index, truth in enumerate(truths) if truth is None or truth.state != "faulty"]
    if not healthy:
        raise InputError("Every recording is labelled faulty. Calibration needs recordings of the healthy machine.")
    if faulty := len(truths) - len(healthy):
        notes.append(f"{faulty} of {len(truths)} recordings are labelled faulty, and were left out.")
    return healthy


def with_sensors_of(gearbox: Gearbox, recording: Recording, notes: list[str]) -> tuple[Gearbox, tuple[str, ...]]:
    """The gearbox with sensors that are named as the channels are, and the names of those that were recorded."""
    sensors, channels = gearbox.sensors, recording.channels
    names = tuple(sensor.name for sensor in sensors)
    if not sensors:
        sensors = tuple(Sensor(name=name, near=next(iter(gearbox.gears))) for name in channels)
    elif set(names).isdisjoint(channels):
        if len(names) != len(channels):
            raise InputError(
                f"{recording.name} has the channels {', '.join(channels)}, but the gearbox has the sensors "
                f"{', '.join(names)}. Name the channels as the sensors are named."
            )
        sensors = tuple(each.model_copy(update={"name": name}) for each, name in zip(sensors, channels, strict=True))
        notes.append(f"The sensors {', '.join(names)} are taken to be the channels {', '.join(channels)}.")
    recorded = tuple(sensor.name for sensor in sensors if sensor.name in channels)
    if missing := [sensor.name for sensor in sensors if sensor.name not in channels]:
        notes.append(f"No channel is named {', '.join(missing)}, so no path or floor was fitted there.")
    tacho = gearbox.tacho
    if recording.tacho and tacho == TachoSpec():
        tacho = tacho.model_copy(update={key: getattr(recording.tacho, key) for key in TachoSpec.model_fields})
    return gearbox.model_copy(update={"sensors": sensors, "tacho": tacho}), recorded


def tracked_channels(
    recording: Recording, gearbox: Gearbox, channels: Sequence[str], turns: int | None = None
) -> Tracked:
    """These channels of a recording, over no more of it than calibration needs."""
    if missing := [name for name in channels if name not in recording.channels]:
        raise InputError(f'{recording.name} has no channel "{missing[0]}". Give every recording the same channels.')
    if recording.sample_rate is None:
        raise InputError(f"{recording.name} is a synchronous average, but calibration needs time signals.")
    tracked = next(track_blocks(recording, gearbox, turns=turns, block_samples=None if turns else _LONGEST))
    rows = [recording.channels.index(name) for name in channels]
    return replace(tracked, signals=tracked.signals[rows].astype(np.float32, copy=False), channels=tuple(channels))


def _measure(gearbox: Gearbox, channels: tuple[str, ...], item: tuple[int, Sequence[Recording]]) -> Measured:
    index, (recording,) = item
    tracked = tracked_channels(recording, gearbox, channels)
    assert tracked.speed and tracked.angle and recording.sample_rate
    low, high = np.quantile(tracked.angle.speeds, (0.05, 0.95)) / RPM
    if high - low > _STEADY * (high + low) / 2:
        raise InputError(
            f"{recording.name} runs from {low:.4g} to {high:.4g} rpm, but calibration needs a steady speed. "
            "Give recordings at a few steady speeds."
        )
    return Measured(
        (recording.name,),
        index,
        tracked.speed,
        load_of(recording),
        recording.sample_rate,
        tracked.turns * 2 * math.pi / tracked.speed,
        levels_of(tracked, Grid.of(gearbox)),
        shaft_lines(tracked, gearbox),
        tracked.angle.doubt and f"{recording.name}: {tracked.angle.doubt}.",
    )


def measure_conditions(
    recordings: Sequence[Recording],
    indices: Sequence[int],
    gearbox: Gearbox,
    channels: tuple[str, ...],
    workers: Workers,
    progress: Progress,
    task: str,
) -> list[Measured]:
    """Repeats of a condition are averaged."""
    groups: list[list[Measured]] = []
    items = ((index, recordings[index : index + 1]) for index in indices)
    measured = parallel_map(partial(_measure, gearbox, channels), items, workers)
    for one in collect(measured, progress, task, len(indices)):
        if group := next((group for group in groups if _alike(group[0], one)), None):
            group.append(one)
        else:
            groups.append([one])
    return [
        replace(
            group[0],
            names=tuple(each.names[0] for each in group),
            speed=float(np.mean([each.speed for each in group])),
            levels=Levels.mean([each.levels for each in group]),
            doubt=next((each.doubt for each in group if each.doubt), None),
        )
        for group in groups
    ]


def _alike(one: Measured, other: Measured) -> bool:
    if isinstance(one.load, str) or isinstance(other.load, str):
        loads = one.load == other.load
    else:
        loads = math.isclose(one.load, other.load, rel_tol=_SAME_TORQUE)
    rates = math.isclose(one.sample_rate, other.sample_rate, rel_tol=1e-4)
    return loads and rates and math.isclose(one.speed, other.speed, rel_tol=_SAME_SPEED)


def _places(conditions: Sequence[Measured], gearbox: Gearbox) -> Array:
    """In octaves of speed, and half as much for an octave of torque."""
    torques = np.array([gearbox.torque_of(each.load) for each in conditions])
    return np.log2([[each.speed for each in conditions], np.sqrt(torques + torques.max() / 5 + 1e-9)]).T


def _from_the_middle(places: Array) -> Array:
    return np.square(places - places.mean(axis=0)).sum(axis=1)


def spread_out(conditions: Sequence[Measured], gearbox: Gearbox, count: int = MOST_CONDITIONS) -> list[Measured]:
    """At most `count`, as far from each other as can be, and one for each named load whatever the count."""
    places = _places(conditions, gearbox)
    named = {each.load: index for index, each in enumerate(conditions) if isinstance(each.load, str)}
    chosen = [*named.values()] or [int(_from_the_middle(places).argmax())]
    while len(chosen) < min(count, len(conditions)):
        gaps = np.square(places[:, None] - places[chosen]).sum(axis=2).min(axis=1)
        gaps[chosen] = -1
        chosen.append(int(gaps.argmax()))
    return [conditions[index] for index in sorted(chosen)]


def one_to_keep_out(conditions: Sequence[Measured], gearbox: Gearbox, unknown: Sequence[str]) -> Measured | None:
    """Of three or more, the one nearest the middle whose torque the others leave known."""
    if len(conditions) < 3:
        return None
    loads, places = [each.load for each in conditions], _places(conditions, gearbox)
    for index in _from_the_middle(places).argsort():
        if loads[index] not in unknown or loads.count(loads[index]) > 1:
            return conditions[int(index)]
    return None
