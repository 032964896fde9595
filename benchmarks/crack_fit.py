"""Fits the constants of a root crack's stress intensity to finite elements, and prints them for mesh/cracks.py.

What is fitted is the compliance that a crack adds, (2/E′) ∫ K² dq. None of these gears is in the checks.
"""

import math
from unittest.mock import patch

import numpy as np
from checks_teeth import pair_of
from finite_elements import compliances
from scipy.optimize import least_squares

from geartwin.simulation.mesh import cracks
from geartwin.simulation.spec.faults import Crack

# Teeth, pressure angle in degrees, profile shift, the rack's tip radius
GEARS = [
    *((15, 20, 0.3, 0.38), (18, 25, 0, 0.3), (21, 20, 0, 0.25), (24, 20, 0.5, 0.38), (27, 22.5, 0.2, 0.3)),
    *((30, 20, 0, 0.38), (34, 17.5, 0, 0.38), (38, 25, -0.2, 0.2), (50, 20, 0.4, 0.38), (66, 20, -0.3, 0.3)),
    *((85, 25, 0, 0.3), (120, 20, 0, 0.38)),
]
CRACKS = 7  # on each gear, spread over 4 to 80 % of the root's thickness and over 15° to 90°
GRADING = 0.16


def cases():
    """Pair, crack, three roll lengths from low on the flank to high, and the compliance that it adds at each."""
    rng = np.random.default_rng(0)
    for teeth, angle, shift, radius in GEARS:
        pair = pair_of(
            (teeth, 55), 2e-3, 0.02, shifts=(shift, 0), pressure_angle=math.radians(angle), rack_tip_radius=radius
        )
        sound = compliances(pair, 0, None, True, GRADING)
        rolls = np.mean(pair.path) + pair.base_pitch * np.array([0, -0.5, 0.5])
        for deep, steep in (
            np.array([np.arange(CRACKS), rng.permutation(CRACKS)]).T + rng.random((CRACKS, 2))
        ) / CRACKS:
            depth = (0.04 + 0.76 * deep**1.3) * pair.sections[0].root_thickness
            crack = Crack(gear="pinion", depth=depth, angle=math.radians(15 + 75 * steep))
            yield pair, crack, rolls, np.diag(compliances(pair, 0, crack, True, GRADING) - sound)


def misfits(constants, data):
    with patch.object(cracks, "FIT", constants):
        ratios = [cracks.crack_compliance(pair, 0, c, c.depth, rolls) / added for pair, c, rolls, added in data]
    return np.log(np.maximum(ratios, 1e-3)).ravel()


if __name__ == "__main__":
    data = list(cases())
    # Two of the cases lie far from all their neighbours, so the loss is a robust one.
    fit = least_squares(misfits, cracks.FIT, args=(data,), loss="cauchy", f_scale=0.07)
    print("in use:", list(cracks.FIT), "\nfitted:", fit.x.round(3).tolist())
    errors = np.abs(np.expm1(misfits(cracks.FIT, data))).reshape(len(data), -1)
    deep = np.array([crack.depth > pair.sections[0].root_thickness / 2 for pair, crack, *_ in data])
    for name, own in (("to half the root's thickness", errors[~deep]), ("deeper", errors[deep])):
        median, most, worst = np.percentile(own, [50, 90, 100])
        print(f"{name}: {len(own)} cracks; error {median:.1%} in the median, {most:.0%} in 9 of 10, worst {worst:.0%}")
