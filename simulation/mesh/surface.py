"""What relief, wear, pits and spalls do to a flank. `heights` run from 0 to 1 up the active flank."""

import math
from functools import lru_cache

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.compliance import curvature_radius
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.spec.faults import Spall, Wear

_HEIGHTS = np.linspace(0.0, 1.0, 65)
_PIT_SCATTER = 0.5  # standard deviation of the logarithm of the pits' density, between teeth
_PIT_PATCHES = np.linspace(0.0, 1.0, 9)
PIT_DRAWS = 1 + len(_PIT_PATCHES)
_DENSEST = 0.9  # the lands between pits always keep this much less than the whole line of contact


def rolls_at(pair: GearPair, side: int, heights: Array) -> Array:
    """A gear's signed roll lengths."""
    foot, top = pair.active_flank(side)
    return foot + (top - foot) * heights


def pitch_height(pair: GearPair, side: int) -> float:
    """Where the pitch line is."""
    along = pair.pitch_position / pair.contact_ratio
    return 1 - along if side else along


def arc_length(pair: GearPair, side: int, rolls: Array) -> Array:
    """Distance along an involute, rising towards the tip."""
    return rolls * rolls / (2 * pair.signs[side] * pair.base_radii[side])


def flank_length(pair: GearPair, side: int) -> float:
    """That of the active flank, along the profile."""
    return float(np.ptp(arc_length(pair, side, np.array(pair.active_flank(side)))))


def specific_sliding(pair: GearPair, side: int, rolls: Array) -> Array:
    """|1 − v_mate/v_own|, where v is the speed at which the contact moves along a flank."""
    ratio = pair.signs[1] * pair.base_radii[side] / pair.base_radii[1 - side]
    return np.abs(1 - ratio * (pair.line_of_action - rolls) / rolls)


def relief(pair: GearPair, side: int, heights: Array) -> Array:
    """Linear tip relief (m)."""
    gear = pair.gears[side]
    return gear.tip_relief * np.maximum(1 - (1 - heights) * pair.contact_ratio / max(gear.relief_length, 1e-3), 0.0)


def worn(pair: GearPair, side: int, wear: Wear, heights: Array) -> Array:
    """Depth of wear (m)."""
    return wear.depth * np.interp(heights, *_wear_shape(pair, side, wear.profile))


@lru_cache(maxsize=64)
def _wear_shape(pair: GearPair, side: int, profile: tuple[float, ...]) -> tuple[Array, Array]:
    """Heights, and depths of at most 1. Without a profile they follow Archard's law on new teeth: sliding times the
    share of the load, which is taken to rise from a third at either end of the path to all of it in single contact.
    """
    if profile:
        shape = np.array(profile)
    else:
        inwards = np.minimum(_HEIGHTS, 1 - _HEIGHTS) * pair.contact_ratio / max(pair.contact_ratio - 1, 1e-3)
        shape = specific_sliding(pair, side, rolls_at(pair, side, _HEIGHTS)) * np.minimum(1 + 2 * inwards, 3)
    return np.arange(len(shape)) / (len(shape) - 1), shape / shape.max()


def pit_centre(pair: GearPair, side: int) -> float:
    """The height at which pits start: just below the pitch line."""
    return min(max(pitch_height(pair, side) - 0.08, 0.1), 0.9)


def pitted(pair: GearPair, side: int, area: float, heights: Array, draws: Array | None = None) -> Array:
    """The share of the line of contact that lies over pits; with `draws`, for each tooth (rows).

    Pits start in a band, which widens as they spread, and overlap as they crowd.
    """
    centre, spread, density = _pit_band(pair, side, area)
    local = density * np.exp(-0.5 * ((heights - centre) / spread) ** 2)
    if draws is not None:
        patches = np.maximum(1 - np.abs(heights - _PIT_PATCHES[:, None]) * (len(_PIT_PATCHES) - 1), 0.0)
        local = local * np.exp(
            _PIT_SCATTER * (draws[:, :1] + draws[:, 1:] @ patches) / math.sqrt(2) - _PIT_SCATTER**2 / 2
        )
    return -_DENSEST * np.expm1(-local)


@lru_cache(maxsize=64)
def _pit_band(pair: GearPair, side: int, area: float) -> tuple[float, float, float]:
    """Its centre, its spread, and the pits' density at its centre."""
    centre, spread = pit_centre(pair, side), 0.1 + 0.5 * area
    lengths = np.abs(rolls_at(pair, side, _HEIGHTS))
    band, weights = np.exp(-0.5 * ((_HEIGHTS - centre) / spread) ** 2), lengths / lengths.sum()
    density, target = 0.0, min(area / _DENSEST, 0.999)
    for _ in range(8):  # Newton's method, for the density at which the pits cover `area`
        sound = weights * np.exp(-density * band)
        density += (target - 1 + sound.sum()) / (sound @ band)
    return centre, spread, density


def into_spall(pair: GearPair, side: int, spall: Spall, rolls: Array) -> Array:
    """The distance along the flank to a spall's nearer edge; 0 outside it."""
    centre = rolls_at(pair, side, np.array(min(max(pitch_height(pair, side), 0.0), 1.0)))
    return np.maximum(spall.length / 2 - np.abs(arc_length(pair, side, rolls) - arc_length(pair, side, centre)), 0.0)


def spalled(pair: GearPair, side: int, spall: Spall, rolls: Array) -> Array:
    """The gap (m) over a spall. The mate bridges it on the nearer edge, x²/(2ρ) deep, until it reaches the bottom."""
    radius = curvature_radius(pair, np.clip(rolls[0], *pair.path))
    return np.minimum(into_spall(pair, side, spall, rolls[side]) ** 2 / (2 * radius), spall.depth)
