"""Stress intensity at root and rim cracks. The same function gives a crack's compliance and drives its growth."""

import math

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.compliance import flank_point, plane_modulus
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.spec.faults import Crack, RimCrack

_FITTED_DEPTH = 0.5  # of the root thickness
_LEAST_LIGAMENT = 0.02
_POINTS, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_POINTS, _WEIGHTS = (_POINTS + 1) / 2, _WEIGHTS / 2


def rim_thickness(pair: GearPair, side: int) -> float:
    """From the root circle to the bore."""
    return abs(pair.root_radii[side] - pair.bores[side] / 2)


def deepest(pair: GearPair, side: int, kind: str) -> float:
    """The depth at which a crack of this kind has gone through."""
    return rim_thickness(pair, side) if kind == "rim_crack" else pair.sections[side].root_thickness


def intensity(pair: GearPair, side: int, crack: Crack | RimCrack, depths: Array, rolls: Array) -> Array:
    """K (Pa √m) per N/m of line load: a row for each depth of such a crack, a column for each roll length."""
    x, y, load_angle = flank_point(pair, side, rolls)
    cos, sin, depths = np.cos(load_angle), np.sin(load_angle), depths[:, None]
    tooth = pair.sections[side]
    if isinstance(crack, RimCrack):
        rim = rim_thickness(pair, side)
        moment = cos * (y - tooth.root_radius + rim / 2) - sin * x
        return np.maximum(_rim_intensity(depths, rim, cos / 2, moment / 2), 0.0)
    moment = cos * (y - tooth.critical_point[1]) - sin * x
    return np.maximum(_root_intensity(depths, tooth.root_thickness, math.sin(crack.angle), moment, cos, sin), 0.0)


def root_stress(pair: GearPair, side: int, rolls: Array) -> Array:
    """The sound fillet's stress (Pa) per N/m of line load: 6 M/s², times the stress correction factor of ISO 6336-3."""
    x, y, load_angle = flank_point(pair, side, rolls)
    tooth, cos = pair.sections[side], np.cos(load_angle)
    thickness = tooth.root_thickness
    arm = np.maximum(y - tooth.critical_point[1] - np.tan(load_angle) * x, 0.05 * thickness)
    notch = min(max(thickness / (2 * tooth.fillet_radius), 1.0), 8.0)
    return 6 * cos * arm / thickness**2 * (1.2 + 0.13 * thickness / arm) * notch ** (1 / (1.21 + 2.3 * arm / thickness))


def _root_intensity(depth: Array, thickness: float, slant: float, moment: Array, cos: Array, sin: Array) -> Array:
    """A fit to plane-strain finite elements (16 to 90 teeth, cracks at 30° to 75°, to half the root thickness s):

    K = √(π q) [6 M/s² + (2.24 − 0.82 w) cos a/s − 1.57 sin a/s] exp(0.54 − 2.68 √w − 0.1 sin v + 2.16 w sin v)

    with w = q/s. Deeper, it rises as the ligament to the power −3/2, as for any deep crack in bending.
    """
    w = np.minimum(depth / thickness, _FITTED_DEPTH)
    stress = 6 * moment / thickness**2 + ((2.24 - 0.82 * w) * cos - 1.57 * sin) / thickness
    shape = np.sqrt(math.pi * w * thickness) * np.exp(0.54 - 2.68 * np.sqrt(w) - 0.1 * slant + 2.16 * w * slant)
    return stress * shape * ((1 - w * slant) / np.maximum(1 - slant * depth / thickness, _LEAST_LIGAMENT)) ** 1.5


def _rim_intensity(depth: Array, rim: float, tension: Array, moment: Array) -> Array:
    """The rim as a strip with an edge crack (Tada's formulas). The tooth's load leaves it by both sides equally."""
    w = np.minimum(depth / rim, 1 - _LEAST_LIGAMENT)
    angle = math.pi * w / 2
    rest = 1 - np.sin(angle)
    stress = tension / rim * (0.752 + 2.02 * w + 0.37 * rest**3) + 6 * moment / rim**2 * (0.923 + 0.199 * rest**4)
    return stress * np.sqrt(2 * rim * np.tan(angle)) / np.cos(angle)


def crack_compliance(pair: GearPair, side: int, crack: Crack | RimCrack, depth: float, rolls: Array) -> Array:
    """What a crack adds to its tooth's compliance, from the energy that it releases: (2/E′) ∫ K² dq."""
    squares = intensity(pair, side, crack, depth * _POINTS, rolls) ** 2
    return 2 * depth / (plane_modulus(pair) * math.cos(pair.base_helix_angle)) * (_WEIGHTS @ squares)


def rim_shares(pair: GearPair, side: int, crack: RimCrack) -> Array:
    """How much of a rim crack's compliance each tooth feels. Stress dies away over one rim thickness (Saint-Venant)."""
    teeth = pair.gears[side].teeth
    apart = (np.arange(teeth) - np.array(crack.tooth)[:, None] + 1 + teeth / 2) % teeth - teeth / 2
    return np.exp(-2 * np.abs(apart) * 2 * math.pi * pair.root_radii[side] / teeth / rim_thickness(pair, side)).sum(0)
