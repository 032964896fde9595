"""The LPV-GAR surrogate: its error between training points, its speed, and what fine-tuning gains on PHM 2009.

Usage: python benchmarks/surrogate.py [error] [speed] [phm]; all three by default. `phm` needs GEARTWIN_DATA.
"""

import itertools
import sys

import numpy as np
from measured import phm_manifest, recordings_of
from timing import best_seconds, print_ratios

from geartwin import read_gearbox, scenarios
from geartwin.identification.averages import harmonics
from geartwin.identification.surrogate.model import Surrogate
from geartwin.identification.tracking import track
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.faults import Crack, Wear
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.simulation.truth import Truth
from geartwin.terminal import print_table

RPM = np.pi / 30
SPEEDS, TORQUES = (400 * RPM, 800 * RPM), (20.0, 60.0)
CRACK, WEAR = Crack(gear="wheel", depth="2 mm"), Wear(gear="wheel", depth="13 um")


def mesh_levels(recording, gearbox, order, count):
    return 20 * np.log10(np.abs(harmonics(track(recording, gearbox), order)[:, 1 : count + 1]))


def band_levels(recording, lowest, highest):
    """Third octaves, in dB."""
    signals = recording.signals - recording.signals.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(signals * np.hanning(recording.samples))) ** 2 / recording.samples**2
    edges = lowest * 2 ** ((np.arange(round(3 * np.log2(highest / lowest)) + 2) - 0.5) / 3)
    return 10 * np.log10(np.add.reduceat(power, (edges * recording.duration).astype(int), axis=1)[:, :-1])


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))


def error():
    gearbox, rows = read_gearbox(scenarios.path("helical-rig")), []
    simulator = simulator_of(gearbox)

    def levels(recording):
        return np.hstack([mesh_levels(recording, gearbox, 29, 5), band_levels(recording, 125, 2000)])

    for fault in (CRACK, WEAR):
        models = {
            f"{count} of its own": Surrogate.simulate(gearbox, SPEEDS, TORQUES, fault, simulations=count, workers=1)
            for count in (180, 48)
        }
        truth = models["48 of its own"].truth
        grid = list(itertools.product((0, fault.severity / 2, fault.severity), (20, 40, 60), np.linspace(*SPEEDS, 5)))
        truths = [truth(size) for size, _, _ in grid]
        recordings = [simulator.record(speed, torque, truth(size).faults, seed=1) for size, torque, speed in grid]
        models["5 × 3 × 3 grid"] = Surrogate.identify(gearbox, recordings, truths, workers=1)
        points = np.random.default_rng(5).uniform(*np.transpose([SPEEDS, TORQUES, (0, fault.severity)]), (30, 3))
        expected = np.array([levels(simulator.record(*each[:2], truth(each[2]).faults, seed=2)) for each in points])
        for name, model in models.items():
            misses = [levels(model.record(*each, seed=seed)) for seed, each in enumerate(points)] - expected
            rows.append((Truth((fault,)).case, name, rms(misses[..., :5]), rms(misses[..., 5:])))
    heads = "up to", "simulations", "5 mesh harmonics", "third octaves, 125 Hz to 2 kHz"
    print_table(heads, rows, "RMS error in dB beside the simulator, at 30 random points and two sensors")


def speed():
    gearbox, rng = read_gearbox(scenarios.path("helical-rig")), np.random.default_rng(0)
    model, simulator = Surrogate.simulate(gearbox, SPEEDS, TORQUES, CRACK, workers=1), simulator_of(gearbox)
    local, faults = model.at(60, 30, 1e-3), model.truth(1e-3).faults

    def anywhere():
        return rng.uniform(*SPEEDS), rng.uniform(*TORQUES), rng.uniform(1e-4, CRACK.severity)

    def simulate(speed, torque, depth):
        return simulator.record(speed, torque, model.truth(depth).faults)

    works = {
        "5 s at a new point": (lambda: model.record(*anywhere()), lambda: simulate(*anywhere())),
        "5 s at the same point again": (local.record, lambda: simulator.record(60, 30, faults)),
    }
    print_ratios([(name, best_seconds(a), "simulator", best_seconds(b), None) for name, (a, b) in works.items()])


def phm():
    """The twin is calibrated, and the surrogate fine-tuned, at 30 and 50 Hz; 40 Hz is predicted."""
    from geartwin.identification.calibration import calibrate

    rows = []
    for gears, order in (("spur", 16), ("helical", 8)):
        fitted = recordings_of(phm_manifest(gears, f"{gears} 1_[35]0hz*"))
        twin, fitted = (
            calibrate(read_gearbox(scenarios.path(f"phm2009-{gears}")), fitted, workers=1).gearbox,
            list(fitted),
        )
        kept_out = list(recordings_of(phm_manifest(gears, f"{gears} 1_40hz*_1.zip")))
        acquisition = Acquisition(sample_rate=fitted[0].sample_rate, duration=2.0, snr=None)
        simulated = Surrogate.simulate(twin, ("29 Hz", "50 Hz"), ("light", "heavy"), None, acquisition, 24, workers=1)
        models = {
            "simulations only": simulated,
            "fine-tuned": simulated.fine_tune(fitted, workers=1),
            "measurements only": Surrogate.identify(twin, fitted, workers=1),
        }

        def levels(recording, twin=twin, order=order):
            return np.hstack([mesh_levels(recording, twin, order, 8), band_levels(recording, 250, 10_000)])

        expected, made = np.array([levels(each) for each in kept_out]), {}
        for name, model in models.items():
            made[name] = [levels(model.record(track(each, twin).speed, each.load, duration=4)) for each in kept_out]
        made["mean of the neighbours"] = [
            np.mean([levels(other) for other in fitted if other.load == each.load], axis=0) for each in kept_out
        ]
        rows += [(gears, name, *map(rms, np.split(found - expected, [8], axis=2))) for name, found in made.items()]
    heads = "gears", "surrogate from", "8 harmonics of the second mesh", "third octaves, 250 Hz to 10 kHz"
    print_table(heads, rows, "RMS error in dB at 40 Hz, PHM 2009 (measured), two sensors and two loads")


if __name__ == "__main__":
    for part in (error, speed, phm):
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            part()
