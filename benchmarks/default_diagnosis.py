"""The default diagnosis on the mismatched simulated rig and on the measured PHM 2009 gearbox.

One training serves both designs: without its labelled cases, a model is the one that the healthy recordings alone give.
"""

import argparse
import time
from collections import Counter
from dataclasses import replace

import numpy as np
from measured import phm_gearbox, phm_manifest, recordings_of
from mismatched import ACQUISITION, CRACKS, MISSING, RPM, Rig, torque_at

from geartwin.diagnosis import Examples, score, train_default
from geartwin.diagnosis.series import persistent
from geartwin.identification.calibration import calibrate
from geartwin.simulation.spec.faults import BearingDefect, Imbalance
from geartwin.simulation.spec.scenario import Scenario
from geartwin.terminal import print_table

MEASURES = ("detection", "found", "false_alarms", "gear", "kind", "severity", "coverage")
LIVES, LIFE = 30, 20  # each runs at a speed and a load of its own, and is recorded so many times
DECOYS = 40


def both_designs(model, recordings):
    """The diagnoses without the labelled cases, and with them."""
    observations = [model.observe(each) for each in recordings]
    return [[each.judged(one) for one in observations] for each in (replace(model, precedents=None), model)]


def condition(rng):
    return rng.uniform(400, 800) * RPM, torque_at(rng.uniform(0, 50))


def healthy_lives(rig, model):
    """A life stays at its condition, so what that alone does to the score persists."""
    rng, faulty = np.random.default_rng(0), []
    for life in range(LIVES):
        where, seeds = condition(rng), 10_000 + life * LIFE + np.arange(LIFE)
        faulty.append([model.diagnose(rig.record(*where, seed=seed)).state == "faulty" for seed in seeds])
    alarms = sum(any(persistent(each)) for each in faulty)
    return f"{np.sum(faulty)} of {LIVES * LIFE}", f"{alarms} of {LIVES}"


def decoys(rig, model):
    """For bearing faults, imbalance and remounting: how many have no gear blamed, and how many are called faulty."""
    rng, gears, rows = np.random.default_rng(1), list(rig.design.gears), []
    makers = {
        "bearing": lambda gear: (
            (BearingDefect(gear=gear, race=rng.choice(["outer", "inner"]), impulse=1e-3 * 10 ** rng.random()),),
            ACQUISITION,
        ),
        "imbalance": lambda gear: ((Imbalance(gear=gear, moment=1e-2 * 30 ** rng.random()),), ACQUISITION),
        "remounting": lambda gear: ((), ACQUISITION.model_copy(update={"remounting": 4.0})),
    }
    for number, (name, make) in enumerate(makers.items(), 2):
        answers = []
        for index in range(DECOYS):
            faults, acquisition = make(gears[index % len(gears)])
            answers.append(model.diagnose(rig.record(*condition(rng), faults, 10_000 * number + index, acquisition)))
        unblamed, found = sum(each.gear is None for each in answers), sum(each.state == "faulty" for each in answers)
        rows.append((name, f"{unblamed} of {DECOYS}", f"{found} of {DECOYS}"))
    return rows


def on_a_rig(rig, given):
    training, test = rig.platform_design()
    fit = calibrate(rig.design, list(training.healthy().recordings), workers=1)
    gearbox, known = fit.gearbox, {"ensemble": fit.ensemble}
    if given.scenario:
        sizes = [{"kind": "crack", "depth": list(CRACKS)}, {"kind": "missing_tooth", "count": list(MISSING)}]
        faults = [each | {"gear": list(gearbox.gears)} for each in sizes]
        operation = {"speed": 600 * RPM, "torque": torque_at(25)}
        known["scenario"] = Scenario.model_validate({"gearbox": gearbox, "operation": operation, "faults": faults})
    start = time.process_time()
    model = train_default(gearbox, labelled=training, workers=1, **known)
    seconds, designs, rows = time.process_time() - start, both_designs(model, test.recordings), []
    for name, answers in zip(("healthy only", "labelled"), designs, strict=True):
        scores = score(test.truths, answers, gearbox)
        rows.append((name, *(scores[measure] for measure in MEASURES), scores.calibration_error))
    print_table(["trained on", *MEASURES, "calibration error"], rows, title=f"Rig {rig.seed}")
    rows = Counter((truth.kind, truth.severity, each.kind) for truth, each in zip(test.truths, designs[0], strict=True))
    print_table(["truth", "size", "answer, healthy only", "recordings"], [(*key, rows[key]) for key in sorted(rows)])
    model = replace(model, precedents=None)
    start = time.process_time()
    model.diagnose_all(test.recordings[:50], workers=1)
    speed = 50 * ACQUISITION.duration / (time.process_time() - start)
    columns = ["false alarms, unseen conditions", "lives with an alarm", "training, CPU s", "× real time"]
    print_table(columns, [(*healthy_lives(rig, model), seconds, speed)])
    print_table(["no tooth fault", "no gear blamed", "called faulty"], decoys(rig, model))


def on_phm(gear_set):
    """Each speed is left out in turn."""
    files, gearbox, truths, answers = recordings_of(phm_manifest(gear_set)), phm_gearbox(gear_set), [], ([], [])
    examples = Examples(list(files), files.truths())
    speeds = np.array([each.speed for each in examples.recordings])
    for speed in np.unique(speeds):
        training, test = (examples.take(np.flatnonzero(side)) for side in (speeds != speed, speeds == speed))
        model = train_default(gearbox, labelled=training, workers=1)
        truths += test.truths
        for own, new in zip(answers, both_designs(model, test.recordings), strict=True):
            own += new
    rows = []
    for case in sorted({truth.case for truth in truths}):
        places = [index for index, truth in enumerate(truths) if truth.case == case]
        alone, labelled = (score([truths[at] for at in places], [own[at] for at in places], gearbox) for own in answers)
        faulty = sum(answers[0][at].state == "faulty" for at in places)
        marks = alone["shaft"], alone["wrong_gear"], labelled["case"], labelled["detection"]
        rows.append((case, f"{faulty} of {len(places)}", *marks))
    columns = [
        "case",
        "healthy only: called faulty",
        "shaft named",
        "a sound gear blamed",
        "labelled: case right",
        "state right",
    ]
    print_table(columns, rows, title=f"PHM 2009, {gear_set}; AUC {score(truths, answers[0], gearbox).auc:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["0", "1", "2", "spur", "helical"], help="Rigs and gear sets.")
    parser.add_argument("--scenario", action="store_true", help="Simulate only cracks and missing teeth.")
    arguments = parser.parse_args()
    for part in arguments.parts:
        on_a_rig(Rig(int(part)), arguments) if part.isdecimal() else on_phm(part)
