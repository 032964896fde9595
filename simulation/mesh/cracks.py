"""Stress intensity at root and rim cracks. The same function gives a crack's compliance and drives its growth."""

import math

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.compliance import flank_point, plane_modulus
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.spec.faults import Crack, RimCrack

FIT = (0.488, -3.471, 0.845, 0.287, 2.661, 1.284, -1.479, 0.469, 2.119, 0.381, 2.078, 1.598)
"""Of a root crack's stress intensity, from plane-strain finite elements by benchmarks/crack_fit.py."""

_DEEP = 0.5  # of the root thickness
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
    return _root_intensity(depths, tooth.root_thickness, crack.angle, moment, cos, sin)


def root_stress(pair: GearPair, side: int, rolls: Array) -> Array:
    """The sound fillet's stress (Pa) per N/m of line load: 6 M/s², times the stress correction factor of ISO 6336-3."""
    x, y, load_angle = flank_point(pair, side, rolls)
    tooth, cos = pair.sections[side], np.cos(load_angle)
    thickness = tooth.root_thickness
    arm = np.maximum(y - tooth.critical_point[1] - np.tan(load_angle) * x, 0.05 * thickness)
    notch = min(max(thickness / (2 * tooth.fillet_radius), 1.0), 8.0)
    return 6 * cos * arm / thickness**2 * (1.2 + 0.13 * thickness / arm) * notch ** (1 / (1.21 + 2.3 * arm / thickness))


def _root_intensity(depth: Array, thickness: float, angle: float, moment: Array, cos: Array, sin: Array) -> Array:
    """The K that releases the same energy as opening (A) and sliding (B) together, at depth q and angle v:

    K = √(π q (A² + B²))/s · exp(c₀ + c₁ √w + c₂ w + (c₃ + c₄ w) sin v), with w = q/s
    A = 6 M/s + (c₅ + c₆ w + c₇ cos v) cos a − c₈ sin a;  B = (c₉ + c₁₀ cos v) cos a

    Beyond half the root thickness s, it rises as the ligament to the power −3/2, as for any deep crack in bending.
    The ligament is s √((1 − w sin v)² + (c₁₁ w cos v)²).
    """
    c, slant, down, w = FIT, math.sin(angle), math.cos(angle), np.minimum(depth / thickness, _DEEP)
    opening = np.maximum(6 * moment / thickness + (c[5] + c[7] * down + c[6] * w) * cos - c[8] * sin, 0.0)
    root = np.sqrt(w)
    shape = root * np.exp(c[0] + c[3] * slant + c[1] * root + (c[2] + c[4] * slant) * w)
    at_half, left = (np.hypot(1 - each * slant, c[11] * each * down) for each in (w, depth / thickness))
    shape *= (at_half / np.maximum(left, _LEAST_LIGAMENT)) ** 1.5
    return math.sqrt(math.pi / thickness) * shape * np.sqrt(opening**2 + ((c[9] + c[10] * down) * cos) ** 2)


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
