"""The solver and the structure against closed forms, publications and an independent integration."""

import math
from itertools import product

import numpy as np
from reference_solver import solver_error

import geartwin as gt
from geartwin import scenarios
from geartwin.simulation.dynamics.assembly import Assembly
from geartwin.simulation.dynamics.meshes import Mesh
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.dynamics.solver import Solver
from geartwin.simulation.dynamics.structure import Structure
from geartwin.simulation.dynamics.tables import plain_table
from geartwin.simulation.mesh.table import SLIDING_ARM
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec.faults import Crack, MissingTooth
from geartwin.simulation.spec.sensors import Acquisition

SPEED, TORQUE = 800 * math.pi / 30, 40.0
HEALTH = {
    "healthy": (),
    "cracked": (Crack(gear="wheel", depth=1.5e-3),),
    "a tooth missing": (MissingTooth(gear="wheel"),),
}

# Lin and Parker, J. Vib. Acoust. 121 (1999) 316, in Hz. Translational modes are double, planet modes (N − 3)-fold.
LIN_PARKER = {
    3: {
        "rotational": [1475.7, 1930.3, 2658.3, 7462.8, 11775.3],
        "translational": [743.2, 1102.4, 1896.0, 2276.4, 6986.3, 9647.9],
        "planet": [],
    },
    4: {
        "rotational": [1536.6, 1970.6, 2625.7, 7773.6, 13071.1],
        "translational": [727.0, 1091.0, 1892.8, 2342.5, 7189.9, 10437.6],
        "planet": [1808.2, 5963.8, 6981.7],
    },
    5: {
        "rotational": [1567.4, 2006.1, 2614.8, 8065.4, 14253.1],
        "translational": [710.0, 1072.0, 1888.1, 2425.3, 7382.4, 11172.3],
        "planet": [1808.2, 5963.8, 6981.7],
    },
}
# x″ + 0.1 x′ + f(x) = 0.1 + 0.05 cos(W t) with a dead zone of ±1, integrated directly: (W at first, W, amplitude).
BACKLASH = [(0.5, 0.5, 0.0665), (0.5, 0.68, 0.0923), (0.9, 0.68, 0.4675), (1.0, 1.0, 0.1870), (1.5, 1.5, 0.0397)]


def rig(spur=False, **values):
    gearbox = gt.read_gearbox(scenarios.path("helical-rig"))
    return gearbox.with_values({"stages[0].helix_angle": 0.0} if spur else {}).with_values(values)


def planetary(sun, planet, planets, /, **more):
    gears = {"sun": sun, "planet": planet, "ring": sun + 2 * planet}
    members = {name: {"name": name, "teeth": teeth, **more.pop(name, {})} for name, teeth in gears.items()}
    return {"kind": "planetary", "module": 3e-3, "face_width": 0.03, "planets": planets, **members, **more}


def relative_rms(found, expected):
    return float(np.max(np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)))


def against_solve_ivp(spur, health, samples=256):
    return solver_error(Simulator(rig(spur)), SPEED, TORQUE, HEALTH[health], samples=samples)


def halved_step(spur, health):
    simulator, acquisition, faults = Simulator(rig(spur)), Acquisition(duration=1.0, snr=None), HEALTH[health]
    steps = simulator.step(SPEED, TORQUE, faults, 5120.0, (SPEED,)).per_sample
    own, finer = (simulator.record(SPEED, TORQUE, faults, acquisition, 0, n).signals for n in (steps, 2 * steps))
    return relative_rms(own, finer)


def _on_rigid_bearings(coupling):
    stiff = dict.fromkeys(("bearings.radial_stiffness", "bearings.axial_stiffness", "housing.bolt_stiffness"), 1e13)
    couplings = {"motor.coupling_stiffness": coupling, "load.coupling_stiffness": coupling}
    structure = Simulator(rig(True, **stiff, **couplings)).structure
    return structure, structure.meshes[0].pair.base_radii, structure.meshes[0].stiffness


def static_deflection():
    """Springs in series, seen from the input: two couplings and the mesh."""
    structure, (r1, r2), stiffness = _on_rigid_bearings(2e5)
    twist = np.linalg.solve(structure.stiffness(), structure.load)
    found = (structure.load + structure.motor) @ twist
    return abs(found / (1 / 2e5 + 1 / (stiffness * r1**2) + (r2 / r1) ** 2 / 2e5) - 1)


