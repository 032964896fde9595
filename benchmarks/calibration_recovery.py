"""Whether calibration finds the parameters of a simulated rig, and then the depth of a crack in it.

Each seed draws a rig from the ranges below, records it at three speeds with noise and wander, and calibrates the
drawing to that. With --other-teeth the rig's tooth errors are not the drawing's.
Usage: calibration_recovery.py [--seeds N] [--first N] [--other-teeth] [--no-cracks]
"""

import argparse
import math

import numpy as np

import geartwin as gt
from geartwin import scenarios
from geartwin.simulation.spec.faults import Crack
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.simulation.spec.uncertain import Between
from geartwin.terminal import print_table

RANGES = {
    "bearings.radial_stiffness": Between(5e7, 1e9),
    "bearings.damping": Between(0.02, 0.1),
    "housing.bolt_stiffness": Between(5e7, 1e9),
    "stages[0].stiffness_factor": Between(0.7, 1.4),
}
SPEEDS, TORQUE = tuple(rpm * math.pi / 30 for rpm in (500, 650, 800)), 40.0
ACQUISITION = Acquisition(sample_rate=10240.0, duration=3.0, snr=30.0, wander=0.002)
DEPTHS = (1e-3, 2e-3, 3e-3)


def drawing():
    return gt.read_gearbox(scenarios.path("helical-rig")).with_values(RANGES)


def built(seed, other_teeth=False, acquisition=ACQUISITION):
    """The true values, the rig's simulator, and its healthy recordings."""
    rng = np.random.default_rng(seed)
    truth = {path: float(given.quantile(rng.uniform(0.05, 0.95))) for path, given in RANGES.items()}
    rig = gt.Simulator(drawing().with_values(truth | ({"serial": 1000 + seed} if other_teeth else {})))
    return truth, rig, [rig.record(speed, TORQUE, (), acquisition, rng) for speed in SPEEDS]


def trial(seed, other_teeth, cracks):
    """Rows of (name, true value, estimate, low, high, whether the data determined it)."""
    truth, rig, healthy = built(seed, other_teeth)
    twin, rng = gt.Twin(drawing()), np.random.default_rng([seed, 1])
    for name, each in twin.calibrate(healthy, seed=seed, workers=1).parameters.items():
        yield name, truth[name], each.value, each.low, each.high, each.status == "determined"
    if cracks:
        depth, gear = DEPTHS[seed % len(DEPTHS)], ("pinion", "wheel")[seed % 2]
        crack = Crack(gear=gear, depth=depth, tooth=int(rng.integers(1, 30)))
        later = rig.record(SPEEDS[1], TORQUE, (crack,), ACQUISITION, rng)
        found = twin.fault_size(later, "crack", gear, workers=1)
        yield f"crack of {depth * 1e3:g} mm", depth, found.size, found.low, found.high, found.seen


def summary(name, rows):
    true, value, low, high, determined = np.array([row[1:] for row in rows], float).T
    errors, held = 100 * np.abs(value / true - 1)[determined > 0], (low <= true) & (true <= high)
    spread = (np.median(errors), errors.max(), 100 * held[determined > 0].mean()) if len(errors) else (None,) * 3
    return name, len(rows), len(errors), *spread, 100 * held.mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="Seeds from 100 on are for tuning.")
    parser.add_argument("--other-teeth", action="store_true")
    parser.add_argument("--no-cracks", action="store_true")
    given = parser.parse_args()
    seeds = range(given.first, given.first + given.seeds)
    rows = [row for seed in seeds for row in trial(seed, given.other_teeth, not given.no_cracks)]
    groups = {name: [row for row in rows if row[0] == name] for name in sorted({row[0] for row in rows})}
    groups["all parameters"] = [row for row in rows if row[0] in RANGES]
    print_table(
        ["", "trials", "determined", "their median error, %", "worst, %", "held by the interval, %", "of all, %"],
        [summary(*group) for group in groups.items()],
    )
