"""Which columns are accelerations, and their values in m/s²."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from geartwin.readers.channel import Channel, find
from geartwin.readers.failures import explained
from geartwin.readers.timebase import SPECTRUM, is_axis, is_time, last_name
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec import units
from geartwin.simulation.spec.manifest import ACCELERATION, RecordingKeys, Scaling

_TACHO = re.compile(r"tach|key ?phas|encoder|^(?!high|low)([a-z]+[ _])?(rpm|speed|trigger|pulses?)$")
_OTHER_KINDS = ("s", "m", "m/s", "N", "N*m", "Pa", "rad", "rad/s")
_NOT_VIBRATION = re.compile(r"temp(erature)?|torque|load|current|pressure")
_BLOCK = 1 << 18


@dataclass(frozen=True)
class FileSignals:
    """Channels × samples in m/s², read from their file when they are asked for."""

    path: Path
    channels: tuple[Channel, ...]
    scales: tuple[float, ...]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.channels), self.channels[0].samples

    def __getitem__(self, key: tuple[slice, slice], /) -> Array:
        rows = range(len(self.channels))[key[0]]
        start, stop, step = key[1].indices(self.shape[1])
        part = np.empty((len(rows), max(stop - start, 0)))
        with explained(self.path):
            for at in range(start, stop, _BLOCK):
                for values, row in zip(part[:, at - start : at - start + _BLOCK], rows, strict=True):
                    stored = self.channels[row].read(at, at + len(values))
                    np.multiply(stored, self.scales[row], out=values, dtype=float)
        return part[:, ::step]


def looks_like_tacho(channel: Channel) -> bool:
    return not channel.factor(ACCELERATION) and bool(_TACHO.search(last_name(channel)) or channel.factor("rad/s"))


def has_two_levels(channel: Channel) -> bool:
    """As a pulse train has. A sine spends a third of its time in the middle half of its range."""
    values = channel[: 1 << 16]
    if channel.factor(ACCELERATION) or len(values) < 100 or not 0 < (span := np.ptp(values)) < np.inf:
        return False
    return bool(np.mean(np.abs((values - values.min()) / span - 0.5) < 0.25) < 0.15)


def could_be_acceleration(channel: Channel) -> bool:
    if channel.problem or channel.factor(ACCELERATION):
        return not channel.problem
    other = any(channel.factor(si) for si in _OTHER_KINDS) or channel.unit in ("°C", "\ufffdC", "degC", "K", "A")
    return not (other or _NOT_VIBRATION.fullmatch(last_name(channel)) or is_time(channel) or looks_like_tacho(channel))


def distinct_names(sensors: list[Channel], channels: list[Channel]) -> dict[str, Channel]:
    """Each by its name, and by its column's number too where names are repeated."""
    names = [channel.name for channel in sensors]
    return {
        item.name + (f"_{channels.index(item) + 1}" if names.count(item.name) > 1 else ""): item for item in sensors
    }


def choose(channels: list[Channel], taken: list[Channel], keys: RecordingKeys) -> dict[str, Channel]:
    """The sensors that the manifest names, or else every column that is not `taken` and may be an acceleration."""
    if keys.channels:
        chosen = {name: find(channels, spec.column or name) for name, spec in keys.channels.items()}
    else:
        chosen = distinct_names(_likely_sensors(channels, taken, keys), channels)
    if not chosen:
        raise no_acceleration(channels)
    for name, channel in chosen.items():
        if channel in taken or is_time(channel):
            raise InputError(f'"{channel.name}" is the time or the tacho, so it cannot be the sensor "{name}".')
        if _is_magnitudes(channel):
            raise InputError(SPECTRUM.format(f'"{channel.name}" is all positive peaks; if it is a tacho, say so'))
    if len({channel.samples for channel in chosen.values()}) > 1:
        lengths = ", ".join(f'"{channel.name}" {channel.samples:,}' for channel in list(chosen.values())[:8])
        raise InputError(f"the channels differ in length: {lengths}. Name under `channels` those that belong together.")
    return chosen


def _likely_sensors(channels: list[Channel], taken: list[Channel], keys: RecordingKeys) -> list[Channel]:
    likely = [channel for channel in channels if could_be_acceleration(channel) and channel not in taken]
    if any(channel.factor(ACCELERATION) for channel in likely):  # the file says which are accelerations
        return [item for item in likely if item.factor(ACCELERATION) or (keys.sensitivity and item.factor("V"))]
    likely = [channel for channel in likely if not is_axis(channel)] or likely
    if len(likely) > 1 and (pulsed := next(filter(has_two_levels, likely), None)):
        raise InputError(
            f'"{pulsed.name}" looks like a tacho. Give `tacho: {{column: {channels.index(pulsed) + 1}, '
            "pulses_per_rev: N}`, or name the sensors under `channels`."
        )
    return likely


def no_acceleration(channels: list[Channel]) -> InputError:
    found = "; ".join(f'"{item.name}" {item.problem or _quantity(item)}' for item in channels[:4])
    return InputError(f"no column holds an acceleration: {found}.")


def _quantity(channel: Channel) -> str:
    return f"is in {channel.unit}" if channel.unit else "is taken for the time or the tacho"


def _is_magnitudes(channel: Channel) -> bool:
    """Vibration swings both ways about its offset. Magnitudes rest on zero and reach far above their median."""
    values = channel[: 1 << 16]
    if len(values) < 64 or not 0 <= (lowest := values.min()) < values.max():
        return False
    middle = np.median(values)
    return bool(2 * lowest < middle and values.max() - middle > 10 * (middle - lowest))


def scale(channel: Channel, own: Scaling | None, general: Scaling) -> float:
    """m/s² for a stored value of 1. A unit is never guessed, and the manifest may not contradict the file."""
    own = own or Scaling()
    unit = own.unit or (None if own.sensitivity and _is(general.unit, ACCELERATION) else general.unit)
    sensitivity = own.sensitivity or general.sensitivity
    name = f'"{channel.name}"'
    if in_file := channel.factor(ACCELERATION):
        if own.sensitivity or (own.unit and not np.isclose(units.factor(own.unit, ACCELERATION) or 0, in_file)):
            raise InputError(f"{name} is already in {channel.unit}, says the file. Remove its unit and sensitivity.")
        return in_file
    if any(channel.factor(si) for si in _OTHER_KINDS):
        raise InputError(f"{name} is in {channel.unit}, which is not an acceleration. Choose another column.")
    if unit and (stated := units.factor(unit, ACCELERATION)):
        if channel.factor("V"):
            raise InputError(
                f'{name} is in {channel.unit}, says the file, not in {unit}. Give its sensitivity, such as "10 mV/g"; '
                f'if the file is mislabelled, write "1 {channel.unit}/({unit})".'
            )
        return stated
    volts = channel.factor("V") or (units.factor(unit, "V") if unit else None)
    if sensitivity and (volts or not channel.unit):
        return (volts or 1.0) / sensitivity
    if volts:
        raise InputError(f'{name} is in volts. Give the sensor\'s sensitivity, such as "10 mV/g".')
    known = f'is in "{channel.unit}", which is not understood' if channel.unit else "has no unit"
    raise InputError(f'{name} {known}. Give its unit, such as g or m/s^2; for volts, a sensitivity such as "10 mV/g".')


def _is(unit: str | None, si: str) -> bool:
    return bool(unit and units.factor(unit, si))
