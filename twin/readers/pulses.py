"""A tacho's pulse times, from a waveform, a speed channel, or a column, file or list of times."""

from pathlib import Path

import numpy as np

from geartwin.identification.tacho import pulse_times, pulses_from_speed
from geartwin.readers.channel import Channel, find, held
from geartwin.readers.failures import explained
from geartwin.readers.formats import read_channels
from geartwin.readers.timebase import is_axis, last_name
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Tacho
from geartwin.simulation.spec import units
from geartwin.simulation.spec.manifest import TachoSource

_PULSES_FROM_SPEED = 16  # a turn; a speed channel holds nothing faster


def tacho_channel(source: TachoSource, channels: list[Channel], path: Path | None = None) -> Channel:
    """The column that the manifest points to, among the recording's or in a file of its own."""
    if source.times:
        return held("tacho.times", np.array(source.times), "s")
    if path:
        with explained(path):
            columns = read_channels(path)
            if len(columns) > 1 and not source.column:
                raise InputError(f"it has {len(columns)} columns. Give the tacho's `column`.")
            return find(columns, source.column or 1)
    if not source.column:
        raise InputError("the tacho is not located. Give its column, or its file or times.")
    return find(channels, source.column)


def read_tacho(source: TachoSource, channel: Channel, sample_rate: float, samples: int) -> Tacho:
    """The unit, from the manifest or the file, says what the channel holds. Values that only rise are times."""
    unit = source.unit or channel.unit or ("rpm" if "rpm" in last_name(channel) else None)
    seconds, radians = (units.factor(unit, si) if unit else None for si in ("s", "rad/s"))
    if seconds or (not unit and is_axis(channel)):
        times = _times(channel, seconds or 1.0, samples / sample_rate)
        return Tacho(times, source.shaft, source.pulses_per_rev)
    rate = sample_rate if channel.samples == samples else channel.sample_rate
    if not rate:
        raise InputError(
            f'the tacho "{channel.name}" has {channel.samples:,} values and the signals have {samples:,}. '
            "If they are pulse times, give the tacho `unit: s`."
        )
    if radians:
        # In a time unit of 1/radians s the stored values are in rad per unit, so they need no scaled copy.
        times = pulses_from_speed(channel, rate / radians, _PULSES_FROM_SPEED) / radians
        return Tacho(times, source.shaft, _PULSES_FROM_SPEED)
    return Tacho(_from_waveform(channel, rate, bool(unit)), source.shaft, source.pulses_per_rev)


def input_speed(tacho: Tacho | None) -> float | None:
    """The mean in rad/s over whole turns, if the tacho is on the input shaft and its pulses need no repair."""
    if tacho is None or tacho.shaft or len(turns := np.diff(tacho.times[:: tacho.pulses_per_rev])) < 2:
        return None
    intervals = np.diff(tacho.times)
    regular = (np.abs(np.diff(intervals)) < 0.2 * intervals[1:]).all()
    return float(2 * np.pi / turns.mean()) if regular else None


def _times(channel: Channel, seconds: float, duration: float) -> Array:
    values = channel[:]
    times = np.trim_zeros(values[~np.isnan(values)], "b") * seconds  # a short column is padded to the others' length
    if len(times) < 2 or (np.diff(times) < 0).any():
        raise InputError(f'"{channel.name}" must hold two or more pulse times, in rising order.')
    inside = times[(times >= 0) & (times <= duration)]
    if len(inside) < len(times) / 2 or np.ptp(inside) < duration / 100:
        raise InputError(
            f'the pulses in "{channel.name}" run from {times[0]:.6g} s to {times[-1]:.6g} s, but the signals last '
            f"{duration:.6g} s. Count pulse times from the first sample, and give the tacho's `unit`."
        )
    return np.asarray(times)


def _from_waveform(channel: Channel, rate: float, unit_known: bool) -> Array:
    start = channel[: 1 << 16]
    if not unit_known and start.min() > max(10.0, 0.5 * start.max()):
        raise InputError(
            f'the tacho "{channel.name}" stays near {start.mean():.5g}, like a speed. '
            "Give the tacho `unit: rpm` or `unit: Hz`, or `unit: V` if it is a waveform."
        )
    return pulse_times(channel, rate)
