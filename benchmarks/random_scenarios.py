"""Random scenarios, as a user would write them. Each must give finite, physical results or a clear refusal.

    python benchmarks/random_scenarios.py [--lives] [FIRST] [COUNT]

A seed gives one scenario, so `scenario(seed)` reproduces a failure. Exits 1 if any fails.
"""

import math
import time
import traceback
import warnings
from collections import Counter
from itertools import pairwise
from pathlib import Path
from random import Random

import click
import numpy as np

from geartwin import InputError
from geartwin.readers.documents import Document
from geartwin.simulation.campaign import scenario_recordings
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.scenario import Scenario

_DYNAMIC_FACTOR = 30  # of the forces in `_largest_acceleration`; an instability passes any such factor


class Dice(Random):
    """Draws values with their units."""

    def log(self, low, high):
        return float(f"{math.exp(self.uniform(math.log(low), math.log(high))):.4g}")

    def some(self, chance, **keys):
        """Each of the keys, with that chance."""
        return {key: value for key, value in keys.items() if self.random() < chance}


def _gear(dice, name, teeth, module):
    return {"name": name, "teeth": teeth} | dice.some(
        0.25,
        profile_shift=round(dice.uniform(-0.3, 0.5), 3),
        tip_relief=f"{module * dice.log(1, 15):.4g} um",
        crowning=f"{module * dice.log(0.5, 8):.4g} um",
    )


def _kinds(dice):
    """Three stages have one planetary stage at most, since more take minutes."""
    kinds = dice.choices(["spur", "helical", "planetary", "bevel"], [3, 3, 3, 1], k=dice.choice([1, 1, 1, 2, 2, 3]))
    return kinds[:2] if kinds.count("planetary") > 1 else kinds


def _stage(dice, number, kind, module):
    width = module * dice.uniform(4, 16)
    stage = {"module": f"{module:.4g} mm", "face_width": f"{width:.4g} mm"} | dice.some(
        0.3,
        pressure_angle=f"{dice.choice([14.5, 17.5, 22.5, 25])} deg",
        accuracy_grade=dice.choice([None, 2, 7, 10]),
        backlash=f"{module * dice.choice([0, 10, 150]):.4g} um",
        friction=dice.choice([0, 0.02, 0.12]),
        damping=dice.log(0.01, 0.2),
    )
    if kind == "helical" or dice.random() < 0.2:
        stage["helix_angle"] = f"{dice.choice([-1, 1]) * dice.uniform(3, 40):.3g} deg"
    first, second = round(dice.log(12, 60)), round(dice.log(14, 150))
    if kind != "planetary":
        own = {"kind": kind, "mesh_stiffness": f"{2e7 * width:.3g} N/m"} if kind == "bevel" else {}
        own = own or dice.some(0.4, angle=f"{dice.randrange(-180, 180)} deg")
        gears = {
            "driver": _gear(dice, f"a{number}", first, module),
            "driven": _gear(dice, f"b{number}", second, module),
        }
        return stage | own | gears
    planet = round(first * dice.log(0.6, 1.5)) + 5
    fixed, driven = dice.sample(["sun", "ring", "carrier"], 2) if dice.random() < 0.5 else ("ring", "sun")
    return stage | {
        "kind": kind,
        "sun": _gear(dice, f"a{number}", first, module),
        "planet": _gear(dice, f"b{number}", planet, module),
        "ring": {"name": f"c{number}", "teeth": first + 2 * planet + dice.choice([0, 0, 0, -1, 1])},
        "planets": dice.choice([2, 3, 3, 4, 5]),
        "fixed": fixed,
        "input": driven,
    }


