"""A simulated rig that differs from its drawing as a real one does, and the platform paper's tests on it.

A twin knows only the drawing. The rig has other stiffnesses, masses, damping, friction and tooth errors, housing modes
and flank corrections that the drawing lacks, and sensors that are out of calibration. Each recording misses its stated
speed and torque, wanders, is noisy, and has its sensors mounted anew.

Rigs 0 to 9 are for reported figures. Methods are tuned on rigs from 100 on. Run this file to check that it is hard.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from geartwin import read_gearbox, scenarios
from geartwin.diagnosis import Examples, evaluate
from geartwin.simulation.dynamics.sizes import with_defaults
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.faults import Crack, MissingTooth
from geartwin.simulation.spec.gearbox import Gearbox, HousingMode
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.simulation.truth import Truth
from geartwin.terminal import print_table

RPM = math.pi / 30
ACQUISITION = Acquisition(sample_rate=5120.0, duration=5.0, snr=25.0, wander=0.003, remounting=1.0)
SPEEDS = (400, 500, 600, 700, 800)  # rpm
HEALTHY_LOADS, FAULTY_LOADS = (0, 25, 50), (0, 12.5, 25)  # %
CRACKS = (1e-3, 2e-3, 3e-3)  # m: about a quarter, a half and three quarters of the root
MISSING = (1, 2)


def drawing():
    """All that a twin is told."""
    return read_gearbox(scenarios.path("helical-rig"))


def torque_at(load):
    """In N·m at a load in %: the idle load motor's drag, plus that share of the gears' rating."""
    return 10.0 + 1.2 * load


def as_built(design, seed):
    """The gearbox that was really built from a drawing."""
    rng, sized = np.random.default_rng([seed, 1]), with_defaults(design)

    def off(factor):
        """Wrong by between the square root of `factor` and `factor`, either way."""
        return float(factor ** (rng.uniform(0.5, 1) * rng.choice([-1, 1])))

    wrong = {"bearings.radial_stiffness": 2, "bearings.damping": 1.5, "housing.mass": 1.5, "housing.bolt_stiffness": 2}
    wrong |= {f"{end}.{key}": 2 for end in ("motor", "load") for key in ("inertia", "coupling_stiffness")}
    for index in range(len(design.stages)):
        for key, factor in (("stiffness_factor", 1.2), ("damping", 1.6), ("friction", 1.6), ("backlash", 1.3)):
            wrong[f"stages[{index}].{key}"] = factor
    wrong |= {f"sensors[{index}].gain": 1.3 for index in range(len(sized.sensors))}
    values = {path: sized.value_at(path) * off(factor) for path, factor in wrong.items()}
    corrections = {
        name: 1e-3 * np.random.default_rng([seed, stream]).random()
        for name, stream in (("tip_relief", 2), ("crowning", 3))
    }
    for index, stage in enumerate(design.stages):
        if stage.accuracy_grade is not None:
            values[f"stages[{index}].accuracy_grade"] = stage.accuracy_grade + rng.uniform(-1, 1)
        for key in {"driver", "driven", "sun", "planet"} & set(type(stage).model_fields):
            values |= {f"stages[{index}].{key}.{name}": share * stage.module for name, share in corrections.items()}
    values["housing.modes"] = tuple(
        HousingMode(
            frequency=float(rng.uniform(low, low + 450)),
            damping=float(rng.uniform(0.015, 0.04)),
            shape=tuple(rng.uniform(-1, 1, len(design.stages) + 1).tolist()),
        )
        for low in (250, 700, 1150, 1600)
    )
    return sized.with_values(values | {"serial": 1000 + seed})


def as_it_ages(life, seed):
    """A `Life` whose rates are three times or a third of those stated, and whose exponents are 15 % off."""
    rng, damage = np.random.default_rng([seed, 4]), []
    for growth in (growth.with_priors() for growth in life.damage):
        changes = {growth.rate_key: float(getattr(growth, growth.rate_key)) * 3.0 ** rng.choice([-1, 1])}
        if getattr(growth, "exponent", None):
            changes["exponent"] = float(growth.exponent) * (1 + 0.15 * rng.choice([-1, 1]))
        damage.append(growth.with_values(changes))
    return life.model_copy(update={"damage": tuple(damage)})


@dataclass(frozen=True)
class Rig:
    """One machine built from a drawing."""

    seed: int = 0
    design: Gearbox = drawing()  # noqa: RUF009 - frozen

    @cached_property
    def gearbox(self):
        return as_built(self.design, self.seed)

    @property
    def meter(self):
        """The true torque over the stated one."""
        return np.random.default_rng([self.seed, 6]).uniform(0.9, 1.1)

    def record(self, speed, torque, faults=(), seed=0, acquisition=ACQUISITION, **known):
        """It states the speed and torque that were asked for. The true ones scatter by 0.3 % and 2 %."""
        rng = np.random.default_rng([self.seed, 5, seed])
        true = speed * (1 + 0.003 * rng.standard_normal()), torque * self.meter * (1 + 0.02 * rng.standard_normal())
        recording = simulator_of(self.gearbox).record(*true, faults, acquisition, rng, **known)
        return recording.replace(speed=speed, torque=torque)

    def examples(self, jobs, first_seed):
        """Of (rpm, load in %, faults) each."""
        recordings = [
            self.record(rpm * RPM, torque_at(load), faults, seed, name=f"{rpm:g} rpm, {load:g} %, no. {seed}")
            for seed, (rpm, load, faults) in enumerate(jobs, first_seed)
        ]
        return Examples(recordings, [Truth(faults) for *_, faults in jobs])

    def fault(self, level, turn):
        """Of the five levels, on each gear in turn. A gear's damage is always at the same tooth."""
        index = turn % len(self.design.gears)
        name, gear = list(self.design.gears.items())[index]
        place = {"gear": name, "tooth": int(np.random.default_rng([self.seed, 7, index]).integers(1, gear.teeth))}
        if level < len(CRACKS):
            return (Crack(depth=CRACKS[level], **place),)
        return (MissingTooth(count=MISSING[level - len(CRACKS)], **place),)

    def platform_design(self):
        """90 `Examples` to train on and 520 to test, at the speeds and loads of the paper's tables 2 and 3."""
        healthy, faulty = list(product(SPEEDS, HEALTHY_LOADS)), list(product(SPEEDS, FAULTY_LOADS))
        training = [(*condition, ()) for condition in healthy]
        test = [(*condition, ()) for condition in [*healthy, *product((500, 600), (12.5, 37.5))] * 5]
        for level in range(len(CRACKS) + len(MISSING)):
            unseen = product((500, 800) if level < len(CRACKS) else (400, 600), [20])
            training += [(*condition, self.fault(level, level + turn)) for turn, condition in enumerate(faulty)]
            tested = [*faulty, *unseen] * 5
            test += [(*condition, self.fault(level, level + turn)) for turn, condition in enumerate(tested)]
        return self.examples(training, 0), self.examples(test, 1000)


def hardness(rig):
    """The share of the smallest cracks whose RMS and kurtosis are in the healthy range, and that detector's score."""
    from scipy.stats import kurtosis

    training, test = rig.platform_design()
    values = np.array([[*each.signals.std(axis=1), *kurtosis(each.signals, axis=1)] for each in test.recordings])
    healthy, smallest = (values[[truth.severity == size for truth in test.truths]] for size in (0, CRACKS[0]))
    hidden = ((smallest >= healthy.min(axis=0)) & (smallest <= healthy.max(axis=0))).all(axis=1).mean()
    scores = evaluate(rig.design, training, ["rms-kurtosis"], test=test, workers=1)["rms-kurtosis"].runs[0].scores
    balanced = (1 + scores["found"].share - scores["false_alarms"].share) / 2
    return rig.seed, 100 * hidden, 100 * balanced, *(100 * scores[name].share for name in ("kind", "severity", "case"))


if __name__ == "__main__":
    columns = [
        "rig",
        "smallest cracks hidden, %",
        "RMS and kurtosis, %: balanced detection",
        "kind",
        "severity",
        "case",
    ]
    print_table(columns, [hardness(Rig(seed)) for seed in range(3)])
