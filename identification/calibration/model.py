"""The levels that a gearbox gives: roughly for the search, and as its recordings have them for the result."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from geartwin.identification.calibration.conditions import Measured, tracked_channels
from geartwin.identification.calibration.freedom import Freedom
from geartwin.identification.calibration.levels import Grid, Levels, band_sums, decibels, levels_of, split_lines
from geartwin.identification.tracking import Tracked
from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.antialias import PASSBAND
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.short_run import short_run, short_turns
from geartwin.simulation.simulator import Simulator, simulator_of
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Acquisition, TachoSpec

_BAND, _BAND_HARMONICS = 16e3, 8  # Hz and harmonics of the fastest mesh that are compared, whichever is more
_RANGE = 80.0  # dB below a sensor's strongest level, where only rounding is left
_LONGEST = 8  # short runs in a full one


@dataclass(frozen=True, eq=False)
class Model:
    """Short runs, which are a smooth function of the parameters unless the teeth rattle.

    `conditions` are (speed, load). The result is in dB, as conditions × channels × the grid's features.
    """

    freedom: Freedom
    grid: Grid
    channels: tuple[str, ...]
    conditions: tuple[tuple[float, float | str], ...]
    sample_rate: float
    turns: float

    @classmethod
    def of(cls, freedom: Freedom, channels: tuple[str, ...], measured: Sequence[Measured]) -> "Model":
        grid = Grid.of(freedom.base)
        band = max(_BAND, _BAND_HARMONICS * grid.fastest * max(each.speed for each in measured) / (2 * math.pi))
        band = min(band, grid.edges[-1] * max(each.speed for each in measured) / (2 * math.pi))
        rate = min(max(each.sample_rate for each in measured), band / PASSBAND)
        return cls(
            freedom,
            grid,
            channels,
            tuple((each.speed, each.load) for each in measured),
            rate,
            short_turns(freedom.base),
        )

    @property
    def compared(self) -> Array:
        """Which features the runs hold, as conditions × features."""
        turning = np.array([speed for speed, _ in self.conditions])[:, None] / (2 * math.pi)
        errors = any(stage.accuracy_grade is not None for stage in self.freedom.base.stages)
        resolved = (self.grid.orders * self.turns >= 12) & (self.grid.is_line | errors)
        return resolved & (self.grid.tops * turning < PASSBAND * self.sample_rate)

    def __call__(self, point: Array) -> Array | None:
        return self.levels(self.freedom.gearbox(point))

    def levels(self, gearbox: Gearbox) -> Array | None:
        """None for gears that cannot mesh, or that run unstably."""
        try:
            simulator = Simulator(gearbox)
            powers = np.array([self._run(simulator, *condition) for condition in self.conditions])
        except InputError:
            return None
        return above_rounding(decibels(powers)).astype(np.float32)

    def _run(self, simulator: Simulator, speed: float, load: float | str) -> Array:
        gearbox = simulator.gearbox
        signals = short_run(gearbox, simulator.solver(gearbox.torque_of(load), ()), speed, self.sample_rate, self.turns)
        if not math.isfinite(signals.sum()):
            raise InputError("unstable")
        rows = [row for row, sensor in enumerate(gearbox.sensors) if sensor.name in self.channels]
        gains = np.array([[gearbox.sensors[row].gain] for row in rows])
        turns = signals.shape[1] * speed / (2 * math.pi * self.sample_rate)
        lines, rest = split_lines(signals[rows], turns, self.grid.lines)
        return gains**2 * np.hstack([np.nan_to_num(lines), band_sums(rest, self.grid.edges * turns)])

    def record(self, gearbox: Gearbox, seed: int, snr: float | None, measured: Measured) -> Tracked:
        """A recording like the measured one, from the simulator itself."""
        turn = 2 * math.pi / measured.speed
        turns = round(min(measured.duration / turn, max(_LONGEST * self.turns, 5.0 / turn)))
        duration = (turns + 0.5) * turn + 200 / measured.sample_rate  # resampling loses the ends
        acquisition = Acquisition.model_construct(
            sample_rate=measured.sample_rate, duration=duration, snr=snr, wander=0
        )
        # The machine's own tacho may pulse too seldom for so short a run.
        gearbox = gearbox.model_copy(update={"tacho": TachoSpec(pulses_per_rev=8)})
        seeds, torque = np.random.SeedSequence(seed, spawn_key=(measured.first,)), gearbox.torque_of(measured.load)
        recording = simulator_of(gearbox).record(measured.speed, torque, (), acquisition, seeds)
        return tracked_channels(recording, gearbox, self.channels, turns)

    def full_levels(
        self, gearbox: Gearbox, measured: Sequence[Measured], seed: int, workers: Workers, snr: float | None = None
    ) -> list[Levels]:
        """Those of such recordings."""
        return list(parallel_map(partial(self._levels, gearbox, seed, snr), measured, workers))

    def _levels(self, gearbox: Gearbox, seed: int, snr: float | None, measured: Measured) -> Levels:
        return levels_of(self.record(gearbox, seed, snr, measured), self.grid)


def above_rounding(levels: Array) -> Array:
    """Levels in dB (… × features), with none so low that it is only the solver's rounding."""
    return np.maximum(levels, np.fmax.reduce(levels, axis=-1, keepdims=True) - _RANGE)
