"""The simulated lives on which RUL is scored. Seeds and rigs from 100 on are for tuning, those below for figures."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from mismatched import ACQUISITION, RPM, Rig, as_built, as_it_ages

from geartwin import read_scenario, scenarios
from geartwin.simulation.campaign import scenario_recordings
from geartwin.simulation.damage.ageing import age_unit
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.operation import Block
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.spec.uncertain import Lognormal

HOUR = 3600.0
SPEED = 600 * RPM
SHORT = ACQUISITION.model_copy(update={"duration": 2.0})
RECORDINGS = 16  # in a median life
SCATTER = 0.25
DAMAGE = {
    "wear": (40.0, {"kind": "wear", "limit": "13 um", "coefficient": {"median": 2.44e-17, "scatter": SCATTER}}, 85),
    "crack": (
        130.0,
        {
            "kind": "crack",
            "initial": "0.2 mm",
            "limit": "2 mm",
            "pivot_growth": {"median": "100 nm", "scatter": SCATTER},
            "exponent": 3,
            "threshold": 1e6,
            "toughness": 60e6,
        },
        4,
    ),
}
"""For each kind: the torque in N·m, what the twin is told, and the hours between recordings of the stated life."""
SHIPPED = {
    "study": ("wear-study", {"life.record_every": 100 * HOUR}),
    "oh58": ("oh58", {"life.units": 3, "life.record_every": 2.5 * HOUR}),
}


@dataclass
class Life:
    """`plans` gives, for an age, the duty that is still to come, where the planner knows it."""

    recordings: list
    life: float
    group: object
    blocks: tuple = ()

    def plan(self, age):
        if not self.blocks:
            return None
        first, second = self.blocks
        return (
            (first.model_copy(update={"duration": first.duration - age}), second) if age < first.duration else (second,)
        )


def scenario_of(kind, gearbox=None):
    """All that a twin is told: a shipped scenario, or how a rig with this gearbox ages. The papers' models learn from
    its lives.
    """
    if kind in SHIPPED:
        name, changes = SHIPPED[kind]
        return read_scenario(scenarios.path(name)).with_values(changes)
    torque, growth, hours = DAMAGE[kind]
    life = {"damage": [{"gear": "wheel", **growth}], "horizon": 1e5 * HOUR, "units": 6, "record_every": hours * HOUR}
    operation = {"speed": SPEED, "torque": torque}
    return Scenario.model_validate({"gearbox": gearbox, "operation": operation, "recording": SHORT, "life": life})


def scenario_lives(scenario, count, seed):
    """Of a scenario as it is; each unit has its own tooth errors and constants. The group is the speed."""
    units = count // (scenario.life_count // scenario.life.units)
    # The first unit has the twin's own tooth errors, so it gets others.
    changes = {"life.units": units, "seed": seed, "gearbox.serial": 5000 + seed}
    campaign = scenario_recordings(scenario.with_values(changes), workers=1)
    for number, (start, stop) in enumerate(pairwise((*campaign.starts, len(campaign)))):
        yield Life(list(campaign[start:stop]), campaign.lives[number].life, number // units)


@dataclass(frozen=True)
class Refitted(Rig):
    """The rig with another pair of gears of the same make."""

    serial: int = 0

    @cached_property
    def gearbox(self):
        return as_built(self.design, self.seed).with_values({"serial": self.serial})


def healthy_recordings(rig):
    """Five speeds at each of the two torques."""
    conditions = [(rpm * RPM, torque) for rpm in (400, 500, 600, 700, 800) for torque, *_ in DAMAGE.values()]
    return [rig.record(*each, (), seed, SHORT, name=f"healthy {seed}") for seed, each in enumerate(conditions)]


def rig_lives(rig, kind, count, change=False, first=0):
    """With constants that are 3× off and scatter about that. With `change`, the torque rises or falls by 30 % halfway
    through the life that the unit would have had.
    """
    torque, life = DAMAGE[kind][0], as_it_ages(scenario_of(kind, rig.design).life, rig.seed)
    (growth,) = life.damage

    def history(gearbox, life, blocks):
        duty = tuple(block.model_copy(update={"torque": block.torque * rig.meter}) for block in blocks)
        return age_unit(gearbox, life, duty, None, simulator_of(gearbox).mesh_forces)

    steady = (Block(duration=life.horizon, speed=SPEED, torque=torque),)
    median, usual = history(rig.gearbox, life, steady).life, getattr(growth, growth.rate_key)
    for number in range(first, first + count):
        key = [rig.seed, list(DAMAGE).index(kind), int(change), number]
        rng = np.random.default_rng(key)
        unit = Refitted(rig.seed, rig.design, int(rng.integers(2**31)))
        rate = Lognormal(usual, SCATTER).quantile(rng.random())
        own, blocks = life.with_values({f"damage[0].{growth.rate_key}": rate}), ()
        if change:
            other = steady[0].model_copy(update={"torque": torque * (1.3 if number % 2 else 0.7)})
            blocks = steady[0].model_copy(update={"duration": median * usual / rate / 2}), other
        aged, recordings = history(unit.gearbox, own, blocks or steady), []
        for age in np.arange(0, aged.life, median / RECORDINGS):
            stated = blocks[int(age >= blocks[0].duration)].torque if change else torque
            known = {"age": float(age), "unit_id": f"unit-{number}"}
            recordings.append(unit.record(SPEED, stated, aged.faults_at(age), int(rng.integers(2**31)), SHORT, **known))
        yield Life(recordings, aged.life, rig.seed, blocks)
