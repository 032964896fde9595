"""Recordings of one gearbox, at any speed, torque and state of health."""

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array, Seed
from geartwin.simulation.caching import remembering
from geartwin.simulation.dynamics.antialias import REACH
from geartwin.simulation.dynamics.applied import acceleration, shaft_forces
from geartwin.simulation.dynamics.carrier import TAIL, at_the_sensors
from geartwin.simulation.dynamics.motion import Motion, prescribe, profile_mean, profile_values, varies
from geartwin.simulation.dynamics.sizes import pitch_radius, with_defaults
from geartwin.simulation.dynamics.solver import Solver
from geartwin.simulation.dynamics.step_choice import Step, choose_step
from geartwin.simulation.dynamics.tables import engagements, mesh_tables
from geartwin.simulation.dynamics.train import assemble
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.mesh.checks import check_faults
from geartwin.simulation.paths import SensorPaths
from geartwin.simulation.recording import Recording
from geartwin.simulation.sensing import measure, tacho_pulses
from geartwin.simulation.spec.faults import Health, ShaftFault
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.limits import DEFLECTION
from geartwin.simulation.spec.operation import check_ripple, is_load_name
from geartwin.simulation.spec.quantities import SPEED, TORQUE
from geartwin.simulation.spec.sensors import Acquisition

_DRAG = 200.0  # N per m of the first gear's face: seals and oil load the teeth about this much with no load at all
_ORDINARY_ANGLE = 0.382  # turns; a stretch with no damaged tooth in particular
_QUASI_STATIC = 1e4  # periods of the teeth's ringing in one mesh cycle; a slower run has the same forces
_LONGEST_PERIOD = 1e4  # turns over which the starting angle is drawn


