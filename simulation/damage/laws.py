"""The growth laws, for one load cycle. Sizes, drives and constants may all be arrays, as for a cloud of particles."""

from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.life import CrackGrowth, Damage, FatigueGrowth, WearGrowth

_PARIS_UNIT = 1e6  # Pa √m, in which C is customarily given
_PIVOT = 20e6  # Pa √m
_PRESSURE_UNIT = 1e9  # Pa


def growth_per_cycle(growth: Damage, size: Any, drive: Any, **constants: Any) -> Array:
    """By how much the size grows. `constants` replace the description's own. It is infinite where a crack breaks.

    - Wear: k_w D (Archard), where the drive D is line load times specific sliding (N/m).
    - Crack: C ΔKᵐ (Paris) above the threshold, where the drive is ΔK (Pa √m).
    - Pitting: c A (p/1 GPa)ⁿ, where the drive p is the pressure on the lands between the pits.
    """
    given: dict[str, Any] = vars(growth) | constants
    scale = given[growth.rate_key]
    if isinstance(growth, WearGrowth):
        return np.asarray(scale * drive)
    if isinstance(growth, CrackGrowth):
        paris = scale * (drive / (_PIVOT if growth.coefficient is None else _PARIS_UNIT)) ** given["exponent"]
        return np.where(drive >= given["toughness"], np.inf, np.where(drive > given["threshold"], paris, 0.0))
    return np.asarray(scale * size * (drive / _PRESSURE_UNIT) ** given["exponent"])


def fatigue_per_cycle(growth: FatigueGrowth, stress: Array) -> Array:
    """The share of the initiation life that a cycle uses up (Basquin and Miner); none below the fatigue limit."""
    given: dict[str, Any] = vars(growth)
    ratio = stress / given["fatigue_limit"]
    return np.where(ratio > 1, ratio ** given["slope"] / given["initiation_life"], 0.0)
