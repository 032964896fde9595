"""The equations of motion in physical coordinates, solved by scipy: no modes, no blocks, no averaged tables."""

import numpy as np
from scipy.integrate import solve_ivp

from geartwin.simulation.dynamics.antialias import REACH, impulse_response
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.mesh.table import FORCE_LEVELS, LEVELS

OVERSAMPLING = 128


def _lines(rows, force):
    """Each row's stiffnesses, gaps and the ports' shares, with the first row repeated at the end."""
    forces = FORCE_LEVELS * force
    stiffness = np.diff(forces) / np.diff(rows[:, :LEVELS])
    lines = np.hstack([stiffness, rows[:, : LEVELS - 1] - forces[:-1] / stiffness, rows[:, LEVELS:]])
    return np.vstack([lines, lines[:1]])


def _contact_law(mesh, table):
    """The force vector of one mesh, as a function of input turns and approach."""
    driver, driven = _lines(table.driver, table.force), _lines(table.driven, table.force)
    common = _lines(table.cycle, table.force)[np.arange(len(driven)) % table.cells]
    departure = driven - common
    departure[:, :4] /= common[:, :4]

    def between(rows, cycles):
        row, share = divmod(cycles * table.cells % (len(rows) - 1), 1)
        return rows[int(row)] * (1 - share) + rows[int(row) + 1] * share

    def force_vector(turns, approach):
        own = between(driver, mesh.order * turns + mesh.offsets[0])
        mate = between(departure, mesh.order * turns + mesh.offsets[1])
        front = max((own[:4] * (1 + mate[:4]) * (approach - own[4:8] - mate[4:8])).max(), 0.0)
        back = min(mesh.stiffness * (approach + mesh.backlash), 0.0)
        return -(front + back) * (mesh.ports[0] + (own[8:] + mate[8:]) @ mesh.ports[1:])

    return force_vector


def reference_signals(solver, speed, turns, sample_rate, samples, tolerance=1e-6):
    """The housing's filtered accelerations at the sensors, from static equilibrium at an angle in turns."""
    structure = solver.structure
    none, size = np.zeros(len(structure.meshes)), len(structure.masses)
    stiffness, damping, approaches = structure.stiffness(none), structure.damping(none), structure.approaches
    laws = [_contact_law(mesh, table) for mesh, table in zip(structure.meshes, solver.tables, strict=True)]
    preload = solver.static_forces @ approaches

    def slope(time, state):
        position, velocity = state[:size], state[size:]
        approach = solver.static_approaches + approaches @ position + structure.retardation * (approaches @ velocity)
        force = preload - stiffness @ position - damping @ velocity
        for law, value in zip(laws, approach, strict=True):
            force += law(turns + speed * time / (2 * np.pi), value)
        return np.concatenate([velocity, force / structure.masses])

    times = np.arange((samples + 2 * REACH) * OVERSAMPLING + 1) / (sample_rate * OVERSAMPLING)
    floor = tolerance * np.repeat([1e-6, 1e-2], size) * np.tile(structure.masses**-0.5, 2)
    states = solve_ivp(slope, times[[0, -1]], np.zeros(2 * size), t_eval=times, rtol=tolerance, atol=floor).y
    accelerations = np.diff(structure.sensors @ states[size:]) / times[1]
    taps = impulse_response((np.arange(2 * REACH * OVERSAMPLING) + 0.5) / OVERSAMPLING - REACH) / OVERSAMPLING
    windows = np.lib.stride_tricks.sliding_window_view(accelerations, len(taps), axis=1)
    return windows[:, ::OVERSAMPLING][:, :samples] @ taps


def solver_error(simulator, speed, torque, faults=(), sample_rate=5120.0, samples=128, steps=None):
    """The worst channel's relative RMS error at the solver's own step, over a stretch in which tooth 1 engages."""
    solver, turns = simulator.solver(torque, faults), -speed / (2 * np.pi) * (REACH + samples / 4) / sample_rate
    steps = steps or simulator.step(speed, torque, faults, sample_rate, (speed,)).per_sample
    expected = reference_signals(solver, speed, turns, sample_rate, samples)
    found = solver.run(Motion.steady(speed, turns, 1.0), speed, sample_rate, steps, samples)[: len(expected)]
    return float(np.max(np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)))
