"""Every diagnosis method on the drivetrain platform paper's design, on a simulated rig that differs from its drawing.

90 recordings of the rig train and 520 test. 900 simulated ones come from the drawing, calibrated on the 15 healthy
ones; 900 surrogate ones come from LPV-GAR models of that twin, fine-tuned on the 90. Then each source is left out.
"""

from itertools import product

from comparing import arguments, compare
from mismatched import ACQUISITION, CRACKS, FAULTY_LOADS, HEALTHY_LOADS, MISSING, RPM, SPEEDS, Rig, torque_at

from geartwin.diagnosis import Examples, model_type
from geartwin.identification.calibration import calibrate
from geartwin.identification.surrogate.model import Surrogate
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec.faults import Crack, MissingTooth
from geartwin.simulation.truth import Truth

REPEATS = 10  # of each level at each condition; a fault's are shared among the gears
MEASURES = ("detection", "false_alarms", "gear", "kind", "severity", "kind_if_found", "severity_if_kind")
LEFT_OUT_FOR = ("twin", "order-spectrum", "mm-gar", "autoencoder-cnn", "platform")
SIMULATED = ACQUISITION.model_copy(update={"snr": None})  # a calibrated gearbox has its own noise floor


def families(gearbox):
    """The sizes of each kind on each gear; then health."""
    for gear in gearbox.gears:
        yield [(Crack(gear=gear, depth=depth),) for depth in CRACKS]
        yield [(MissingTooth(gear=gear, count=count),) for count in MISSING]
    yield [()]


def conditions(gearbox, faults):
    loads, repeats = (FAULTY_LOADS, REPEATS // len(gearbox.gears)) if faults else (HEALTHY_LOADS, REPEATS)
    return [(rpm * RPM, torque_at(load)) for load, rpm, _ in product(loads, SPEEDS, range(repeats))]


def simulated(gearbox):
    simulator = Simulator(gearbox)
    jobs = [(faults, at) for family in families(gearbox) for faults in family for at in conditions(gearbox, faults)]
    recordings = [simulator.record(*at, faults, SIMULATED, seed) for seed, (faults, at) in enumerate(jobs)]
    return Examples(recordings, [Truth(faults) for faults, _ in jobs])


def surrogate(gearbox, measured):
    recordings, truths = [], []
    for family in families(gearbox):
        largest = Truth(family[-1])
        speeds, torques = zip(*conditions(gearbox, largest.faults), strict=True)
        model = Surrogate.simulate(gearbox, speeds, torques, *largest.faults, acquisition=SIMULATED, workers=1)
        own = measured.take(
            index
            for index, (recording, truth) in enumerate(zip(measured.recordings, measured.truths, strict=True))
            if (truth.kind, truth.gear) in ((largest.kind, largest.gear), ("healthy", None))
            and recording.torque <= max(torques)
        )
        model = model.fine_tune(own.recordings, own.truths, workers=1)
        for truth, at in product(map(Truth, family), zip(speeds, torques, strict=True)):
            recordings.append(model.record(*at, truth.severity, seed=len(recordings)))
            truths.append(truth)
    return Examples(recordings, truths)


def main():
    given, rig = arguments(__doc__, ["all", "left-out", "healthy", "shuffled"]), Rig(0)
    training, test = rig.platform_design()
    twin = calibrate(rig.design, list(training.healthy().recordings), workers=1).gearbox

    def run(title, methods, **design):
        compare(title, twin, training, methods, given.seeds, MEASURES, test=test, **design)

    if "healthy" in given.only:
        run("Healthy only", [name for name in given.methods if not model_type(name).needs_faults], healthy_only=True)
    if "shuffled" in given.only:
        run("Rig, with shuffled labels", given.methods, shuffle_labels=True)
    if {"all", "left-out"} & set(given.only):
        simulations, surrogates = simulated(twin), surrogate(twin, training)
    if "all" in given.only:
        run("Rig, simulated and surrogate", given.methods, synthetic=simulations + surrogates)
    if "left-out" in given.only:
        for title, synthetic in (("Rig and simulated", simulations), ("Rig and surrogate", surrogates), ("Rig", None)):
            run(title, [name for name in given.methods if name in LEFT_OUT_FOR], synthetic=synthetic)


if __name__ == "__main__":
    main()
