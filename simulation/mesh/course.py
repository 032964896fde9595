"""A tooth pair's course through the mesh: where it touches, across what gap, and how it yields.

Before and after the theoretical path, a tip's corner faces the mate's flank across a gap that grows with the distance.
Load, tooth errors or a lost neighbour can close that gap.
"""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import ClassVar

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.compliance import coupling, hertz_slope, hertz_term, tooth_terms
from geartwin.simulation.mesh.pair import GearPair, Two

REACH = 1.2
"""Mesh cycles beyond the path over which a course is followed."""

_OFF, _ON = 20, 64  # intervals on either side of the path, and on it
_BEYOND = REACH * (np.arange(1, _OFF + 1) / _OFF) ** 2
_ALONG = np.linspace(0.0, 1.0, _ON + 1)
_USUAL_LOAD = 1e5  # N/m


@dataclass(frozen=True, eq=False)
class Course:
    """Values at the nodes `positions`, in mesh cycles. Compliances are in m per N/m of face width."""

    on_path: ClassVar[slice] = slice(_OFF, _OFF + _ON + 1)

    start: float
    end: float
    positions: Array
    gaps: Array
    rolls: Array
    """Each gear's signed roll length at the point of contact."""
    heights: Array
    """The same from 0 at the foot of the gear's intact active flank to 1 at its top."""
    touching: Array
    """False where the tips pass each other."""
    terms: dict[str, Array]
    """Bending, shear, axial and body, of both gears together."""
    shared: float
    """The part of the bodies' compliance that neighbouring teeth have in common."""
    hertz_slope: float
    usual_hertz: Array

    def hertz(self, line_load: float) -> Array:
        """The contact's compliance at a load in N/m."""
        return np.maximum(self.usual_hertz - self.hertz_slope * math.log(line_load / _USUAL_LOAD), self.hertz_slope)


def node_at(positions: Array, start: float, end: float) -> tuple[Array, Array]:
    """The node before each position, and the part of the way to the next, on a path from `start` to `end`."""
    places = np.interp(positions, _nodes(start, end), np.arange(2 * _OFF + _ON + 1.0))
    nodes = np.minimum(np.floor(places), 2 * _OFF + _ON - 1)
    return nodes, places - nodes


def _nodes(start: float, end: float) -> Array:
    return np.concatenate((start - _BEYOND[::-1], start + (end - start) * _ALONG, end + _BEYOND))


@dataclass(frozen=True)
class _Shape:
    """A pair, compared by what its course depends on alone."""

    key: tuple[object, ...]
    pair: GearPair = field(compare=False)


def course(pair: GearPair, lost: Two = (0.0, 0.0)) -> Course | None:
    """That of a pair whose teeth have lost these heights from their tips. None if no path of contact is left."""
    return _course(_Shape((pair.sections, pair.path, pair.bores, pair.base_radii, pair.material), pair), lost)


def intact_course(pair: GearPair) -> Course:
    """That of a pair of whole teeth."""
    whole = course(pair)
    assert whole is not None  # gears without a path of contact are refused when they are paired
    return whole


@lru_cache(maxsize=256)
def _course(shape: _Shape, lost: Two) -> Course | None:
    pair, line, pitch = shape.pair, shape.pair.line_of_action, shape.pair.base_pitch
    tops = [_top(pair, side, lost[side]) for side in (0, 1)]
    start, end = (line - tops[1] - pair.path[0]) / pitch, (tops[0] - pair.path[0]) / pitch
    if end - start < 1e-3:
        return None
    positions = _nodes(start, end)
    rolls = np.array([pair.path[0] + pitch * positions, line - pair.path[0] - pitch * positions])
    gaps, touching = np.zeros_like(positions), np.ones(len(positions), bool)
    for side, nodes, order in ((1, slice(_OFF), -1), (0, slice(-_OFF, None), 1)):
        gap, roll = _corner(pair, side, tops[side], pitch * _BEYOND)
        gaps[nodes], rolls[1 - side, nodes], rolls[side, nodes] = gap[::order], roll[::order], tops[side]
        touching[nodes] = np.logical_and.accumulate(roll <= tops[1 - side])[::order]
    flanks = np.array([pair.active_flank(0), pair.active_flank(1)])
    rolls = np.clip(rolls, flanks[:, :1], np.array(tops)[:, None])
    first, second = (tooth_terms(pair, side, rolls[side]) for side in (0, 1))
    terms = {name: first[name] + second[name] for name in first}
    shared = coupling(pair, np.array([(sum(pair.path) - pitch) / 2]))[0]
    heights = (rolls - flanks[:, :1]) / (flanks[:, 1:] - flanks[:, :1])
    hertz = hertz_term(pair, rolls, _USUAL_LOAD)
    shared = float(min(shared, terms["body"].min()))
    return Course(start, end, positions, gaps, rolls, heights, touching, terms, shared, hertz_slope(pair), hertz)


def _top(pair: GearPair, side: int, lost: float) -> float:
    sign = pair.signs[side]
    radius = pair.tip_radii[side] - sign * lost
    return min(
        sign * math.sqrt(max(max(radius, 0.0) ** 2 - pair.base_radii[side] ** 2, 0.0)), pair.active_flank(side)[1]
    )


def _corner(pair: GearPair, side: int, top: float, beyond: Array) -> tuple[Array, Array]:
    """The gap between a gear's tip corner and the mate's flank, and the mate's roll length there.

    x runs along the line of action from where it touches the mate's base circle. The corner left that line `beyond`
    metres of rolling ago, and has gone on round its own axis.
    """
    own, mate = (pair.signs[each] * pair.base_radii[each] for each in (side, 1 - side))
    cos, sin = np.cos(beyond / own), np.sin(beyond / own)
    x, y = pair.line_of_action - top * cos - own * sin, mate + own + top * sin - own * cos
    roll = math.copysign(1, mate) * np.sqrt(np.maximum(x * x + y * y - mate * mate, 0.0))
    gap = roll + mate * (np.arctan(x / y) - np.arctan(roll / mate)) - (pair.line_of_action - top - beyond)
    return np.maximum.accumulate(np.maximum(gap, 0.0)), roll