def mesh_frequency():
    """Two free gears on one spring: ω² = k (r₁²/J₁ + r₂²/J₂)."""
    structure, (r1, r2), stiffness = _on_rigid_bearings(1.0)
    inertia = dict(zip(structure.assembly.names, structure.masses, strict=True))
    expected = math.sqrt(stiffness * (r1**2 / inertia["pinion.turn"] + r2**2 / inertia["wheel.turn"])) / (2 * math.pi)
    return float(np.min(np.abs(structure.natural_modes()[0] / expected - 1)))


def power_balance():
    """Without friction, the mean mesh force carries the input's power: F r_b ω = T ω."""
    simulator = Simulator(rig(True, **{"stages[0].friction": 0.0}))
    ((_, forces),) = simulator.mesh_forces(SPEED, TORQUE, cycles=29 * 4)
    return abs(forces.mean() * simulator.structure.meshes[0].pair.base_radii[0] / TORQUE - 1)


def friction_loss():
    """Ohlendorf's loss factor μ π (1/z₁ + 1/z₂)(1 − ε + ε₁² + ε₂²), which takes two pairs to share the load evenly."""
    simulator = Simulator(rig(True, **{"stages[0].accuracy_grade": None}))
    ((positions, forces),) = simulator.mesh_forces(SPEED, TORQUE, cycles=16)
    mesh, table = simulator.structure.meshes[0], simulator.solver(TORQUE, ()).tables[0]
    shares = [np.interp(positions * table.cells, range(table.cells), table.cycle[:, column], period=table.cells)
              for column in range(SLIDING_ARM - 1, SLIDING_ARM + 1)]  # fmt: skip
    force = forces.mean() * mesh.ports[0] + np.mean(forces * shares, axis=1) @ mesh.ports[1:3]
    torque = dict(zip(simulator.structure.assembly.names, force, strict=True))
    found = 1 - abs(torque["wheel.turn"] / torque["pinion.turn"]) * 29 / 44
    ratio, approach = mesh.pair.contact_ratio, mesh.pair.pitch_position
    return abs(found / (0.05 * math.pi * (1 / 29 + 1 / 44) * (1 - ratio + approach**2 + (ratio - approach) ** 2)) - 1)


def lin_parker(planets):
    """The worst frequency's error; infinite if any mode is of the wrong type. The housing is too heavy to move."""
    cos, module = math.cos(math.radians(24.6)), 3e-3
    base = {name: module * teeth / 2 * cos for name, teeth in (("sun", 28), ("planet", 32), ("ring", 92))}
    masses = {"sun": (0.4, 0.39), "planet": (0.66, 0.61), "ring": (2.35, 3.0)}
    gears = {name: {"mass": mass, "inertia": turning * base[name] ** 2} for name, (mass, turning) in masses.items()}
    carrier = {"carrier_mass": 5.43, "carrier_inertia": 6.29 * (30 * module) ** 2}
    stage = planetary(28, 32, planets, pressure_angle="24.6 deg", rack_tip_radius=0.25, **gears, **carrier)
    free = {"coupling_stiffness": 0.01}
    housing = {"mass": 1e7, "bolt_stiffness": 1e9 / 4 * cos**2}
    gearbox = gt.Gearbox(stages=[stage], bearings={"radial_stiffness": 1e8}, housing=housing, motor=free, load=free)
    structure = Simulator(gearbox).structure
    frequencies, shapes = structure.natural_modes(np.full(2 * planets, 5e8))
    energy, names = structure.masses[:, None] * shapes**2, structure.assembly.names
    central = [row for row, name in enumerate(names) if name.startswith(("sun", "ring", "stage"))]
    turning = sum(energy[row] for row in central if names[row].endswith("turn")) > 1e-6
    moving = sum(energy[row] for row in central if not names[row].endswith("turn")) > 1e-6
    kinds = {"rotational": turning & ~moving, "translational": moving & ~turning, "planet": ~moving & ~turning}
    errors = []
    for (kind, published), times in zip(LIN_PARKER[planets].items(), (1, 2, planets - 3), strict=True):
        found, expected = frequencies[kinds[kind] & (frequencies > 100)], np.repeat(published, times)
        errors += [*np.abs(found / expected - 1)] if len(found) == len(expected) else [math.inf]
    return float(max(errors))


