"""Detectors as their healthy examples grow, after the HUMS 2023 study: a simulated spall in heavy white noise.

The table gives the area under the ROC curve in per cent, on recordings that no detector trained on.
"""

import numpy as np
from comparing import arguments

from geartwin import read_gearbox, scenarios
from geartwin.diagnosis import Examples, evaluate, model_type
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec.faults import Spall
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.simulation.truth import Truth
from geartwin.terminal import print_table

COUNTS = (5, 10, 20, 50, 200)
TESTED = 200  # healthy, and as many faulty
LENGTHS = np.linspace(0.4e-3, 2e-3, 5)


def main():
    given, gearbox = arguments(__doc__), read_gearbox(scenarios.path("helical-rig"))
    methods = [name for name in given.methods if not model_type(name).needs_faults]
    spalls = [Truth((Spall(gear="wheel", length=float(length)),)) for length in LENGTHS.repeat(TESTED // len(LENGTHS))]
    truths = [Truth()] * (max(COUNTS) + TESTED) + spalls
    simulator, acquisition = Simulator(gearbox), Acquisition(duration=2.0, snr=None)
    recordings = [
        simulator.record("800 rpm", 40.0, truth.faults, acquisition, seed) for seed, truth in enumerate(truths)
    ]
    # One noise level for all, the healthy signal's RMS: noise in proportion to each signal would give the fault away.
    rng, level = np.random.default_rng(0), recordings[0].signals.std(axis=1, keepdims=True)
    noisy = [
        each.replace(signals=each.signals + level * rng.standard_normal(each.signals.shape)) for each in recordings
    ]
    examples = Examples(noisy, truths)
    design = {"test": examples.take(range(max(COUNTS), len(truths))), "seeds": range(given.seeds), "workers": 1}
    results = [evaluate(gearbox, examples.take(range(count)), methods, **design).results for count in COUNTS]
    rows = [[name, *(each[name].text("auc") if name in each else None for each in results)] for name in methods]
    print_table(["method", *map(str, COUNTS)], rows, title=f"AUC by healthy examples; {2 * TESTED} recordings tested")


if __name__ == "__main__":
    main()
