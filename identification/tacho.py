"""Pulse times from a tacho's waveform, or from a channel that holds the speed."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError

_BLOCK = 1 << 20


class Waveform(Protocol):
    """One channel, held anywhere: `waveform[start:stop]` reads a part."""

    def __len__(self) -> int: ...

    def __getitem__(self, key: slice, /) -> Array: ...


def pulse_times(waveform: Waveform, sample_rate: float) -> Array:
    """Times in s of the pulses' leading edges, between samples, whatever their polarity, offset and coupling.

    A Schmitt trigger at 25 % and 75 % of the swing finds each pulse, and its last crossing of half the swing times it.
    """
    levels = sorted((_levels(block) for _, block in _blocks(waveform)), key=lambda found: abs(found[1]))
    if not levels or levels[len(levels) // 2][1] == 0:
        return np.empty(0)
    rest, swing, trigger = levels[len(levels) // 2]
    pulses, armed, crossing = [], False, np.empty(0)
    for start, block in _blocks(waveform):
        height = (block - rest) / swing
        before = np.flatnonzero((height[:-1] < trigger) & (height[1:] >= trigger))
        between = (trigger - height[before]) / (height[before + 1] - height[before])
        crossing = np.concatenate([crossing[-1:], start + before + between])
        decided = np.flatnonzero((height < 0.25) | (height > 0.75))
        low = np.concatenate([[armed], height[decided] < 0.25])
        fired = start + decided[low[:-1] & ~low[1:]]
        pulses.append(crossing[np.searchsorted(crossing, fired, side="right") - 1])
        armed = low[-1]
    return np.concatenate(pulses) / sample_rate


def pulses_from_speed(speed: Waveform, sample_rate: float, pulses_per_rev: int = 1) -> Array:
    """Times in s at which a tacho would fire, from the shaft's speed in rad/s at every sample. The first is at 0."""
    pulses, reached = [np.zeros(1)], 0.0
    for start, block in _blocks(speed):
        steps = np.abs(block[1:] + block[:-1]) * (pulses_per_rev / (4 * np.pi * sample_rate))
        count = reached + np.concatenate([[0.0], np.cumsum(steps)])
        whole = np.arange(np.floor(reached) + 1, np.floor(count[-1]) + 1)
        pulses.append(np.interp(whole, count, start + np.arange(len(block))) / sample_rate)
        reached = count[-1]
    return np.concatenate(pulses)


def _blocks(waveform: Waveform) -> Iterator[tuple[int, Array]]:
    """Blocks that share one sample, so that no edge falls between two."""
    for start in range(0, len(waveform) - 1, _BLOCK):
        block = np.asarray(waveform[start : start + _BLOCK + 1], dtype=float)
        if not (finite := np.isfinite(block)).all():
            at = start + int(np.argmin(finite)) + 1
            raise InputError(f"the tacho has NaN or infinity at sample {at}. Cut that part out, or drop the tacho.")
        yield start, block


def _levels(block: Array) -> tuple[float, float, float]:
    """The level between pulses, the signed swing to their top, and the share of the swing at which to time them."""
    outliers = min(2, len(block) // 4)
    lowest, highest = np.partition(block, [outliers, -1 - outliers])[[outliers, -1 - outliers]]
    if lowest == highest:
        return lowest, 0.0, 0.5
    quarter = (highest - lowest) / 4
    low, high = np.median(block[block <= lowest + quarter]), np.median(block[block >= highest - quarter])
    height = (block - low) / (high - low)
    # Strong AC coupling leaves spikes of both signs round a resting level, whose crossings would time nothing.
    trigger = 0.75 if np.mean(np.abs(height - 0.5) < 0.1) > 0.3 else 0.5
    # A square wave has no polarity of its own: the margin keeps it on the rising edge in every recording.
    return (high, low - high, trigger) if height.mean() > 0.62 else (low, high - low, trigger)