def _fault(dice, gear, teeth, module, role):
    size, tooth = f"{module * dice.log(0.03, 1.8):.4g} mm", dice.randint(1, teeth)
    gap, share = f"{module * dice.log(1, 60):.4g} um", round(dice.uniform(0.02, 1), 2)
    kinds = {
        "crack": {"depth": size, "tooth": tooth} | dice.some(0.5, width=share, angle=f"{dice.randint(20, 90)} deg"),
        "rim_crack": {"depth": size, "tooth": tooth, "planet": dice.randint(1, 2)},
        "missing_tooth": {"tooth": tooth, "count": dice.choice([1, 1, 1, 2])},
        "broken_tooth": {"height": size, "tooth": tooth, "count": dice.randint(1, 3)},
        "chipped_tooth": {"height": size, "width": share, "tooth": {"teeth": [1, tooth]}},
        "spall": {"length": size, "width": share, "depth": gap},
        "pitting": {"area": share**2},
        "wear": {"depth": gap} | dice.some(0.3, tooth=tooth),
        "eccentricity": {"offset": gap},
        "misalignment": {"gap": gap},
        "imbalance": {"moment": f"{module**4 * dice.log(1, 100):.4g} gram*mm"},
        "bearing": {"race": dice.choice(["inner", "outer"]), "impulse": f"{module**3 * dice.log(0.01, 1):.4g} N*ms"},
    }
    kind = dice.choice([kind for kind in kinds if kind != "rim_crack" or role == "planet"])
    return {"kind": kind, "gear": gear, **kinds[kind]}


def _growth(dice, gear, module, role):
    kind = dice.choice(["wear", "crack", "pitting", *["rim_crack"] * (role == "planet")])
    if kind == "wear":
        return {"kind": kind, "gear": gear, "limit": f"{module * dice.log(3, 60):.4g} um"}
    start = dice.choice([{}, {"onset": "20 h"}, {"initial": 0.002 if kind == "pitting" else f"{0.05 * module:.4g} mm"}])
    return {"kind": kind, "gear": gear, **start} | dice.some(0.3 * (kind == "crack"), run_on="5 h")


def _profile(dice, value, unit, duration):
    mean, low, high = (f"{share * value:.4g} {unit}" for share in (1, dice.log(0.1, 0.9), dice.uniform(1.1, 1.5)))
    ripple = {"mean": mean, "ripple": dice.log(0.005, 0.5), "frequency": f"{dice.log(2, 300)} Hz"}
    table = {"table": [["0 s", mean], [f"{duration / 2} s", high], [f"{duration} s", low]]}
    return dice.choice([*[mean] * 6, {"ramp": [low, high]}, ripple, table])


def scenario(seed, lives=False):
    """One to three stages of any kind, from 0.05 to 40 m/s and from no load to about 150 MPa on module × face."""
    dice = Dice(seed)
    modules = dice.log(0.5, 14) * np.cumprod([1, dice.log(0.8, 2), dice.log(0.8, 2)])
    stages = [_stage(dice, number, kind, modules[number]) for number, kind in enumerate(_kinds(dice))]
    gears = [(g["name"], g["teeth"], module, key) for stage, module in zip(stages, modules, strict=False)
             for key, g in stage.items() if isinstance(g, dict)]  # fmt: skip
    sensors = [{"name": f"s{n}", "near": dice.choice(gears)[0], "direction": dice.choice("xyz")} for n in range(2)]
    modes = [{"frequency": f"{dice.log(100, 8000)} Hz"} for _ in range(dice.randint(1, 3))]
    gearbox = {"stages": stages, "sensors": sensors, "serial": seed} | dice.some(
        0.3,
        housing={"modes": modes},
        bearings={"radial_stiffness": f"{dice.log(1e7, 5e9):g} N/m", "damping": dice.log(0.01, 0.1)},
        tacho={"shaft": gears[0][0], "pulses_per_rev": dice.choice([1, 10, 360])},
        material=dice.choice([{"youngs_modulus": "70 GPa", "density": "2700 kg/m^3"}, {"youngs_modulus": "3 GPa"}]),
    )
    radius, width = modules[0] * gears[0][1] / 2e3, float(stages[0]["face_width"].split()[0])
    speed = min(dice.log(0.05, 40) / radius * 30 / math.pi, 30_000)
    torque = dice.choice([0, *[dice.log(10 if lives else 0.3, 150)] * 9]) * modules[0] * width * radius
    operation = {"speed": _profile(dice, speed, "rpm", 0.1), "torque": _profile(dice, torque, "N*m", 0.1)}
    recording = {"duration": "0.1 s", "sample_rate": f"{dice.choice([1, 5.12, 5.12, 12.8, 51.2])} kHz"}
    recording |= dice.some(0.3, snr=None, wander=dice.log(1e-3, 0.03), remounting="2 dB")
    whole = {"gearbox": gearbox, "seed": seed, "operation": operation, "recording": recording}
    if not lives:
        faults = [_fault(dice, *dice.choice(gears)) for _ in range(dice.choice([0, 1, 1, 1, 2, 3]))]
        return whole | {"faults": [faults or "healthy"]}
    if dice.random() < 0.3:
        rows = [
            [f"{dice.log(0.01, 50)} h", f"{speed * n:.4g} rpm", f"{torque * dice.random():.4g} N*m"] for n in (1, 2)
        ]
        whole["operation"] = {"table": rows}
    damage = [_growth(dice, name, module, role) for name, _, module, role in dice.sample(gears, 2)]
    return whole | {"life": {"damage": damage[: dice.randint(1, 2)], "horizon": "20000 h", "record_every": "50 h"}}


