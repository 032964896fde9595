"""Each gear's synchronous average, and the regular, residual and difference signals that it splits into."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from scipy.fft import next_fast_len

from geartwin.identification.averages import can_average, harmonics, waveform
from geartwin.identification.tracking import Tracked, track_blocks
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import Kinematics, kinematics
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

_BLOCK_TURNS = 8
"""Of the slowest gear."""


@dataclass(frozen=True, eq=False)
class GearAverage:
    """The mean of `turns` turns of a gear, as channels × complex amplitudes in m/s² at 0, 1, 2, … cycles per turn.

    The residual leaves out the first two shaft orders, the harmonics of every mesh, and those of any shaft that turns
    a whole number of times faster. The difference signal also leaves out the first sidebands of this shaft's meshes.
    Signals are channels × samples over one turn, with no offset.
    """

    gear: str
    teeth: int
    turns: float
    spectrum: Array = field(repr=False)
    in_residual: Array = field(repr=False)
    in_difference: Array = field(repr=False)

    @property
    def samples(self) -> int:
        """Enough for a fourth moment to be exact, wherever the turn starts."""
        return int(next_fast_len(max(4 * self.spectrum.shape[1], 1024), real=True))

    @property
    def average(self) -> Array:
        return waveform(self.spectrum, self.samples)

    @property
    def residual(self) -> Array:
        return waveform(self.spectrum * self.in_residual, self.samples)

    @property
    def difference(self) -> Array:
        return waveform(self.spectrum * self.in_difference, self.samples)

    @property
    def regular(self) -> Array:
        """The average less the difference signal."""
        return waveform(self.spectrum * ~self.in_difference, self.samples)


class RunningAverages:
    """Every gear's average over the blocks of one recording."""

    def __init__(self, gearbox: Gearbox) -> None:
        self._motion = kinematics(gearbox)
        self._sums: dict[Fraction, Array] = {}
        self._turns: dict[Fraction, float] = {}
        self._lag = 0.0

    def add(self, tracked: Tracked) -> None:
        """Take in the next block."""
        orders = {gear.order for gear in self._motion.gears.values() if can_average(tracked, float(gear.order))}
        spectra = {
            order: harmonics(tracked, float(order))[:, : math.floor(tracked.highest_order / order) + 1]
            for order in sorted(orders)
        }
        if self._sums and tracked.angle and tracked.angle.source == "comb":
            self._lag += self._drift(spectra)
        for order, spectrum in spectra.items():
            turns = tracked.turns * float(order) / tracked.shaft_order
            self._sums[order] = self._sums.get(order, 0) + turns * self._in_step(spectrum, order)
            self._turns[order] = self._turns.get(order, 0) + turns

    def result(self) -> dict[str, GearAverage]:
        """By gear. One that made no whole turn is left out."""
        averages = {}
        for name, gear in self._motion.gears.items():
            if gear.order in self._sums:
                spectrum = self._sums[gear.order] / self._turns[gear.order]
                spectrum[:, 0] = 0
                kept = irregular_lines(self._motion, name, spectrum.shape[1])
                averages[name] = GearAverage(name, gear.teeth, self._turns[gear.order], spectrum, *kept)
        return averages

    def _in_step(self, spectrum: Array, order: Fraction) -> Array:
        if not self._lag:
            return spectrum
        return np.asarray(spectrum * np.exp(-2j * np.pi * self._lag * float(order) * np.arange(spectrum.shape[1])))

    def _drift(self, spectra: dict[Fraction, Array]) -> float:
        """Input turns by which an angle from the mesh lines has crept since the last block. Nothing else anchors it."""
        shared = [order for order in spectra if order in self._sums]
        products = np.hstack([(self._in_step(spectra[o], o) * self._sums[o].conj()).sum(axis=0) for o in shared])
        lines = np.hstack([float(order) * np.arange(spectra[order].shape[1]) for order in shared])
        return float(lines @ products.imag / (2 * np.pi * lines**2 @ np.abs(products)))


def gear_averages(recording: Recording, gearbox: Gearbox) -> dict[str, GearAverage]:
    """Check and track a recording of any length, and average it for each gear that makes a whole turn."""
    running = RunningAverages(gearbox)
    for tracked in tracked_blocks(recording, gearbox):
        running.add(tracked)
    return running.result()


def tracked_blocks(recording: Recording, gearbox: Gearbox) -> Iterator[Tracked]:
    """`track_blocks`, with blocks that are small but hold some turns of the slowest gear."""
    slowest = float(min(gear.order for gear in kinematics(gearbox).gears.values()))
    return track_blocks(recording, gearbox, block_turns=_BLOCK_TURNS / slowest)


def irregular_lines(motion: Kinematics, gear: str, count: int) -> tuple[Array, Array]:
    """Which of a gear's first harmonics belong to its residual, and which to its difference signal."""
    own, lines = motion.gears[gear], np.arange(count)
    residual = lines > 2
    for stage in motion.stages:
        residual &= lines % (stage.mesh_order / own.order).numerator != 0
    for other in motion.gears.values():
        if other.order > own.order and (other.order / own.order).denominator == 1:
            residual &= lines % int(other.order / own.order) != 0
    difference = residual.copy()
    for other in motion.gears.values():
        if other.order == own.order:
            # Planets that pass a sensor put sidebands at carrier orders round the mesh of a healthy stage.
            reach = other.contacts if other.rotation == 0 else 1
            difference &= ((lines + reach) % other.teeth > 2 * reach) | (lines <= reach)
    return residual, difference
