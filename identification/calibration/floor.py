"""Each sensor's broadband floor: what was measured between the lines, less what the model itself puts there."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from geartwin.identification.calibration.curves import Layout, smoothed
from geartwin.identification.calibration.discrepancy import Discrepancy, Points, Term
from geartwin.identification.calibration.levels import FINE, Levels, decibels
from geartwin.simulation.aliases import Array
from geartwin.simulation.paths import curve_levels
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Curve, Spectrum

_LEAST_SHARE = 0.1  # of the measured floor; where the model fills more than the rest, no difference can be trusted
_USUAL_SLOPES = np.array([6.0, 0.0])  # dB for a doubling of speed, and over the torques, where the data do not say
_RIDGE = 0.01  # (scatter of a smoothed level / spread of a slope)²
_SLOPE_OCTAVES = (0.7, 0.2)  # a slope in speed is noisier, since what moves with the speed gets into it
_SEVERAL_SPEEDS = 0.15  # octaves, over which a hump moves by its own width
_NOISE = 0.2  # dB² of one smoothed level

_TERMS = (
    Term("by_frequency", "frequency", np.inf, 6.0),
    Term("by_frequency", "frequency", 2.0, 3.0),
    Term("by_frequency", "frequency", 0.2, 1.5),
    Term("by_frequency", "frequency", 0.3, 1.5, shared=True),
    Term("by_frequency", "frequency", 2.0, 4.0, "speed", shared=True),
    Term("by_frequency", "frequency", 2.0, 2.0, "torque", shared=True),
    Term("by_frequency", "frequency", 0.3, 1.0, "torque"),
    Term("by_order", "order", 0.1, 1.5, shared=True),
    Term("by_order", "order", 0.1, 1.0, "torque", shared=True),
    Term(None, "frequency", 1.0, 1.0, "beyond trends", shared=True),
)


def fit_floors(gearbox: Gearbox, layout: Layout, simulated: Sequence[Levels]) -> dict[str, dict[str, Spectrum]]:
    """By sensor. `simulated` are the gearbox's own levels, with no floor, at the layout's conditions."""
    measured = np.array([each.levels.floor for each in layout.measured])
    own = np.nan_to_num([each.floor for each in simulated])
    levels = np.ma.masked_invalid(decibels(np.maximum(measured - own, _LEAST_SHARE * measured)))
    moving = _moving_parts(layout, levels)
    for condition, (each, torque) in enumerate(zip(layout.measured, layout.torques, strict=True)):
        for row, curve in moving.items():
            levels[condition, row] -= curve_levels(curve, FINE * (2 * math.pi / each.speed), each.speed, torque)
    middle, *slopes = _fixed_parts(layout.coordinates, levels)
    floors, gains = {}, {sensor.name: 20 * math.log10(sensor.gain) for sensor in gearbox.sensors}
    for row, name in enumerate(layout.channels):
        known, parts = ~np.ma.getmaskarray(middle[row]), (middle.data - gains[name], *slopes)
        fixed = layout.curve(FINE[known], *(part[row, known] for part in parts))
        floors[name] = {"floor": Spectrum(by_frequency=fixed, by_order=moving.get(row))}
    return floors


def _moving_parts(layout: Layout, levels: Any) -> dict[int, Curve]:
    """The humps about the mesh harmonics, by channel. At one speed they cannot be told from the housing's modes."""
    if np.ptp(layout.coordinates[:, 0]) < _SEVERAL_SPEEDS:
        return {}
    orders = FINE / np.array([[[each.speed / (2 * math.pi)]] for each in layout.measured])
    (condition, sensor, place), (speed, torque) = np.indices(levels.shape), layout.coordinates.T[:, :, None, None]
    columns = sensor, condition, np.log2(FINE), np.log2(orders), np.False_, speed, torque, 0.0
    points = Points(*(column.ravel() for column in np.broadcast_arrays(*columns)))
    low, high = layout.grid.edges[0], layout.grid.lines[layout.grid.scored].max()
    used = ~np.ma.getmaskarray(levels) & (place % 2 == 0) & (orders > low) & (orders < high)
    if not used.any():
        return {}
    values, curves = (smoothed(levels, 0.02) - levels[used].mean()).data.ravel(), {}
    at = np.geomspace(low, orders[used.any(axis=1, keepdims=True)].max(), round(16 * math.log2(high / low)))
    for block in layout.blocks(used):
        process = Discrepancy.fit(_TERMS, points[block], np.full(len(block), _NOISE), values[block])
        for row in np.unique(process.points.sensor).tolist():
            parts = layout.means(process, process.weights(values[block]), row, at, "by_order")
            curves[row] = layout.curve(at, *(np.pad(part[1:-1], 1) for part in parts))  # 0 dB beyond the ends
    return curves


def _fixed_parts(coordinates: Array, levels: Any) -> list[Any]:
    """At each frequency the level, and its slopes in speed and torque by ridge regression."""
    centred = coordinates - coordinates.mean(axis=0)
    moments = np.tensordot(centred.T, (levels - levels.mean(axis=0)).filled(0.0), 1).T + _RIDGE * _USUAL_SLOPES
    rough = (moments @ np.linalg.inv(centred.T @ centred + _RIDGE * np.eye(2))).T
    partly = np.ma.getmaskarray(levels).any(axis=0)
    slopes = [smoothed(np.ma.array(each, mask=partly), by).data for each, by in zip(rough, _SLOPE_OCTAVES, strict=True)]
    return [(levels - np.tensordot(coordinates, slopes, 1)).mean(axis=0), *slopes]