class Simulator:
    """Simulates one gearbox. It remembers recent tables and steps, so keep it for related recordings; threads may
    share it.
    """

    def __init__(self, gearbox: Gearbox) -> None:
        self.gearbox, self.structure = gearbox, assemble(gearbox)
        first = with_defaults(gearbox).stages[0]
        self.drag_torque = _DRAG * first.face_width * pitch_radius(first, first.gears[0])
        self._channels = tuple(sensor.name for sensor in gearbox.accelerometers)
        self._period = min(float(kinematics(gearbox).period()), _LONGEST_PERIOD)
        self._solvers, self._steps = remembering(self._solver, 4), remembering(self._step, 256)
        self._paths = SensorPaths(gearbox, self._solvers)

    def __repr__(self) -> str:
        return f"Simulator({self.gearbox.name})"

    def record(
        self,
        speed: Any,
        torque: Any,
        faults: Health = (),
        acquisition: Acquisition | None = None,
        seed: Seed = 0,
        steps_per_sample: int | None = None,
        **known: Any,
    ) -> Recording:
        """One recording, from a random angle.

        `speed` and `torque` are numbers in SI, text such as "600 rpm", or profiles from `spec.operation`; the torque
        may be a named load. `known` goes to the `Recording`: name, age, unit_id. The solver picks `steps_per_sample`.
        """
        acquisition, faults, rng = acquisition or Acquisition(), tuple(faults), np.random.default_rng(seed)
        rate, duration = float(acquisition.sample_rate), acquisition.duration
        if is_load_name(torque):
            known["load"], torque = torque, self.gearbox.torque_of(torque)
        speed = speed if varies(speed) else float(SPEED.parse(speed, "speed"))
        torque = torque if varies(torque) else float(TORQUE.parse(torque, "torque"))
        mean_speed, mean_torque = profile_mean(speed, duration), profile_mean(torque, duration)
        self._check_torque(mean_torque)
        for profile in (speed, torque):
            check_ripple(profile, rate)
        solver = self.solver(mean_torque, faults)
        lead = math.ceil(solver.settling_time * rate)
        samples, start = lead + acquisition.samples + TAIL * bool(self.structure.planetary), (lead + REACH) / rate
        length = (samples + 3 * REACH) / rate
        motion = prescribe(speed, acquisition.wander, rng.random() * self._period, start, duration, length, rng)

        applied: dict[tuple[Any, ...], Array] = {}
        speeds: tuple[float, ...] = (mean_speed,)
        if varies(speed) or varies(torque) or any(isinstance(fault, ShaftFault) for fault in faults):
            times = np.arange(samples + 3 * REACH) / rate
            applied = shaft_forces(self.gearbox, faults, motion, times, rng)
            if varies(torque):
                applied["torque",] = profile_values(torque, times - start, duration) - mean_torque
            if varies(speed):
                applied["run-up",] = acceleration(motion, times)
                speeds = tuple(np.quantile(profile_values(speed, times - start, duration), (0, 0.5, 1)))
        steps = steps_per_sample or self.step(mean_speed, mean_torque, faults, rate, speeds).per_sample
        outputs = solver.run(motion, mean_speed, rate, steps, samples, applied)
        accelerations = at_the_sensors(self.gearbox, solver, outputs, motion, rate)
        if not math.isfinite(accelerations.sum()):
            raise InputError(
                f"{self.gearbox.name} is unstable at this speed and torque. Check its damping and friction."
            )

        accelerations = self._paths(accelerations, motion, rate, mean_speed, mean_torque, rng)
        turns = motion.turns_at((start, start + duration))
        mean_speed = float(2 * math.pi * (turns[1] - turns[0]) / duration)
        return Recording(
            measure(self.gearbox, acquisition, accelerations, lead, rng),
            rate,
            channels=self._channels,
            tacho=tacho_pulses(self.gearbox, motion, start, turns),
            speed=mean_speed,
            torque=mean_torque,
            **known,
        )

    def mesh_forces(
        self, speed: float, torque: float, faults: Health = (), stage: int = 0, cycles: float = 16.0
    ) -> list[tuple[Array, Array]]:
        """For each mesh of a stage, in the structure's order: positions in its driver's table (mesh cycles), and the
        force there in N. It covers `cycles` mesh cycles of steady running, with the first damaged tooth a quarter in.
        """
        self._check_torque(torque)
        solver = self.solver(torque, tuple(faults))
        meshes = [(index, mesh) for index, mesh in enumerate(self.structure.meshes) if mesh.stage == stage]
        speed = max(speed, self.structure.mesh_frequencies.max() / (_QUASI_STATIC * abs(meshes[0][1].order)))
        turns_per_second = speed / (2 * math.pi)
        seconds = cycles / abs(meshes[0][1].order * turns_per_second)
        # The forces hold the mesh's own ringing, so the step follows that and no recorded band.
        rate = float(2 ** math.ceil(math.log2(self.structure.mesh_frequencies.max() / 2)))
        steps, length = 8, solver.settling_time + seconds
        event = next(iter(engagements(self.gearbox, self.structure, tuple(faults))), 0.0)
        motion = Motion.steady(speed, event - turns_per_second * (length - 0.75 * seconds), length + 3 * REACH / rate)
        forces = np.zeros((len(self.structure.meshes), math.ceil(length * rate * steps)), np.float32)
        solver.run(motion, speed, rate, steps, math.ceil(length * rate), forces=forces)
        kept = np.arange(math.ceil(solver.settling_time * rate * steps), forces.shape[1])
        turns = motion.turns_at((kept + 0.5) / (rate * steps))
        return [(mesh.order * turns + mesh.offsets[0], forces[index, kept].astype(float)) for index, mesh in meshes]

    def _check_torque(self, torque: float) -> None:
        stage, largest = self._weakest
        if torque > largest:
            raise InputError(
                f'the torque is {TORQUE.show(torque)}, but above {TORQUE.show(largest)} the teeth of stage "{stage}" '
                f"would deflect by over {DEFLECTION:g} modules. Give the input shaft's torque, and check the sizes."
            )

    @cached_property
    def _weakest(self) -> tuple[str, float]:
        """The stage whose teeth reach the limit of deflection first, and the input torque at which they do."""
        structure, stages = self.structure, with_defaults(self.gearbox).stages
        sizes = [stages[mesh.stage].module / stages[mesh.stage].stiffness_factor for mesh in structure.meshes]
        torques = DEFLECTION * structure.nominal_stiffness * sizes / structure.forces_per_torque
        return stages[structure.meshes[torques.argmin()].stage].name, float(torques.min())

    def solver(self, torque: float, faults: Health = ()) -> Solver:
        """That of a torque in N·m and a state of health."""
        return self._solvers(torque, faults)

    def step(self, speed: float, torque: float, faults: Health, sample_rate: float, speeds: tuple[float, ...]) -> Step:
        """The one that `record` takes at a mean speed in rad/s, verified at each of `speeds`."""
        return self._steps(speed, torque, faults, sample_rate, speeds)

    def _solver(self, torque: float, faults: Health) -> Solver:
        check_faults(self.gearbox, faults)
        torque = max(torque, self.drag_torque)
        return Solver(self.structure, mesh_tables(self.gearbox, self.structure, torque, faults), torque)

    def _step(self, speed: float, torque: float, faults: Health, sample_rate: float, speeds: tuple[float, ...]) -> Step:
        solver, events = self.solver(torque, faults), engagements(self.gearbox, self.structure, faults)

        def sense(outputs: Array, motion: Motion) -> Array:
            return at_the_sensors(self.gearbox, solver, outputs, motion, sample_rate)

        return choose_step(solver, sense, sample_rate, speed, [_ORDINARY_ANGLE, *events], speeds)


simulator_of = lru_cache(maxsize=16)(Simulator)
"""A shared `Simulator` of a gearbox."""
