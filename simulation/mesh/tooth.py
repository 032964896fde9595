"""The shape of a tooth cut by a rack: an involute flank on a trochoidal fillet.

A helical tooth is described by its normal section, which is the tooth of a virtual spur gear. As in ISO 21771, an
internal gear has a negative number of teeth, and so negative radii and roll lengths; the formulas then hold for both.
x runs from the centreline towards the loaded flank, and y along the centreline from root to tip.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array

_POINTS = np.linspace(0.0, 1.0, 48)


def involute(angle: Any) -> Any:
    """inv α = tan α − α."""
    return np.tan(angle) - angle


@dataclass(frozen=True, eq=False)
class Tooth:
    """One tooth. A point of the flank is named by its roll length, which is the flank's radius of curvature there."""

    teeth: float
    base_radius: float
    root_radius: float
    base_angle: float
    """Half the angle that the tooth takes up on the base circle."""
    root_angle: float
    """The same on the root circle, fillets included."""
    form_roll: float
    """Where the involute starts."""
    outline: Array
    """x and y of the loaded side, from the root circle to the tip."""
    critical_point: tuple[float, float]
    """x and y of the fillet where its tangent is at 30° to the centreline. Root cracks start there."""
    fillet_radius: float
    """The fillet's radius of curvature there."""

    @property
    def root_thickness(self) -> float:
        """The chord between the two critical points."""
        return 2 * self.critical_point[0]

    def flank(self, roll: Array) -> tuple[Array, Array, Array]:
        """x, y, and the angle of the tooth force below the x axis, at these roll lengths."""
        return _flank(self.base_radius, self.base_angle, roll)


def _flank(base_radius: float, base_angle: float, roll: Array) -> tuple[Array, Array, Array]:
    load_angle = roll / base_radius - base_angle
    cos, sin = np.cos(load_angle), np.sin(load_angle)
    return roll * cos - base_radius * sin, base_radius * cos + roll * sin, load_angle


@lru_cache(maxsize=256)
def cut_tooth(
    teeth: float, module: float, angle: float, shift: float, addendum: float, dedendum: float, rounding: float
) -> Tooth:
    """The tooth that a rack of pressure angle `angle` cuts. The last four are in modules; `rounding` is the rack's tip
    radius, of which no more is used than fits on its tip."""
    sin, cos, tan = math.sin(angle), math.cos(angle), math.tan(angle)
    radius = module * teeth / 2
    base_radius = radius * cos
    base_angle = (math.pi / 2 + 2 * shift * tan) / teeth + tan - angle
    rounding = module * max(min(rounding, (math.pi / 4 - dedendum * tan) * cos / (1 - sin)), 0.0)
    depth = (dedendum - shift) * module - rounding  # of the rounding's centre, below the rolling line
    offset = math.pi * module / 4 + (dedendum * module - rounding) * tan + rounding / cos

    normal = math.pi / 2 + (angle - math.pi / 2) * _POINTS
    turn = (depth / np.tan(normal) + offset) / radius
    reach, tangent = depth / np.sin(normal) + rounding, normal - turn
    x, y = radius * np.sin(turn) - reach * np.cos(tangent), radius * np.cos(turn) - reach * np.sin(tangent)
    *critical, slant = (float(np.interp(-math.pi / 6, -tangent, values)) for values in (x, y, np.sin(normal)))
    fillet = abs(rounding + depth**2 / (slant * (radius * slant**2 + depth)))

    form_roll = radius * sin - depth / sin - rounding
    if teeth > 0 > form_roll:  # undercut: the involute starts where the fillet crosses it
        rolls = np.sqrt(np.maximum(x * x + y * y - base_radius**2, 0.0))
        outside = np.arctan2(x, y) - base_angle + involute(np.arctan(rolls / base_radius))
        last = int(np.flatnonzero((outside < 0) | (rolls == 0))[-1])
        form_roll = float(np.interp(0.0, outside[last : last + 2], rolls[last : last + 2]))
        x, y = x[: last + 1], y[: last + 1]

    tip_radius = radius + module * (addendum + shift)
    tip_roll = math.copysign(math.sqrt(max(tip_radius**2 - base_radius**2, 0.0)), teeth)
    flank = _flank(base_radius, base_angle, form_roll + (tip_roll - form_roll) * _POINTS)
    outline = np.array([np.concatenate((x, flank[0])), np.concatenate((y, flank[1]))])
    root_radius = radius - module * (dedendum - shift)
    return Tooth(
        teeth,
        base_radius,
        root_radius,
        base_angle,
        offset / radius,
        form_roll,
        outline,
        (critical[0], critical[1]),
        fillet,
    )
