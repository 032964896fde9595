"""Spectral kurtosis on the simulated 16/24 rig: the customary pair, the adapted one and an exhaustive search.

The Gaussian process learns at one torque and adapts to the other. Each condition has 20 healthy realisations for
training, 10 healthy and 10 pitted ones for choosing, and 10 and 10 more for the scores. Units differ in tooth errors
and in their pits. Arguments: the number of units (default 10), and the pitted area (default: the scenario's).
"""

import sys
from itertools import product

import numpy as np
from timing import best_seconds, print_ratios, seconds

from geartwin import read_scenario, scenarios
from geartwin.diagnosis.kurtosis.adaptation import EffectivenessModel, best_pair
from geartwin.diagnosis.kurtosis.search import THRESHOLDS, Search, Trial
from geartwin.diagnosis.kurtosis.spectral import gear_residuals
from geartwin.simulation.simulator import Simulator
from geartwin.terminal import print_table

SCENARIO = read_scenario(scenarios.path("kurtosis-rig"))


def record(serial, torque, area):
    """40 healthy and 20 pitted recordings."""
    simulator = Simulator(SCENARIO.gearbox.model_copy(update={"serial": serial}))
    (pitting,) = SCENARIO.faults[1]
    pitted = (pitting.model_copy(update={"area": area or pitting.area}),)
    seeds = np.random.SeedSequence([SCENARIO.seed, serial, round(torque)]).spawn(60)
    (speed,) = SCENARIO.operation.speed
    recordings = [
        simulator.record(speed, torque, () if index < 40 else pitted, SCENARIO.recording, seed)
        for index, seed in enumerate(seeds)
    ]
    return recordings[:40], recordings[40:]


def residuals(*groups):
    return [gear_residuals(group, SCENARIO.gearbox, "pinion") for group in groups]


def trials(serial, torque, area):
    """One for choosing, and one for the score."""
    healthy, damaged = residuals(*record(serial, torque, area))
    return Trial(healthy[:20], healthy[20:30], damaged[:10]), Trial(healthy[:20], healthy[30:], damaged[10:])


def scores(known, choosing, test):
    model = EffectivenessModel.fit(Search(known))
    ten, adapted = (model.adapt(Search(choosing), goal) for goal in (0, 0.995))
    row, column = best_pair(Search(choosing).correct())
    pairs = [(each.detector.resolution, each.detector.threshold) for each in (ten, adapted)]
    correct = [100 * test.correct(*pair) for pair in ((), *pairs, (ten.resolutions[row], THRESHOLDS[column]))]
    return [*correct, float(np.isfinite(adapted.verified).sum())]


def speeds(area):
    low, high = SCENARIO.operation.torque
    model = EffectivenessModel.fit(Search(trials(0, low, area)[0]))
    healthy, damaged = record(0, high, area)
    groups = healthy[:20], healthy[20:30], damaged[:10]
    trial = Trial(*residuals(*groups))
    tracking = best_seconds(lambda: residuals(*groups), 2)
    each_pair = seconds(lambda: [trial.correct(*pair) for pair in product(Search(trial).resolutions, THRESHOLDS)])
    adapt, exhaust = best_seconds(lambda: model.adapt(Search(trial))), best_seconds(lambda: Search(trial).correct())
    whole = "650 runs (tracking timed once, × 650)", each_pair + 650 * tracking, 50
    print_ratios(
        [
            ("adaptation, from recordings", tracking + adapt, *whole),
            ("exhaustive search, from recordings", tracking + exhaust, *whole),
            ("adaptation, from residuals", adapt, "650 runs from residuals", each_pair, 50),
            ("exhaustive search, from residuals", exhaust, "650 runs from residuals", each_pair, None),
        ]
    )


def main(units=10, area=None):
    rows, torques = [], SCENARIO.operation.torque
    for serial in range(units):
        both = [trials(serial, torque, area) for torque in torques]
        rows += [[serial, torques[new], *scores(both[1 - new][0], *both[new])] for new in (0, 1)]
    columns = ["unit", "N·m", "customary, %", "best of 10 predicted, %", "adapted, %", "exhaustive, %", "pairs tried"]
    table = np.array(rows)[:, 2:]
    print_table(columns, [*rows, ["mean", None, *table.mean(axis=0)], ["least", None, *table.min(axis=0)]])
    print(f"Adapted is at least 99 % in {(table[:, 2] >= 99).sum()} of {len(table)} cases,", end=" ")
    print(f"and within a point of the exhaustive search in {(table[:, 2] >= table[:, 3] - 1).sum()}.")
    speeds(area)


if __name__ == "__main__":
    main(*(kind(text) for kind, text in zip((int, float), sys.argv[1:], strict=False)))
