"""Damage growth against closed forms, and its convergence."""

import math

import numpy as np
from checks_teeth import show
from scipy.integrate import quad

from geartwin.simulation.damage.ageing import STEPS, age_unit
from geartwin.simulation.damage.laws import growth_per_cycle
from geartwin.simulation.mesh.cracks import intensity
from geartwin.simulation.mesh.pair import gear_pairs, pair_force
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import CrackGrowth, Life, PittingGrowth, WearGrowth
from geartwin.simulation.spec.operation import Block

SPEED = 20 * math.pi  # rad/s: ten turns a second
PARIS = {"coefficient": 1.36e-10, "exponent": 2.25, "threshold": 0, "toughness": 1e12}  # Barsom's martensitic steel


def gearbox_of(**stage):
    gears = {"driver": {"name": "pinion", "teeth": 29}, "driven": {"name": "wheel", "teeth": 44}}
    return Gearbox(stages=[{"name": "main", "module": "2 mm", "face_width": "20 mm", **gears, **stage}])


def static_forces(gearbox):
    """In place of the simulator: the static force at every position."""

    def forces(speed, torque, faults, stage, cycles):
        positions = np.linspace(-100, 100, 2001)
        return [(positions, np.full_like(positions, pair_force(gearbox, stage, torque)))] * 24

    return forces


def aged(gearbox, damage, torque, forces=None, horizon=1e11, steps=STEPS):
    duty = (Block(duration=3600, speed=SPEED, torque=torque),)
    return age_unit(gearbox, Life(damage=damage, horizon=horizon), duty, None, forces or static_forces(gearbox), steps)


def paris_law():
    """N = (a₀^(1 − m/2) − a₁^(1 − m/2))/((m/2 − 1) C (Y Δσ √π)ᵐ) is 24,349 for Y = 1.12, 300 MPa and 0.2 to 2 mm."""
    growth = CrackGrowth(gear="pinion", **PARIS)
    cycles = quad(lambda a: 1 / growth_per_cycle(growth, a, 1.12 * 300e6 * math.sqrt(math.pi * a)), 2e-4, 2e-3)[0]
    return "Paris life at a constant shape factor", "closed form", cycles / 24_349 - 1, 0.01, f"{cycles:,.0f} cycles"


def paris_life():
    """At a light load tips hardly touch, so the whole force acts at the highest point of single contact."""
    gearbox, torque = gearbox_of(accuracy_grade=None), 0.02
    pair = gear_pairs(gearbox, 0)[0]
    growth = CrackGrowth(gear="pinion", initial=2e-4, limit=2e-3, **PARIS | {"coefficient": 1e-4})
    load, roll = pair_force(gearbox, 0, torque) / pair.face_width, np.array([pair.path[0] + pair.base_pitch])

    def cycles_per_depth(depth):
        k = load * intensity(pair, 0, growth.fault(depth), np.array([depth]), roll)[0, 0]
        return 1 / (1e-4 * (k / 1e6) ** 2.25)

    error = 10 * aged(gearbox, (growth,), torque).life / quad(cycles_per_depth, 2e-4, 2e-3)[0] - 1
    return (
        "Paris life of a root crack",
        "quadrature of the law",
        error,
        0.01,
        "K at the highest point of single contact",
    )


def archard():
    """In single contact one pass wears k (F/b) |1 − v₂/v₁|, with v₁ = ω₁ l and v₂ = ω₂ (T − l)."""
    gearbox, torque, coefficient = gearbox_of(accuracy_grade=None), 2.0, 1e-16
    pair = gear_pairs(gearbox, 0)[0]
    depths = aged(gearbox, (WearGrowth(gear="pinion", limit=1e-5, coefficient=coefficient),), torque, horizon=0.1)
    rolls = np.linspace(*pair.path, depths.profiles[0].shape[1])
    sliding = np.abs(1 - 29 / 44 * (pair.line_of_action - rolls) / rolls)
    expected = coefficient * torque / pair.base_radii[0] / pair.face_width * sliding
    single = np.abs(rolls - np.mean(pair.path)) < 0.35 * (2 - pair.contact_ratio) * pair.base_pitch
    error = np.abs(depths.profiles[0][-1, single] / expected[single] - 1).max()
    return "first-cycle Archard wear", "closed form", error, 0.01, f"worst of {single.sum()} points in single contact"


def halving():
    rows = []
    for name, helix in (("spur", 0), ("helical", "15 deg")):
        gearbox = gearbox_of(helix_angle=helix)
        forces = Simulator(gearbox).mesh_forces
        for damage, torque in (
            (WearGrowth(gear="wheel", limit=13e-6), 40),
            (CrackGrowth(gear="pinion", initial=2e-4, **PARIS), 100),
            (PittingGrowth(gear="pinion"), 200),
        ):
            usual, halved = (aged(gearbox, (damage,), torque, forces, steps=steps).life for steps in (STEPS, 2 * STEPS))
            note = f"a life of {usual / 3600:.4g} h under simulated loads"
            rows.append(
                (f"halving the damage step, {damage.kind}, {name}", "convergence", usual / halved - 1, 0.01, note)
            )
    return rows


def halving_together():
    """Both gears wear while a crack grows and pits spread, on a duty of two blocks."""
    gearbox = gearbox_of(helix_angle="15 deg")
    damage = (
        *(WearGrowth(gear=gear, limit=40e-6, coefficient=2e-16) for gear in ("pinion", "wheel")),
        CrackGrowth(gear="pinion", initial=2e-4, **PARIS),
        PittingGrowth(gear="wheel", initial=5e-3),
    )
    duty = (Block(duration=3600, speed=SPEED, torque=60), Block(duration=7200, speed=2 * SPEED, torque=20))
    forces = Simulator(gearbox).mesh_forces
    usual, halved = (age_unit(gearbox, Life(damage=damage), duty, None, forces, steps) for steps in (STEPS, 2 * STEPS))
    error = max([usual.life / halved.life - 1, *(usual.sizes[:, -1] / halved.sizes[:, -1] - 1)], key=abs)
    note = f"the worst of the life, {usual.life / 3600:.4g} h, and the four final sizes"
    return "halving the damage step, four kinds at once on a duty cycle", "convergence", error, 0.01, note


def checks():
    """Rows of (check, source, error, limit, note). Errors and limits are fractions."""
    rows = (paris_law(), paris_life(), archard(), *halving(), halving_together())
    return [(*row[:2], float(row[2]), *row[3:]) for row in rows]


if __name__ == "__main__":
    show(checks())
