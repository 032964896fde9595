"""How well a calibrated twin predicts measured recordings that it has not seen.

PHM 2009: fitted at 30 and 50 Hz, predicting 40 Hz. OEDI: fitted at loads of 0 and 80 %, predicting 40 %. What is
scored is the data set that `simulate` writes from the saved twin, by a measure that shares no code with the fit but
the order tracking. The cases with faults (spur2, spur3, spur4, helical2, helical5) are for tuning, each taken as a
machine of its own. Usage: calibration_measured.py [spur1] [helical1] [oedi] [--seed N] [--keep FOLDER]
"""

import argparse
import json
import math
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measured import oedi_gearbox, oedi_manifest, phm_manifest, recordings_of

import geartwin as gt
from geartwin import scenarios
from geartwin.identification import track
from geartwin.simulation.kinematics import kinematics
from geartwin.terminal import print_table

PHM_LOADS = {"light": {"between": ["0.05 N*m", "5 N*m"]}, "heavy": {"between": ["0.5 N*m", "20 N*m"]}}
OEDI_LOADS = {"load_0": "0.5 N*m", "load_40": "2.5 N*m", "load_80": "4.5 N*m"}  # assumed; none is published
TARGETS = {"spur1": (5.5, 3.0), "helical1": (6.5, 2.1), "oedi": (None, None)}


def levels(recording, gearbox, stage):
    """In dB: a mesh's first 8 harmonics, over a whole number of the train's periods; and third-octave bands."""
    tracked, motion = track(recording, gearbox), kinematics(gearbox)
    turns = int(tracked.turns // motion.period() * motion.period())
    spectrum = np.abs(np.fft.rfft(tracked.signals[:, : turns * tracked.samples_per_rev], norm="forward"))
    orders = [h * motion.stages[stage].mesh_order for h in range(1, 9)]
    lines = spectrum[:, [int(order * turns) for order in orders if order < tracked.highest_order]]
    power = np.abs(np.fft.rfft(recording.signals, norm="forward")) ** 2
    frequencies = np.fft.rfftfreq(recording.samples, 1 / recording.sample_rate)
    centres = [f for f in 1000 * 2 ** (np.arange(-6, 11) / 3) if f * 2 ** (1 / 6) < 0.4 * recording.sample_rate]
    bands = [power[:, np.abs(np.log2(frequencies / f + 1e-9)) < 1 / 6].sum(axis=1) for f in centres]
    return 20 * np.log10(lines), 10 * np.log10(np.transpose(bands))


def split(name):
    """The gearbox, the manifests to fit and to predict, and the stage whose mesh is scored."""
    if name == "oedi":
        gearbox, manifest, middle = oedi_gearbox(), oedi_manifest() | {"loads": OEDI_LOADS}, "hz40"
    else:
        gears, case = name[:-1], name[-1]
        gearbox, middle = gt.read_gearbox(scenarios.path(f"phm2009-{gears}")), "40hz"
        manifest = phm_manifest(gears, f"{gears} {case}_*_1.zip") | {"loads": PHM_LOADS}
    entries = [entry for entry in manifest["recordings"] if name != "oedi" or entry["label"] == "healthy"]
    parts = [[entry for entry in entries if (middle in Path(entry["file"]).name) == kept] for kept in (False, True)]
    return gearbox, *(recordings_of(manifest | {"recordings": part}) for part in parts), int(name != "oedi")


def predicted(twin_file, measured, gearbox):
    """The recording that a scenario on the saved twin gives for a measured one's speed and load."""
    scenario, output = twin_file.with_suffix(".yaml"), twin_file.with_suffix(".h5")
    operation = {"speed": f"{track(measured, gearbox).speed} rad/s", "torque": measured.load}
    recording = {"sample_rate": f"{measured.sample_rate} Hz", "duration": f"{measured.duration} s"}
    scenario.write_text(json.dumps({"gearbox": twin_file.name, "operation": operation, "recording": recording}))
    gt.simulate(scenario, output, workers=1)
    simulated = gt.read_recordings(output)[0]
    return simulated.replace(signals=simulated.signals)


def rms(differences):
    return [math.sqrt(np.mean(np.square([each[part] for each in differences]))) for part in (0, 1)]


def rows(name, seed, folder):
    gearbox, fit, unseen, stage = split(name)
    fit, unseen, loads = list(fit), list(unseen), fit.loads
    twin, start = gt.Twin(gearbox), time.process_time()
    found = twin.calibrate(fit, validate=unseen, loads=loads, seed=seed, workers=1)
    seconds, file = time.process_time() - start, Path(folder) / f"{name}.twin"
    twin.save(file)
    ours, neighbours = [], []
    for measured in unseen:
        true = levels(measured, gearbox, stage)
        own = levels(predicted(file, measured, gearbox), found.gearbox, stage)
        near = [levels(each, gearbox, stage) for each in fit if name == "oedi" or each.load == measured.load]
        ours.append([own[part] - true[part] for part in (0, 1)])
        neighbours.append([np.mean([each[part] for each in near], axis=0) - true[part] for part in (0, 1)])
    overall = f"{found.validation.before_db:.1f} → {found.validation.after_db:.1f}"
    for part, measure in enumerate(("mesh harmonics", "third octaves")):
        count, errors = np.size([each[part] for each in ours]), (rms(ours)[part], rms(neighbours)[part])
        yield (
            name,
            measure,
            count,
            *(f"{error:.2f}" for error in errors),
            TARGETS.get(name, (None, None))[part],
            overall,
            f"{seconds:.0f}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(TARGETS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", help="A folder in which to leave the twins.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        print_table(
            ["set", "measure", "values", "twin, dB", "neighbours, dB", "target", "calibrate's own, dB", "CPU s"],
            [row for name in arguments.sets for row in rows(name, arguments.seed, arguments.keep or scratch)],
        )
