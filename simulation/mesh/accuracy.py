"""The errors with which a gear leaves the factory, drawn within the tolerances of its ISO 1328-1:1995 grade.

A unit's draws depend on its serial and the gear's name alone, and are scaled by the tolerances. So errors change
smoothly with grade and size. They have no part that is common to all teeth.
"""

import math
import zlib
from functools import lru_cache

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.pair import GearPair

_FORM_WAVES = np.arange(1, 4)[:, None]
_SIGMAS = 3.0  # a tolerance is this many standard deviations


@lru_cache(maxsize=512)
def _normals(key: tuple[int, ...], rows: int, columns: int) -> Array:
    return np.clip(np.random.default_rng(key).standard_normal((rows, columns)), -_SIGMAS, _SIGMAS)


def draws(pair: GearPair, side: int, serial: int, planet: int, purpose: str, columns: int) -> Array:
    """Standard normal numbers that belong to one gear of one unit: a row for each tooth."""
    gear = pair.gears[side]
    key = (serial, planet if pair.is_planet(side) else 0, zlib.crc32(f"{purpose} {gear.name}".encode()))
    return _normals(key, gear.teeth, columns)


def tolerances(pair: GearPair, side: int) -> dict[str, float]:
    """Single pitch, total cumulative pitch, profile slope and profile form, in m."""
    grade, module = pair.stage.accuracy_grade, 1e3 * pair.module
    root = math.sqrt(module * pair.gears[side].teeth / math.cos(pair.stage.helix_angle))
    scale = 0.0 if grade is None else 1e-6 * 2 ** ((grade - 5) / 2)
    return {
        "pitch": scale * (0.3 * (module + 0.4 * root) + 4),
        "cumulative": scale * (0.3 * module + 1.25 * root + 7),
        "slope": scale * (2 * math.sqrt(module) + 0.14 * root + 0.5),
        "form": scale * (2.5 * math.sqrt(module) + 0.17 * root + 0.5),
    }


def tooth_errors(pair: GearPair, side: int, serial: int, planet: int, heights: Array) -> Array:
    """Missing material (m) on each tooth (rows) at these heights of the active flank."""
    limit = tolerances(pair, side)
    flank = "inner flank" if pair.internal else "flank"
    # A pitch error is the difference between two teeth. A form error is measured from peak to valley.
    pitch = np.full_like(heights, limit["pitch"] / math.sqrt(2))
    form = limit["form"] / 2 * np.sin(math.pi * _FORM_WAVES * heights) / _FORM_WAVES
    shapes = np.vstack((pitch, limit["slope"] * (heights - 0.5), form)) / _SIGMAS
    return draws(pair, side, serial, planet, flank, len(shapes)) @ shapes


def run_out(pair: GearPair, side: int, serial: int, planet: int) -> complex:
    """The gear's own eccentricity (m); its argument is the angle after the first tooth.

    It spans twice its size in cumulative pitch, and takes up half of that tolerance at three standard deviations.
    """
    x, y = draws(pair, side, serial, planet, "run-out", 2)[0]
    return complex(x, y) * tolerances(pair, side)["cumulative"] / (4 * _SIGMAS)
