"""Order tracking: signals at evenly spaced angles of the input shaft."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.fft import next_fast_len

from geartwin.identification.angle import ShaftAngle, shaft_angle
from geartwin.identification.quality import check_signals
from geartwin.identification.resampling import PASSBAND, cubic, reach, resample
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox


@dataclass(frozen=True, eq=False)
class Tracked:
    """Channels × samples in m/s², `samples_per_rev` to each of `turns` whole turns of the input shaft.

    Orders up to `highest_order` are true to 0.1 %. `speed` is the mean in rad/s. The first sample lies at a tacho
    pulse, or in a later block of a long recording `start` turns after one. A recording that was a synchronous average
    has no `angle`, and counts its samples and turns on its own shaft, whose order is `shaft_order`.
    """

    signals: Array = field(repr=False)
    samples_per_rev: int
    turns: int
    speed: float | None
    highest_order: float
    channels: tuple[str, ...]
    name: str = "recording"
    angle: ShaftAngle | None = None
    start: int = 0
    shaft_order: float = 1.0

    @property
    def rate(self) -> float:
        """Samples in one turn of the input shaft."""
        return self.samples_per_rev * self.shaft_order


def track(
    recording: Recording, gearbox: Gearbox, samples_per_rev: int | None = None, turns: int | None = None
) -> Tracked:
    """Check a recording's signals and resample them in angle, over all whole turns or the first `turns`.

    By default `samples_per_rev` keeps the whole bandwidth. A lower one cuts the orders that it cannot hold.
    """
    return next(track_blocks(recording, gearbox, samples_per_rev, turns, block_samples=None))


def track_blocks(
    recording: Recording,
    gearbox: Gearbox,
    samples_per_rev: int | None = None,
    turns: int | None = None,
    block_samples: int | None = 1 << 19,
    block_turns: float = 1.0,
) -> Iterator[Tracked]:
    """`track` in consecutive blocks of nearly equal length, for a recording that is too long to hold.

    A block has at most `block_samples`, or up to eight times as many if `block_turns` input turns need them.
    """
    check_signals(recording)
    if recording.sample_rate is None:
        yield _as_it_is(recording, gearbox, samples_per_rev)
        return
    if samples_per_rev is not None and samples_per_rev < 2:
        raise InputError(f"samples_per_rev is {samples_per_rev}. Give 2 or more.")
    angle = shaft_angle(recording, gearbox)
    knots = angle.times * recording.sample_rate
    native = np.diff(knots) / angle.step
    # The start of a run-up would ask for any number of samples, and holds few of the turns.
    count = samples_per_rev or next_fast_len(math.ceil(min(native.max(), 2 * native.mean()) / 1.004), real=True)
    first = int(np.searchsorted(knots, reach(native[0] / count)))
    last = np.interp(recording.samples - reach(native[-1] / count), knots, np.arange(len(knots)))
    available = max(math.floor((last - first) * angle.step + 1e-9), 0)
    turns = available if turns is None else turns
    if not 0 < turns <= available:
        raise InputError(
            f"{recording.name}: too few revolutions: it has {available} whole turns of the input shaft, and "
            f"{max(turns, 1)} are needed. Record for longer."
        )
    highest = PASSBAND * min(count, float(native.min()))
    blocks = 1
    if block_samples:
        turns_that_fit = block_samples / max(count, native.mean())
        blocks = min(math.ceil(turns / np.clip(block_turns, turns_that_fit, 8 * turns_that_fit)), turns)
    for block in range(blocks):
        start = turns * block // blocks
        length = turns * (block + 1) // blocks - start
        positions = cubic(knots, first + start / angle.step, 1 / (count * angle.step), length * count + 1)
        speed = float(2 * math.pi * length * recording.sample_rate / (positions[-1] - positions[0]))
        signals = resample(recording.source, positions[:-1])
        yield Tracked(signals, count, length, speed, highest, recording.channels, recording.name, angle, start)


def _as_it_is(recording: Recording, gearbox: Gearbox, samples_per_rev: int | None) -> Tracked:
    count, name = recording.samples_per_rev or 0, recording.name
    if samples_per_rev not in (None, count) or (samples_per_rev and recording.shaft):
        raise InputError(f"{name} is a synchronous average, which cannot be tracked anew. Give a time signal.")
    if recording.samples % count:
        raise InputError(
            f"{name}: its {recording.samples} samples are no whole turns of {count}. Check samples_per_rev."
        )
    gearbox.check_gear(recording.shaft, ("shaft",))
    order = float(kinematics(gearbox).gears[recording.shaft].order) if recording.shaft else 1.0
    signals = np.ascontiguousarray(recording.signals, dtype=float)
    turns = recording.samples // count
    return Tracked(
        signals, count, turns, recording.speed, count * order / 2, recording.channels, name, shaft_order=order
    )
