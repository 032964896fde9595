"""Tooth stiffness after ISO 6336-1, method B, for solid steel gears. In N/m per metre of face."""

import math

from geartwin.simulation.spec.stages import Stage


def single_stiffness(stage: Stage, virtual_teeth: tuple[float, float], shifts: tuple[float, float]) -> float:
    """c′ = 0.8 C_B cos β / q′. The pinion is the gear with fewer teeth; an internal gear counts as a rack."""
    (z1, x1), (z2, x2) = sorted((z if z > 0 else math.inf, x) for z, x in zip(virtual_teeth, shifts, strict=True))
    flexibility = 0.04723 + 0.15551 / z1 + 0.25791 / z2 - 0.00635 * x1 - 0.11654 * x1 / z1
    flexibility += -0.00193 * x2 - 0.24188 * x2 / z2 + 0.00529 * x1**2 + 0.00182 * x2**2
    rack = (1 + 0.5 * (1.2 - stage.dedendum)) * (1 - 0.02 * (20 - math.degrees(stage.pressure_angle)))
    return 0.8e9 * max(rack, 0.1) * math.cos(stage.helix_angle) / flexibility


def mesh_stiffness_per_width(single: float, contact_ratio: float) -> float:
    """c_γβ = 0.85 c′ (0.75 ε_α + 0.25)."""
    return 0.85 * single * (0.75 * contact_ratio + 0.25)