def _largest_acceleration(setting, torque):
    """The teeth's static forces, and those of closing the backlash of a usual mesh, all on the lightest gear or on a
    piece of a ring's rim.
    """
    structure = simulator_of(setting.gearbox).structure
    modules = np.array([setting.gearbox.stages[mesh.stage].module for mesh in structure.meshes])
    forces = torque * np.abs(structure.forces_per_torque) + 0.04 * modules * structure.nominal_stiffness
    masses = [mass for name, mass in zip(structure.assembly.names, structure.masses, strict=True) if name[-2:] == ".x"]
    return _DYNAMIC_FACTOR * forces.max() / min(masses)


def check(content):
    """Simulates a scenario's last recording. Gives the refusal, if any; raises for anything unphysical or unclear."""
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            campaign = scenario_recordings(Document(Path("random.yaml"), content).validate(Scenario), workers=1)
            recording, job = campaign.simulate(len(campaign) - 1)
    except InputError as error:
        assert len(words := str(error).replace(",", " ").split()) > 6, error
        assert not {"nan", "inf", "unstable"} & {word.rstrip(".") for word in words}, error
        return str(error)
    assert recording.signals.shape == campaign.scenario.signal_shape
    peaks = np.abs(recording.signals).max(axis=1)
    assert 0 < peaks.max() < (limit := _largest_acceleration(job.setting, recording.torque)), (peaks, limit)
    times, duration = recording.tacho.times, campaign.scenario.recording.duration
    per_turn = kinematics(job.setting.gearbox).shaft_order(recording.tacho.shaft) * recording.tacho.pulses_per_rev
    assert abs(len(times) - per_turn * recording.speed * duration / (2 * math.pi)) <= 1
    assert np.all(np.diff(times) > 0)
    assert np.all((times > -1e-9) & (times < duration + 1e-9))
    for unit in campaign.lives:
        assert 0 <= unit.life <= campaign.scenario.life.horizon
        sizes = [{(f.kind, f.gear): f.severity for f in truth.faults} for truth in campaign[::10].truths()]
        for earlier, later in pairwise(sizes):
            assert all(0 <= earlier.get(key, 0) <= size * (1 + 1e-9) for key, size in later.items()), "damage healed"
    return None


@click.command()
@click.argument("first", default=0)
@click.argument("count", default=300)
@click.option("--lives", is_flag=True, help="Grow damage, in place of seeding faults.")
def main(first, count, lives):
    outcomes = Counter()
    for seed in range(first, first + count):
        start = time.process_time()
        try:
            note = check(scenario(seed, lives))
            outcome = "refused" if note else "simulated"
        except Exception:
            outcome, note = "FAILED", traceback.format_exc(limit=-2)
        outcomes[outcome] += 1
        print(f"{seed:5} {time.process_time() - start:5.1f} s {outcome} {note or ''}", flush=True)
    print(dict(outcomes))
    raise SystemExit("FAILED" in outcomes)


if __name__ == "__main__":
    main()
