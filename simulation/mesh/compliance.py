"""The compliance of one tooth pair, term by term, in m per N/m of face width along the transverse line of action.

Teeth are in plane strain. A helical tooth is taken in its normal section, where roll lengths are 1/cos β_b times the
transverse ones, and so is the compliance seen in the transverse plane.
"""

import math
from functools import lru_cache

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.body import body_flexibility, root_tractions
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.mesh.tooth import Tooth

_SHEAR_FACTOR = 1.2  # of a rectangular section
# Under a Hertzian load of half-width a, the surface of an elastic strip 2h thick sinks (2/πE′) ln(1.351 h/a) further
# than beam theory says. The constant is from the strip's exact Fourier solution; Weber's half-plane estimate is 1.61.
STRIP_DEPTH = 1.351


def plane_modulus(pair: GearPair) -> float:
    """E′ = E/(1 − ν²)."""
    return pair.material.youngs_modulus / (1 - pair.material.poisson_ratio**2)


def _shear_modulus(pair: GearPair) -> float:
    return pair.material.youngs_modulus / (2 + 2 * pair.material.poisson_ratio)


def flank_point(pair: GearPair, side: int, roll: Array) -> tuple[Array, Array, Array]:
    """x, y and load angle in a gear's normal section, at transverse roll lengths."""
    return pair.sections[side].flank(roll / math.cos(pair.base_helix_angle))


@lru_cache(maxsize=256)
def _section_integrals(tooth: Tooth) -> Array:
    """∫ 12/t³, ∫ 12 h/t³, ∫ 12 h²/t³ and ∫ 1/t over the height h, from the root to each point of the outline."""
    thickness, height = 2 * tooth.outline[0], tooth.outline[1] - tooth.root_radius
    bending = 12 / thickness**3
    values = np.array([bending, bending * height, bending * height**2, 1 / thickness])
    # The outline starts on the root's chord, but the segment between chord and arc belongs to the body.
    segment = values[:, :1] * (2 / 3 * -height[0])
    return np.cumsum((values[:, 1:] + values[:, :-1]) * np.diff(height) / 2, axis=1) - segment


def _flexibility(pair: GearPair, side: int) -> tuple[Array, Array]:
    held = pair.bores[side] / 2 / pair.root_radii[side]
    return body_flexibility(pair.sections[side], round(held, 12), pair.material.poisson_ratio)


def tooth_terms(pair: GearPair, side: int, roll: Array) -> dict[str, Array]:
    """One gear's share, by the strain energy of a beam of varying thickness t on the elastic body.

    bending = ∫ 12 M²/(E′ t³), shear = ∫ 1.2 cos² a/(G t), axial = ∫ sin² a/(E′ t), for a unit force at load angle a.
    """
    tooth, helix = pair.sections[side], math.cos(pair.base_helix_angle)
    x, y, angle = flank_point(pair, side, roll)
    cos, sin = np.cos(angle), np.sin(angle)
    # A wedge's sections are arcs, square to both flanks. The beam ends where the loaded one meets the centreline.
    end = y - x * sin / (1 + cos)
    i0, i1, i2, area = (np.interp(end, tooth.outline[1, 1:], row) for row in _section_integrals(tooth))
    moment = cos * (y - tooth.root_radius) - sin * x
    tractions = root_tractions(tooth, angle)
    # The beam keeps its root plane, as a rigid punch does. That is stiffer than the body's assumed tractions, by what
    # it is on a half-plane: (2/π)(3/2 − ln 4) for the force, and (18 − 16)/π for the moment over the root's width.
    plane_root = 2 / math.pi * (1.5 - math.log(4) + (moment / (2 * tooth.outline[0, 0])) ** 2)
    stretch, shear = plane_modulus(pair) * helix, _shear_modulus(pair) * helix
    return {
        "bending": (moment * moment * i0 - 2 * moment * cos * i1 + cos * cos * i2) / stretch,
        "shear": _SHEAR_FACTOR * cos * cos * area / shear,
        "axial": sin * sin * area / stretch,
        "body": (tractions * (_flexibility(pair, side)[0] @ tractions)).sum(0) / shear - plane_root / stretch,
    }


def coupling(pair: GearPair, roll: Array) -> Array:
    """Approach of the pair at the driver's roll length `roll` per force on the pair one base pitch ahead of it."""
    total = np.zeros_like(roll)
    for side, lower in enumerate((roll, pair.line_of_action - roll - pair.base_pitch)):
        a, b = (
            root_tractions(pair.sections[side], flank_point(pair, side, at)[2])
            for at in (lower, lower + pair.base_pitch)
        )
        total += (a * (_flexibility(pair, side)[1] @ b)).sum(0)
    return total / (_shear_modulus(pair) * math.cos(pair.base_helix_angle))


def curvature_radius(pair: GearPair, roll: Array) -> Array:
    """The flanks' relative radius of curvature in the normal section, at the driver's roll length on the path."""
    return roll * (1 - roll / pair.line_of_action) / math.cos(pair.base_helix_angle)


def hertz_slope(pair: GearPair) -> float:
    """By how much the contact's compliance falls for each factor of e in load: 2/(π E′)."""
    return 2 / (math.pi * plane_modulus(pair) * math.cos(pair.base_helix_angle))


def hertz_term(pair: GearPair, rolls: Array, line_load: float) -> Array:
    """Local flattening of both flanks at `line_load` (N/m): what the beams leave out. `rolls` has a row for each gear.

    c = 2/(π E′) ln(1.351² h₁ h₂/a²), where h is half the tooth's thickness at the contact, and
    a² = 8 w ρ/(π E′) is the square of the Hertzian half-width.
    """
    spread = np.full_like(rolls[0], math.pi * plane_modulus(pair) / (8 * line_load))
    for side in (0, 1):
        spread *= STRIP_DEPTH * np.maximum(flank_point(pair, side, rolls[side])[0], 0.01 * pair.module)
    return hertz_slope(pair) * np.log(spread / curvature_radius(pair, np.clip(rolls[0], *pair.path)))
