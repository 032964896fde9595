"""Each sensor's broadband floor: what was measured between the lines, less what the model itself puts there."""

from collections.abc import Sequence

import numpy as np

from geartwin.identification.calibration.curves import Layout, smoothed, with_sensor_keys
from geartwin.identification.calibration.levels import FINE, Levels, decibels
from geartwin.simulation.spec.gearbox import Gearbox

_LEAST_SHARE = 0.1  # of the measured floor; where the model fills more than the rest, no difference can be trusted
_USUAL_SLOPES = np.array([6.0, 0.0])  # dB for a doubling of speed, and over the torques, where the data do not say
_RIDGE = 0.01  # (scatter of a smoothed level / spread of a slope)²
_SLOPE_OCTAVES = (0.7, 0.2)  # a slope in speed is noisier, since what moves with the speed gets into it


def with_floors(gearbox: Gearbox, layout: Layout, simulated: Sequence[Levels]) -> Gearbox:
    """`simulated` are the gearbox's own levels, with no floor, at the layout's conditions."""
    measured = np.array([each.levels.floor for each in layout.measured])
    own = np.nan_to_num([each.floor for each in simulated])
    levels = np.ma.masked_invalid(decibels(np.maximum(measured - own, _LEAST_SHARE * measured)))
    coordinates = layout.coordinates
    centred = coordinates - coordinates.mean(axis=0)
    apart = (levels - levels.mean(axis=0)).filled(0.0)
    moments = np.tensordot(centred.T, apart, 1).T + _RIDGE * _USUAL_SLOPES
    rough = (moments @ np.linalg.inv(centred.T @ centred + _RIDGE * np.eye(2))).T
    partly = np.ma.getmaskarray(levels).any(axis=0)
    slopes = [
        smoothed(np.ma.array(slope, mask=partly), by).data for slope, by in zip(rough, _SLOPE_OCTAVES, strict=True)
    ]
    middle = (levels - np.tensordot(coordinates, slopes, 1)).mean(axis=0)
    changes, gains = {}, {sensor.name: 20 * np.log10(sensor.gain) for sensor in gearbox.sensors}
    for row, name in enumerate(layout.channels):
        known, parts = ~np.ma.getmaskarray(middle[row]), (middle.data - gains[name], *slopes)
        changes[name] = {"floor": layout.curve(FINE[known], *(part[row, known] for part in parts))}
    return with_sensor_keys(gearbox, changes)
