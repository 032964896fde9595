"""The sample rate, from the manifest, the file or a time column, which must agree and have no gap."""

import re

import numpy as np

from geartwin.readers.channel import Channel, find
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec import units
from geartwin.simulation.spec.manifest import RecordingKeys

_TIME = re.compile(r"t|(?:(?:elapsed|rel\w*)[ _])?time(?:[ _]?stamps?|s)?|zeit|temps|tiempo|x_value|sec(?:ond)?s?")
_FREQUENCY = re.compile(r"f|freq\w*|hz|orders?")
_AGREEMENT = 1e-3  # WAV rounds a rate to whole hertz, and text headers round the interval
_SLOWEST_RATE = 200.0  # Hz; times without a unit that imply less are more likely to be in ms
_BLOCK = 1 << 20
SPECTRUM = "it holds a spectrum, not a time signal ({}). Export the time waveform."


def last_name(channel: Channel) -> str:
    """In lower case, without the groups above it."""
    return re.split(r"[/.]", channel.name)[-1].lower()


def is_time(channel: Channel) -> bool:
    return not channel.problem and bool(_TIME.fullmatch(last_name(channel)))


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


def time_channel(channels: list[Channel], samples: int, keys: RecordingKeys) -> Channel | None:
    """The column that holds the times of the samples, if one does."""
    if keys.time:
        return find(channels, keys.time.column)
    candidates = [channel for channel in channels if channel.samples == samples]
    first = [channel for channel in candidates[:1] if is_axis(channel)]
    return next(filter(is_time, candidates), first[0] if first else None)


def sample_rate(signals: list[Channel], time: Channel | None, keys: RecordingKeys) -> float:
    """In Hz. The manifest's wins, since it is the least rounded, but only if the file does not contradict it."""
    stated = keys.sample_rate or signals[0].sample_rate
    for signal in signals:
        if stated and signal.sample_rate and abs(signal.sample_rate / stated - 1) > _AGREEMENT:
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
    if not stated:
        if not seconds and (unit or not (keys.time or is_time(time)) or 1 / step < _SLOWEST_RATE):
            raise InputError(
                f'it does not give its sample rate, and "{time.name}" rises by {step:.6g} a row in no known unit. '
                f'Give sample_rate, or `time: {{column: "{time.name}", unit: s}}` with the right unit.'
            )
        if doubt > _AGREEMENT:
            raise InputError(f'"{time.name}" is rounded too coarsely to give the sample rate. Give sample_rate.')
        return 1 / (step * (seconds or 1.0))
    rates = [1 / (step * size) for size in ([seconds] if seconds else [1.0, 1e-3, 1e-6, 1e-9])]
    counts_rows = not seconds and (step == 1 or not (keys.time or is_time(time)))
    if not counts_rows and all(abs(rate / stated - 1) > _AGREEMENT + doubt for rate in rates):
        raise InputError(
            f'"{time.name}" gives a sample rate of {rates[0]:.6g} Hz, not {stated:.6g} Hz. Remove or mend sample_rate.'
        )
    return stated if keys.sample_rate or counts_rows or not seconds or doubt > 1e-4 else rates[0]


def _even_step(time: Channel) -> tuple[float, float]:
    """The mean step and its relative doubt. Rounded times step unevenly, so a gap must exceed the rounding."""
    first, last = time[:1][0], time[-1:][0]
    step, rounding = (last - first) / (time.samples - 1), 0.0
    for start in range(0, time.samples - 1, _BLOCK):
        times = time[start : start + _BLOCK + 1]
        steps = np.diff(times)
        if len(wrong := np.flatnonzero(~(steps >= 0))):
            raise InputError(_uneven(time, times, start, wrong[0], "goes back or is missing"))
        usual = np.median(steps)
        odd = np.flatnonzero(np.abs(steps - usual) > 0.5 * usual)
        if len(odd) and not _only_rounded(times, step):
            gap = odd[np.argmax(np.abs(steps[odd] - usual))]
            raise InputError(_uneven(time, times, start, gap, "has a gap" if steps[gap] > usual else "is uneven"))
        rounding = max(rounding, np.ptp(steps))
    if not step > 0:
        raise InputError(f'"{time.name}" does not advance. Remove the column and give sample_rate.')
    return step, rounding / (last - first)


def _only_rounded(times: np.ndarray, step: float) -> bool:
    """Whether the times are an even grid written with so few digits that the rounding is as large as a step."""
    steps = np.diff(times)
    digit = np.diff(np.unique(np.round(steps / step, 3))).max(initial=0) * step
    uneven_often = np.count_nonzero(np.abs(steps - np.median(steps)) > step / 4) > max(len(steps) / 100, 3)
    return bool(
        uneven_often
        and np.ptp(times - step * np.arange(len(times))) < 2 * digit <= 200 * step
        and (digit <= 1.01 * steps[steps > 0].min() or steps.min() == 0)
        and _is_power_of_ten(digit)
    )


def _is_power_of_ten(value: float) -> bool:
    return value > 0 and abs(np.log10(value) - round(np.log10(value))) < 0.01


def _uneven(time: Channel, times: np.ndarray, start: int, index: int, how: str) -> str:
    return (
        f'the time column "{time.name}" {how} after sample {start + index + 1:,}, from {times[index]:.9g} to '
        f"{times[index + 1]:.9g}. Samples must be evenly spaced: keep the part before or after it."
    )
