"""Each sensor's path and mesh lines, solved directly from what the physical model leaves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from geartwin.identification.calibration.conditions import Measured
from geartwin.identification.calibration.discrepancy import Discrepancy, Points, Term
from geartwin.identification.calibration.levels import FINE, Grid, decibels
from geartwin.identification.calibration.sensors import with_sensor_keys
from geartwin.simulation.aliases import Array
from geartwin.simulation.paths import curve_levels, spectrum_levels, speed_coordinate, torque_coordinate
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Curve, Spectrum

WEAK = 20.0
"""The variance in dB² of a level that barely stands above the floor."""

Fits = Sequence[tuple[Array, Discrepancy]]
"""Processes, each with the flat indices of its levels."""

_BLOCK = 900  # levels in one process, whose cost grows with their cube; more sensors than that fit go in several
_SKIRT = 0.03  # octaves
_BEYOND = 1.4  # times the fitted band, out to which the path returns to its trend


GAINS = (Term("by_frequency", "frequency", np.inf, 6.0),)
TERMS = (
    *GAINS,
    Term("by_frequency", "frequency", 2.0, 3.0),
    Term("by_frequency", "frequency", 2.0, 3.0, shared=True),
    Term("by_frequency", "frequency", 0.1, 1.5),
    Term("by_frequency", "frequency", 0.3, 1.5, shared=True),
    Term("by_frequency", "frequency", np.inf, 0.5, "guide", shared=True),
    Term("by_frequency", "frequency", np.inf, 8.0, "speed", shared=True),
    Term("by_frequency", "frequency", np.inf, 2.0, "speed"),
    Term("by_frequency", "frequency", np.inf, 6.0, "torque", shared=True),
    Term("by_frequency", "frequency", 2.0, 2.0, "torque", shared=True),
    Term("by_frequency", "frequency", 0.3, 1.0, "torque"),
    Term("by_order", "order", 0.3, 1.5, shared=True),
    Term("by_order", "order", 0.3, 1.0, "torque", shared=True),
    Term("by_order", "order", 3.0, 3.0, "speed", shared=True),
    Term("mesh_gains", "order", 3.0, 3.0, shared=True),
    Term("mesh_gains", "order", 0.0, 2.0, shared=True),
    Term("mesh_gains", "order", 0.0, 1.0),
    Term("mesh_gains", "order", np.inf, 1.0, "speed", shared=True),
    Term("mesh_gains", "order", 3.0, 1.0, "torque", shared=True),
    Term("mesh_gains", "order", 0.0, 1.0, "torque", shared=True),
    Term(None, "frequency", 1.0, 1.0, "beyond trends", shared=True),
    Term(None, "order", 0.0, 1.0, "condition", shared=True),
)


@dataclass(frozen=True, eq=False)
class Layout:
    """The measured conditions, with these torques. Arrays of levels are conditions × channels × features."""

    measured: Sequence[Measured]
    grid: Grid
    channels: tuple[str, ...]
    torques: tuple[float, ...]

    @cached_property
    def reference(self) -> dict[str, Any]:
        """A `Curve`'s speed and torques."""
        low, high = min(self.torques), max(self.torques)
        speed = math.exp(np.mean(np.log([each.speed for each in self.measured])))
        return {"speed": speed, "torques": (low, high) if low < high else None}

    @cached_property
    def coordinates(self) -> Array:
        """Each condition's, in speed and in torque."""
        speed, torques = self.reference.values()
        return np.array(
            [
                (speed_coordinate(each.speed, speed), torque_coordinate(torque, torques) if torques else 0.0)
                for each, torque in zip(self.measured, self.torques, strict=True)
            ]
        )

    @cached_property
    def guide(self) -> Array:
        """Channels × `FINE`: the floor's peaks and troughs that stay at one frequency, as the housing's modes do."""
        floors = np.ma.masked_invalid(decibels(np.array([each.levels.floor for each in self.measured])))
        lowest = self.grid.edges[0] * max(each.speed for each in self.measured) / (2 * math.pi)
        floors[:, :, lowest > FINE] = np.ma.masked
        # A mesh line raises the floor about it, and that hump moves with the speed.
        orders = FINE / np.array([[each.speed / (2 * math.pi)] for each in self.measured])
        apart = np.abs(np.log2(orders[:, None, :, None] / self.grid.lines)).min(axis=-1)
        weights = 1.05 - np.exp(-0.5 * (apart / _SKIRT) ** 2)
        return np.ma.filled(((floors - smoothed(floors, 0.7)) * weights).sum(axis=0) / weights.sum(axis=0), 0.0)

    @cached_property
    def points(self) -> Points:
        """Of every level, flat."""
        orders, line, shape = np.log2(self.grid.orders), self.grid.is_line, (len(self.measured), len(self.channels), 1)
        frequency = orders + np.log2([[[each.speed / (2 * math.pi)]] for each in self.measured])
        in_bands = decibels(smoothed(np.ma.array(10 ** (self.guide / 10)), 0.05).filled(1.0))
        guide = [
            np.where(line, np.interp(frequency, np.log2(FINE), own), np.interp(frequency, np.log2(FINE), wide))
            for own, wide in zip(self.guide, in_bands, strict=True)
        ]
        condition, sensor, _ = np.indices(shape)
        speed, torque = self.coordinates.T[:, :, None, None]
        columns = sensor, condition, frequency, orders, line, speed, torque, np.concatenate(guide, axis=1)
        return Points(*(column.ravel() for column in np.broadcast_arrays(*columns)))

    @staticmethod
    def blocks(used: Array) -> list[Array]:
        """The flat indices of the `used` levels, for a few sensors at a time."""
        parts = np.array_split(np.arange(used.shape[1]), min(math.ceil(used.sum() / _BLOCK), used.shape[1]))
        blocks = [np.flatnonzero(used.ravel() & np.isin(np.indices(used.shape)[1].ravel(), part)) for part in parts]
        return [block for block in blocks if len(block)]

    def gains(self, gearbox: Gearbox) -> Array:
        """What a gearbox's curves add to each level, in dB."""
        sensors, orders, gains = [each for each in gearbox.sensors if each.name in self.channels], self.grid.orders, []
        for each, torque in zip(self.measured, self.torques, strict=True):
            for sensor in sensors:
                gain = spectrum_levels(sensor.path, orders * each.speed / (2 * math.pi), each.speed, torque)
                gains.append(gain + self.grid.is_line * curve_levels(sensor.mesh_gains, orders, each.speed, torque))
        return np.reshape(gains, (len(self.measured), len(sensors), -1))

    def curve(self, at: Array, levels: Array, per_speed: Array, per_torque: Array) -> Curve:
        """A curve about these conditions."""
        parts = {"levels": levels, "per_speed": per_speed, "per_torque": per_torque * bool(self.reference["torques"])}
        rounded = {key: np.round(np.clip(part, -300, 300), 2) + 0.0 for key, part in parts.items()}
        kept = {key: part.tolist() for key, part in rounded.items() if key == "levels" or part.any()}
        return Curve(at=[float(f"{place:.7g}") for place in at], **kept, **self.reference)

    def with_curves(self, gearbox: Gearbox, fits: Fits, residuals: Array) -> Gearbox:
        """The gearbox with the curves that these processes draw from the residuals."""
        changes = {}
        for block, process in fits:
            weights = process.weights(residuals.ravel()[block])
            for row in np.unique(process.points.sensor):
                curves = {
                    name: self.curve(at, *self.means(process, weights, row, at, name)) if len(at) else None
                    for name, at in self._places(process).items()
                }
                changes[self.channels[row]] = {"mesh_gains": curves.pop("mesh_gains"), "path": Spectrum(**curves)}
        return with_sensor_keys(gearbox, changes)

    def with_mesh_levels(self, gearbox: Gearbox, fits: Fits, levels: Array, offset: float) -> Gearbox:
        """The same for processes of the measured `levels` themselves, less an offset, for the mesh harmonics alone."""
        changes, gains = {}, {sensor.name: 20 * math.log10(sensor.gain) for sensor in gearbox.sensors}
        for block, process in fits:
            weights = process.weights(levels.ravel()[block] - offset)
            frequencies, _, lines = self._places(process).values()
            for row in np.unique(process.points.sensor):
                by_order = self.means(process, weights, row, lines, "by_order", "mesh_gains")
                by_order[0] += offset - gains[self.channels[row]]
                by_frequency = self.curve(frequencies, *self.means(process, weights, row, frequencies, "by_frequency"))
                own = Spectrum(by_frequency=by_frequency, by_order=self.curve(lines, *by_order))
                changes[self.channels[row]] = {"mesh_gains": None, "mesh_levels": own}
        return with_sensor_keys(gearbox, changes)

    def _places(self, process: Discrepancy) -> dict[str, Array]:
        seen, orders = process.points, self.grid.orders
        band = (2 ** seen.frequency.min() / _BEYOND <= FINE) & (2 ** seen.frequency.max() * _BEYOND >= FINE)
        reached, line = orders <= 2 ** seen.order.max() * _BEYOND, self.grid.is_line
        return {"by_frequency": FINE[band], "by_order": orders[reached & ~line], "mesh_gains": orders[reached & line]}

    def means(self, process: Discrepancy, weights: Array, row: int, at: Array, *curves: str) -> list[Array]:
        """The levels of these curves together, and their slopes in speed and in torque."""
        ones, octaves = np.ones(len(at)), np.log2(at)
        guide = np.interp(octaves, np.log2(FINE), self.guide[row])
        points = Points(row * ones, ones, octaves, octaves, ones > 0, ones, ones, guide)
        return [process.predict(weights, points, curves, by) for by in ((None, "guide"), ("speed",), ("torque",))]


def smoothed(values: Any, octaves: float) -> Any:
    """A masked array along `FINE`, under a Gaussian of this standard deviation."""
    kernel = np.exp(-0.5 * (np.subtract.outer(np.log2(FINE), np.log2(FINE)) / octaves) ** 2)
    known = ~np.ma.getmaskarray(values)
    return np.ma.array(values.filled(0.0) @ kernel / np.maximum(known @ kernel, 1e-12), mask=~known)
