"""Simulation on one core, beside a compiled RK4 solver and beside ROSS, all timed in this run.

python benchmarks/simulation_speed.py YARDSTICK [ROSS_PYTHON]

YARDSTICK is rk4_yardstick.py: dense RK4 in numba on 20 degrees of freedom, at the longest stable step.
ROSS_PYTHON is the interpreter of a venv with ross-rotordynamics 3.
"""

import json
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
from checks_dynamics import SPEED, TORQUE, planetary, rig
from timing import best_seconds, print_ratios

import geartwin as gt
from geartwin.readers.yaml_text import dump_yaml
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.mesh.pair import gear_pairs, pair_force
from geartwin.simulation.mesh.stiffness import mesh_stiffness
from geartwin.terminal import print_table

GRID = {
    "operation": {"speed": ["400 rpm", "600 rpm", "800 rpm"], "torque": ["20 N*m", "40 N*m"]},
    "faults": [
        "healthy",
        {"kind": "crack", "gear": "wheel", "depth": ["0.5 mm", "1 mm", "1.5 mm"]},
        {"kind": "missing_tooth", "gear": "wheel"},
        {"kind": "pitting", "gear": "pinion", "area": "10 %"},
        {"kind": "wear", "gear": "wheel", "depth": "8 um"},
    ],
    "recording": {"repeats": 20},
}
OWN = {"operation": {"speed": {"uniform": ["400 rpm", "800 rpm"]}, "torque": "40 N*m"}, "sample": {"count": 300}}
OWN_TEETH = OWN | {
    "operation": OWN["operation"] | {"torque": {"uniform": ["20 N*m", "40 N*m"]}},
    "faults": [{"kind": "crack", "gear": "wheel", "depth": {"uniform": ["0.1 mm", "1.5 mm"]}}],
}
LIFE = {
    "operation": {"speed": "600 rpm", "torque": "40 N*m"},
    "life": {"units": 2, "damage": [{"kind": "wear", "gear": "wheel", "limit": "13 um", "coefficient": "2e-17 m^2/N"}]},
}
_fresh = count(1)


def one_recording(gearbox):
    """Seconds for each simulated second, with wander, filter and noise."""
    simulator = gt.Simulator(gearbox)
    return best_seconds(lambda: simulator.record(SPEED, TORQUE), tries=30) / 5


def to_file(gearbox, scenario, folder):
    """The same from YAML to a data set on disk. Each try has other teeth, so that it finds no table ready."""

    def work():
        gt.Twin(gearbox.model_copy(update={"serial": next(_fresh)})).save(folder / "rig.twin")
        (folder / "scenario.yaml").write_text(dump_yaml({"gearbox": "rig.twin", "seed": next(_fresh), **scenario}))
        simulated.append(gt.simulate(folder / "scenario.yaml", folder / "data.h5", workers=1).simulated_seconds)

    simulated = []
    return best_seconds(work, tries=3) / min(simulated)


def fresh_stiffness():
    """Of a pair that no cache has seen."""
    gearbox = rig(True, **{"stages[0].module": 2e-3 + 1e-9 * next(_fresh)})
    mesh_stiffness(gear_pairs(gearbox, 0)[0], pair_force(gearbox, 0, TORQUE), points=1000)


def cost_per_step():
    """It should grow no faster than modes × meshes."""

    def pair(number, driver, driven, module):
        gears = {"driver": {"name": f"a{number}", "teeth": driver}, "driven": {"name": f"b{number}", "teeth": driven}}
        return {"module": module, "face_width": 10 * module, "helix_angle": 0.25, **gears}

    square = np.ones((2048, 2048), np.float32)
    peak = len(square) ** 3 / best_seconds(lambda: square @ square)
    stages, rows = [pair(1, 29, 44, 2e-3), pair(2, 23, 61, 2.5e-3), planetary(28, 32, 5)], []
    for number in range(1, 4):
        simulator = gt.Simulator(gt.Gearbox(stages=stages[:number]))
        solver, motion = simulator.solver(TORQUE, ()), Motion.steady(SPEED, 0.0, 2.0)
        step = best_seconds(lambda: solver.run(motion, SPEED, 5120.0, 16, 5120)) / (16 * 5120)  # noqa: B023
        modes, meshes = len(simulator.structure.masses), len(solver.tables)
        matrices = solver.stepper(5120.0, 16)  # each of their entries is one multiply-add, padding included
        in_a_block = matrices.free.size + 4 * matrices.drive.size + matrices.outputs.size + matrices.filters.size
        work = in_a_block / 16 + matrices.ringing.size
        speed = 1 / one_recording(simulator.gearbox)
        rows.append((number, modes, meshes, 1e9 * step, 1e9 * step / (modes * meshes), work / step / peak, speed))
    print_table(["stages", "modes", "meshes", "ns a step", "per mode and mesh", "share of peak", "× real time"], rows)
    print(f"The peak is that of a float32 matrix product in BLAS: {2e-9 * peak:.0f} GFLOP/s.")


def main(yardstick_file, ross_python=None):
    def printed(*command):
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])

    yardstick, rows = 1 / printed(sys.executable, yardstick_file), []
    with tempfile.TemporaryDirectory() as name:
        for kind, gearbox in (("helical", rig()), ("spur", rig(True))):
            rows.append((f"{kind}: one 5 s recording", one_recording(gearbox), "RK4", yardstick, 5))
            for work, scenario, target in (
                ("a grid of 840, YAML to file", GRID, 20),
                ("each its own speed and bearings", OWN, 10),
                ("and its own torque and crack", OWN_TEETH, 10),
                ("two lives, with their damage growth", LIFE, None),
            ):
                rows.append((f"{kind}: {work}", to_file(gearbox, scenario, Path(name)), "RK4", yardstick, target))
    if ross_python:
        ross = printed(ross_python, Path(__file__).with_name("ross_peer.py"))
        rows.append(
            ("mesh stiffness, 1,000 points", best_seconds(fresh_stiffness, 20), "ROSS", ross["stiffness"], 1000)
        )
        rows.append(("spur pair with backlash", one_recording(rig(True)), "ROSS", ross["per_simulated_second"], 5000))
    print("Times are for one simulated second, except that of the mesh stiffness.")
    print_ratios(rows)
    cost_per_step()


if __name__ == "__main__":
    main(*sys.argv[1:])
