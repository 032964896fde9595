"""A short steady run at a coarse step, with no wander or noise and from one angle: enough for a spectrum's levels."""

import math

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.antialias import REACH
from geartwin.simulation.dynamics.carrier import TAIL, at_the_sensors
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.dynamics.solver import Solver
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

_TURNS, _MOST_CYCLES = 3, 1500  # of the slowest gear, which a Hann window then resolves; and of the fastest mesh
_STEP_ANGLE, _STEPS_PER_CYCLE = 1.2, 24  # rad of a mesh's own ringing in one step at most; steps in its cycle at least
_LEAD = 0.05  # s at most; a window hides what is left of the start-up transient


def short_turns(gearbox: Gearbox) -> float:
    """How many turns of the input shaft such a run has, at least."""
    motion = kinematics(gearbox)
    slowest = min(gear.order for gear in motion.gears.values())
    return float(min(_TURNS / slowest, _MOST_CYCLES / max(stage.mesh_order for stage in motion.stages)))


def short_run(gearbox: Gearbox, solver: Solver, speed: float, sample_rate: float, turns: float) -> Array:
    """The accelerations at the sensors' places, over at least so many turns."""
    from scipy import fft

    structure, turning = solver.structure, speed / (2 * math.pi)
    cycles = turning * max(abs(mesh.order) for mesh in structure.meshes)
    steps = max(
        math.ceil(max(structure.mesh_frequencies.max() / _STEP_ANGLE, _STEPS_PER_CYCLE * cycles) / sample_rate), 2
    )
    while not solver.stepper(sample_rate, steps):
        steps += 1
    lead = math.ceil(min(solver.settling_time, _LEAD) * sample_rate)
    samples = lead + fft.next_fast_len(max(math.ceil(turns / turning * sample_rate), 32), real=True)
    samples += TAIL * bool(structure.planetary)
    motion = Motion.steady(speed, -turning * lead / sample_rate, (samples + 3 * REACH) / sample_rate)
    outputs = solver.run(motion, speed, sample_rate, steps, samples)
    return at_the_sensors(gearbox, solver, outputs, motion, sample_rate)[:, lead:]
