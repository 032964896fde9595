"""The sample rate, from the manifest, the file or a time column, which must agree and have no gap."""

import re

import numpy as np

from geartwin.readers.channel import Channel, unrounded_rate
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec import units
from geartwin.simulation.spec.manifest import ACCELERATION, RecordingKeys

_TIME = re.compile(r"t|(?:(?:elapsed|rel\w*)[ _])?time(?:[ _]?stamps?|s)?|zeit|temps|tiempo|x_value|sec(?:ond)?s?")
_FREQUENCY = re.compile(r"f|freq\w*|hz|orders?")
_AGREEMENT = 1e-3
_HEADER_ROUNDING = 5e-3  # LVM writes an interval of 0.1 ms with three digits
_SLOWEST_RATE = 200.0  # Hz; times without a unit that imply less are more likely to be in ms
_BLOCK = 1 << 20
SPECTRUM = "it holds a spectrum, not a time signal ({}). Export the time waveform."


def last_name(channel: Channel) -> str:
    """In lower case, without the groups above it."""
    return re.split(r"[/.]", channel.name)[-1].lower()


def is_time_name(name: str) -> bool:
    return bool(_TIME.fullmatch(name.lower()))


def is_time(channel: Channel) -> bool:
    name = last_name(channel)
    if channel.problem or not is_time_name(name) or channel.factor(ACCELERATION):
        return False
    return not (name == "t" and channel.unit and not channel.factor("s"))  # a temperature or a torque


def is_axis(channel: Channel) -> bool:
    """Whether it only ever rises, as times, counters and angles do and no vibration does."""
    if channel.problem or channel.samples < 8:
        return False
    start = channel[:4096]
    steps = np.diff(start[~np.isnan(start)])
    return bool(len(steps) and steps.min() >= 0 and np.count_nonzero(steps) > min(len(steps) / 2, 16))


def refuse_spectrum(channels: list[Channel]) -> None:
    for channel in channels:
        named = _FREQUENCY.fullmatch(last_name(channel)) or channel.unit in ("Hz", "kHz")
        if named and not any(map(is_time, channels)) and is_axis(channel) and channel[:1][0] >= 0:
            raise InputError(SPECTRUM.format(f'"{channel.name}" is a frequency axis'))


def time_channel(channels: list[Channel], samples: int) -> Channel | None:
    """The column that seems to hold the times of the samples, if one does."""
    candidates = [channel for channel in channels if channel.samples == samples]
    first = [channel for channel in candidates[:1] if is_axis(channel)]
    return next(filter(is_time, candidates), first[0] if first else None)


def sample_rate(signals: list[Channel], time: Channel | None, keys: RecordingKeys) -> float:
    """In Hz. The manifest's wins, since it is the least rounded, but only if the file does not contradict it."""
    stated = keys.sample_rate or signals[0].sample_rate
    for signal in signals:
        if stated and signal.sample_rate and abs(signal.sample_rate / stated - 1) > _HEADER_ROUNDING:
            remedy = "Remove or mend sample_rate." if keys.sample_rate else "Choose channels with one rate."
            raise InputError(
                f'"{signal.name}" was sampled at {signal.sample_rate:.6g} Hz, not {stated:.6g} Hz. {remedy}'
            )
    rate = _rate_of(time, stated, keys) if time and time.samples > 1 else stated
    if not rate:
        raise InputError('it does not give its sample rate. Give sample_rate, such as "25.6 kHz".')
    return float(rate)


def _rate_of(time: Channel, stated: float | None, keys: RecordingKeys) -> float | None:
    step, doubt = _even_step(time)
    unit = keys.time.unit if keys.time and keys.time.unit else time.unit
    seconds = units.factor(unit, "s") if unit else None
    named = bool(keys.time or is_time(time) or seconds)
    if not stated:
        if not seconds and (unit or not named or 1 / step < _SLOWEST_RATE):
            raise InputError(
                f'it does not give its sample rate, and "{time.name}" rises by {step:.6g} a row in no known unit. '
                f'Give sample_rate, or `time: {{column: "{time.name}", unit: s}}` with the right unit.'
            )
        if doubt > _AGREEMENT:
            raise InputError(f'"{time.name}" is rounded too coarsely to give the sample rate. Give sample_rate.')
        step *= seconds or 1.0
        return float(f"{unrounded_rate(step, 2 * doubt * step):.12g}")
    rates = [1 / (step * size) for size in ([seconds] if seconds else [1.0, 1e-3, 1e-6, 1e-9])]
    counts_rows = step == 1 and not seconds
    if counts_rows or any(abs(rate / stated - 1) < _HEADER_ROUNDING + doubt for rate in rates):
        return stated
    if not named:
        raise InputError(
            f'"{time.name}" rises by {step:.6g} a row, which is no time step at {stated:.6g} Hz. If it is frequency, '
            "this is a spectrum: export the time waveform. If it is time, mend sample_rate."
        )
    raise InputError(
        f'"{time.name}" gives a sample rate of {rates[0]:.6g} Hz, not {stated:.6g} Hz. Remove or mend sample_rate.'
    )


def _even_step(time: Channel) -> tuple[float, float]:
    """The mean step and its relative doubt. Rounded times step unevenly, so a gap must exceed the rounding."""
    unevenness = 0.0
    for start in range(0, time.samples - 1, _BLOCK):
        times = time[start : start + _BLOCK + 1]
        steps = np.diff(times)
        if len(wrong := np.flatnonzero(~(steps >= 0))):
            raise InputError(_uneven(time, times, start, wrong[0], "goes back or is missing"))
        if (spread := np.ptp(steps)) > steps.min() / 4:
            _refuse_gap(time, times, start)
        unevenness = max(unevenness, spread)
    if not (span := time[-1:][0] - time[:1][0]) > 0:
        raise InputError(f'"{time.name}" does not advance. Remove the column and give sample_rate.')
    return span / (time.samples - 1), unevenness / span


def _refuse_gap(time: Channel, times: np.ndarray, start: int) -> None:
    steps = np.diff(times)
    usual = np.median(steps)
    rounding, off = _rounding(steps, usual), np.abs(steps - usual)
    # Rounding errors do not add up, as samples that are lost here and there do.
    drifts = rounding and np.ptp(times - np.linspace(times[0], times[-1], len(times))) > 2 * rounding + usual
    if off[worst := int(np.argmax(off))] > usual / 2 + rounding or drifts:
        raise InputError(_uneven(time, times, start, worst, "has a gap" if steps[worst] > usual else "is uneven"))


def _rounding(steps: np.ndarray, usual: float) -> float:
    """The last digit of times written so coarsely that many steps are off by it; 0 if they are written finely."""
    if np.count_nonzero(steps == 0) > max(len(steps) / 50, 4):  # a clock that ticks more slowly than the samples
        ticks = np.sort(steps[steps > 0])[-4:]
        return 1.5 * float(ticks[0]) if len(ticks) else 0.0
    off = np.abs(steps - usual)
    off = off[off > usual / 4]
    if len(off) < max(len(steps) / 50, 4):
        return 0.0
    typical = np.median(off)
    digits = (base ** np.round(np.log(typical) / np.log(base)) for base in (10.0, 2.0))  # text, single precision
    return 1.001 * float(typical) if any(abs(typical / digit - 1) < 0.01 for digit in digits) else 0.0


def _uneven(time: Channel, times: np.ndarray, start: int, index: int, how: str) -> str:
    return (
        f'the time column "{time.name}" {how} after sample {start + index + 1:,}, from {times[index]:.9g} to '
        f"{times[index + 1]:.9g}. Samples must be evenly spaced: keep the part before or after it."
    )
