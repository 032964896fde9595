"""Every diagnosis method on simulated distributed pitting: five levels at four loads.

Training and test recordings come from one simulated rig; they differ in noise, speed wander and sensor mounting.
"""

import numpy as np
from comparing import arguments, compare, examples_of

from geartwin import read_scenario, scenarios
from geartwin.diagnosis import model_type, train
from geartwin.simulation.campaign import scenario_recordings
from geartwin.terminal import print_table

TRAINED = 15  # of each level's 25 recordings at each load
STUDY_REPEATS = 64  # of 21 whole turns each: the study has 1,337 turns of each level at each load
STUDY_METHODS = ("cnn-1d", "ae-matrix", "vae-matrix")


def main():
    given = arguments(__doc__, ["severity", "unseen", "study"])
    scenario = read_scenario(scenarios.path("pitting-rig"))
    gearbox, examples = scenario.gearbox, examples_of(scenario_recordings(scenario, workers=1))
    training, test = divide(examples, scenario.recording.repeats, TRAINED)
    if "severity" in given.only:
        measures = ("case", "found", "false_alarms")
        compare("One model for all loads", gearbox, training, given.methods, given.seeds, measures, test=test)
    if "unseen" in given.only:
        methods = [name for name in given.methods if name in STUDY_METHODS or not model_type(name).needs_faults]
        compare("An unseen level", gearbox, training, methods, given.seeds, ("found",), split="fault")
    if "study" in given.only:
        as_in_the_study(scenario, [name for name in given.methods if name in STUDY_METHODS])


def divide(examples, repeats, trained):
    early = np.arange(len(examples)) % repeats < trained
    return examples.take(np.flatnonzero(early)), examples.take(np.flatnonzero(~early))


def as_in_the_study(scenario, methods):
    """Its three best methods, with a model for each load, 70 % to train and validate, and single turns scored."""
    longer = scenario.model_copy(update={"recording": scenario.recording.model_copy(update={"repeats": STUDY_REPEATS})})
    examples, rows = examples_of(scenario_recordings(longer, workers=1)), []
    torques = np.array([each.torque for each in examples.recordings])
    for method in methods:
        for torque in np.unique(torques):
            training, test = divide(examples.take(np.flatnonzero(torques == torque)), STUDY_REPEATS, 45)
            model = train(method, scenario.gearbox, training.recordings, training.truths, workers=1, windows=5000)
            names, turns, whole = np.array([case.name for case in model.cases.members]), [], []
            for recording, truth in zip(test.recordings, test.truths, strict=True):
                turns.extend(names[model.window_scores(recording).argmax(axis=1)] == truth.case)
                whole.append(model.diagnose(recording).case == truth.case)
            epochs = (model.network if method == "cnn-1d" else model.encoder).epochs
            rows.append((method, torque, 100 * np.mean(turns), len(turns), f"{sum(whole)} of {len(whole)}", epochs))
    columns = ["method", "torque, N·m", "turns right, %", "turns", "recordings right", "epochs"]
    print_table(columns, rows, title="A model for each load")


if __name__ == "__main__":
    main()
