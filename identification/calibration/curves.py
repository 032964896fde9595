"""Each sensor's path, source and mesh-line curves, solved directly from what the physical model leaves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from geartwin.identification.calibration.conditions import Measured
from geartwin.identification.calibration.discrepancy import TERMS, Discrepancy, Points
from geartwin.identification.calibration.levels import FINE, Grid, decibels
from geartwin.simulation.aliases import Array
from geartwin.simulation.paths import curve_levels, speed_coordinate, torque_coordinate
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Curve

WEAK = 20.0
"""The variance in dB² of a level that barely stands above the floor."""

_BLOCK = 900  # levels in one process, whose cost grows with their cube; more sensors than that fit go in several
_BEYOND = 1.4  # times the fitted band, out to which the path returns to its trend
_LARGEST_LINE_GAIN = 40.0  # dB; a line that the model all but lacks would be made of leakage


@dataclass(frozen=True, eq=False)
class Layout:
    """The measured conditions, as a gearbox with these torques sees them. Arrays are conditions × channels × features."""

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
        floors[:, :, FINE < self.grid.edges[0] * max(each.speed for each in self.measured) / (2 * math.pi)] = (
            np.ma.masked
        )
        return np.ma.filled((floors - smoothed(floors, 0.7)).mean(axis=0), 0.0)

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

    def blocks(self, used: Array) -> list[Array]:
        """The flat indices of the `used` levels, for a few sensors at a time."""
        parts = np.array_split(np.arange(used.shape[1]), min(math.ceil(used.sum() / _BLOCK), used.shape[1]))
        blocks = [np.flatnonzero(used.ravel() & np.isin(self.points.sensor, part)) for part in parts]
        return [block for block in blocks if len(block)]

    def gains(self, gearbox: Gearbox) -> Array:
        """What a gearbox's curves add to each level, in dB."""
        sensors, orders, gains = [each for each in gearbox.sensors if each.name in self.channels], self.grid.orders, []
        for each, torque in zip(self.measured, self.torques, strict=True):
            for sensor in sensors:
                gain = curve_levels(sensor.path, orders * each.speed / (2 * math.pi), each.speed, torque)
                gain += curve_levels(sensor.source, orders, each.speed, torque)
                gains.append(gain + self.grid.is_line * curve_levels(sensor.mesh_lines, orders, each.speed, torque))
        return np.reshape(gains, (len(self.measured), len(sensors), -1))

    def curve(self, at: Array, levels: Array, per_speed: Array, per_torque: Array) -> Curve:
        """A curve about these conditions."""
        parts = {"levels": levels, "per_speed": per_speed, "per_torque": per_torque * bool(self.reference["torques"])}
        rounded = {key: np.round(np.clip(part, -300, 300), 2) + 0.0 for key, part in parts.items()}
        kept = {key: part.tolist() for key, part in rounded.items() if key == "levels" or part.any()}
        return Curve(at=[float(f"{place:.7g}") for place in at], **kept, **self.reference)

    def with_curves(self, gearbox: Gearbox, fits: Sequence[tuple[Array, Discrepancy]], residuals: Array) -> Gearbox:
        """The gearbox with the curves that these processes, each over some flat indices, draw from the residuals."""
        sensors = {sensor.name: sensor for sensor in gearbox.sensors}
        for block, process in fits:
            weights, seen = process.weights(residuals.ravel()[block]), process.points
            band = (2 ** seen.frequency.min() / _BEYOND <= FINE) & (2 ** seen.frequency.max() * _BEYOND >= FINE)
            orders = self.grid.orders[self.grid.orders <= 2 ** seen.order.max() * _BEYOND]
            lines = self.grid.lines[self.grid.lines <= orders.max()]
            places = {"path": FINE[band], "source": orders[len(lines) :], "mesh_lines": lines}
            for row in np.unique(seen.sensor):
                curves = {}
                for name, at in places.items():
                    ones, octaves = np.ones(len(at)), np.log2(at)
                    guide = self.guide[row, band] if name == "path" else ones
                    points = Points(row * ones, ones, octaves, octaves, ones > 0, ones, ones, guide)
                    parts = [
                        process.predict(
                            weights, points, [i for i, t in enumerate(TERMS) if t.curve == name and t.times in by]
                        )
                        for by in ((None, "guide"), ("speed",), ("torque",))
                    ]
                    if name == "mesh_lines":
                        parts[0] = np.clip(parts[0], -_LARGEST_LINE_GAIN, _LARGEST_LINE_GAIN)
                    curves[name] = self.curve(at, *parts) if len(at) else None
                sensors[self.channels[row]] = sensors[self.channels[row]].model_copy(update=curves)
        return gearbox.model_copy(update={"sensors": tuple(sensors.values())})


def smoothed(values: Any, octaves: float) -> Any:
    """A masked array along `FINE`, under a Gaussian of this standard deviation."""
    kernel = np.exp(-0.5 * (np.subtract.outer(np.log2(FINE), np.log2(FINE)) / octaves) ** 2)
    known = ~np.ma.getmaskarray(values)
    return np.ma.array(values.filled(0.0) @ kernel / np.maximum(known @ kernel, 1e-12), mask=~known)
