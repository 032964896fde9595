"""What an eccentric gear does to its mesh. An `offset` is in m, and its argument is the angle after the first tooth.

Its part along the line of action opens a gap, once a turn. Its part across turns that line and changes its length, so
that teeth meet and part early or late. That modulates the mesh, and gives it sidebands at the gear's own order.
"""

import cmath
import math

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.course import Course
from geartwin.simulation.mesh.pair import GearPair


def _turned(pair: GearPair, side: int, offset: complex, positions: Array) -> Array:
    """The offset's angle past the base circle's radius to the line of action."""
    lean = pair.working_pressure_angle * (-pair.signs[1] if side else 1)
    return (positions - pair.pitch_position) * (2 * math.pi / pair.gears[side].teeth) + (lean - cmath.phase(offset))


def eccentric_gap(pair: GearPair, side: int, offset: complex, positions: Array) -> Array:
    """The gap (m) that it opens at these positions."""
    return (1 if side else -1) * abs(offset) * np.sin(_turned(pair, side, offset, positions).astype(np.float32))


def delays(pair: GearPair, side: int, offset: complex, teeth: Array, path: Course) -> Array:
    """By how many mesh cycles each of the gear's `teeth` (rows) is late at the nodes of a course.

    With the driven gear's centre moved by u along the line of action and by v across it, that line of length T turns
    by ψ = v/T. Contact then starts (u + r_b2 ψ)/p_b later and ends r_b1 ψ/p_b earlier.
    """
    ends = teeth[:, None] + np.array([path.start, path.end])
    tilt = -pair.signs[side] * abs(offset) * np.cos(_turned(pair, side, offset, ends)) / pair.line_of_action
    late = tilt * [pair.signs[1] * pair.base_radii[1], -pair.base_radii[0]]
    late[:, 0] += eccentric_gap(pair, side, offset, ends[:, 0])
    along = ((path.positions - path.start) / (path.end - path.start)).clip(0.0, 1.0)
    return late / pair.base_pitch @ np.array([1 - along, along])
