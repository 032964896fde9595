"""Putting calibration's curves on a gearbox's sensors, and taking them off."""

from collections.abc import Mapping
from typing import Any

from geartwin.simulation.spec.gearbox import Gearbox

CURVES = ("path", "mesh_gains", "mesh_levels", "floor")
"""The keys of a sensor that calibration fits."""


def with_sensor_keys(gearbox: Gearbox, changes: Mapping[str, Mapping[str, Any]]) -> Gearbox:
    """With these keys changed in the sensors of these names."""
    sensors = tuple(sensor.model_copy(update=changes.get(sensor.name)) for sensor in gearbox.sensors)
    return gearbox.model_copy(update={"sensors": sensors})


def without_curves(gearbox: Gearbox, curves: tuple[str, ...] = CURVES) -> Gearbox:
    """With these curves taken off every sensor."""
    return with_sensor_keys(gearbox, {sensor.name: dict.fromkeys(curves) for sensor in gearbox.sensors})