def wrong_sidebands(sun, planet, planets):
    """The share of carrier orders near the mesh line that break the rule: order k is there if Σ exp(−i k ψₙ) ≠ 0."""
    stage = planetary(sun, planet, planets, accuracy_grade=None)
    simulator = Simulator(gt.Gearbox(stages=[stage], sensors=[{"name": "ring", "near": "ring"}]))
    ring, carrier_hz = sun + 2 * planet, 4
    speed, acquisition = 2 * math.pi * carrier_hz * (1 + ring / sun), Acquisition(duration=1.0, snr=None, wander=0)
    spectrum = np.abs(np.fft.rfft(simulator.record(speed, 300.0, (), acquisition).signals[0]))
    orders = np.arange(ring - 4, ring + 5)
    expected = np.abs(np.exp(-1j * np.outer(orders, simulator.structure.planetary[0].angles)).mean(axis=1)) > 1e-9
    amplitudes = spectrum[carrier_hz * orders]
    return float(np.mean((amplitudes > 10**-2.5 * amplitudes.max()) != expected))


def backlash_amplitude(start, frequency):
    """Of the solver's own kernel on one degree of freedom. A slow sweep from `start` picks the branch."""
    assembly = Assembly(1)
    x = assembly.coordinate("x", 1.0)
    assembly.spring("damper", x, 0.0, 0.1)
    mesh = Mesh("mesh", 0, None, np.outer([1, 0, 0, 0], x), stiffness=1.0, backlash=2.0, order=1.0)
    structure = Structure(assembly, 0.0, (mesh,), np.zeros(1), x[None], 0 * x, x, 0.0, np.zeros(0), {})
    per_period, periods = 128, 200
    rate, samples = per_period * frequency / (2 * math.pi), per_period * periods
    phase = np.cumsum(np.interp(np.arange(samples + 100), (0, 0.6 * samples), (start, frequency))) / rate
    solver, force = Solver(structure, (plain_table(1.0, 0.0, 0.1),), 0.1), {("torque",): 0.05 * np.cos(phase)}
    acceleration = solver.run(Motion.steady(1e-3, 0, samples / rate), 1e-3, rate, 4, samples, force)[0, -per_period:]
    harmonics = np.fft.rfft(acceleration)[1:] / -((np.arange(1, per_period // 2 + 1) * frequency) ** 2)
    return float(np.ptp(np.fft.irfft(np.r_[0, harmonics])) / 2)


def checks():
    """Rows of (check, source, error, limit, note)."""
    cases = list(product((True, False), HEALTH))
    backlash = max(abs(backlash_amplitude(start, w) / amplitude - 1) for start, w, amplitude in BACKLASH)
    sidebands = max(wrong_sidebands(*teeth) for teeth in ((27, 36, 3), (28, 32, 4), (28, 32, 5), (27, 36, 4)))
    return [
        *(
            (f"solver, {'spur' if spur else 'helical'}, {health}", "scipy's `solve_ivp` on the same equations",
             against_solve_ivp(spur, health), 0.01, "RMS of the sensors' signals, 50 ms about the damaged tooth")
            for spur, health in cases
        ),
        ("halving the time step", "itself", max(halved_step(*case) for case in cases), 0.01,
         "worst of those six, over 1 s"),
        ("static deflection", "springs in series", static_deflection(), 0.001, "rigid bearings"),
        ("natural frequency of the mesh", "two inertias on a spring", mesh_frequency(), 0.001, "rigid bearings"),
        ("power balance", "F r_b ω = T ω", power_balance(), 0.001, "mean of the simulated force, no friction"),
        ("power lost to friction", "Ohlendorf's loss factor", friction_loss(), 0.15, "it assumes even load sharing"),
        ("planetary natural frequencies and mode types", "Lin and Parker (1999)", max(map(lin_parker, LIN_PARKER)),
         0.005, "3, 4 and 5 planets; every type and multiplicity"),
        ("planetary sidebands present and suppressed", "the phasing rule (McFadden and Smith, 1985)", sidebands, 0.0,
         "share of 9 orders that are wrong, at −50 dB; 3, 4 and 5 planets, and 4 unequally spaced"),
        ("backlash oscillator", "direct integration of Kahraman and Singh's equation", backlash, 0.02,
         "five amplitudes, two of which coexist"),
    ]  # fmt: skip


if __name__ == "__main__":
    from geartwin.terminal import print_table

    print_table(["check", "source", "error", "limit", "note"], checks())
