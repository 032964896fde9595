"""A gearbox in one state of health at one torque, ready to run."""

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.caching import remembering
from geartwin.simulation.dynamics import kernels
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.dynamics.stepping import Stepper, make_stepper
from geartwin.simulation.dynamics.structure import Modes, Structure
from geartwin.simulation.lanes import WIDTH, aligned
from geartwin.simulation.mesh.table import FORCE_LEVELS, LEVELS, MeshTable

_STIFFNESS_GRID = 1.1  # the mean stiffness is a choice of the method, so near values may share their modes
_SETTLING = 6.0  # time constants of the slowest mode, which leave 0.25 % of the start-up transient
_LONGEST_LEAD = 2.0  # s
_NOTHING = np.zeros((0, 0), np.float32)

Applied = tuple[tuple[Any, ...], ...]
"""Which applied forces there are: keys of `applied_port`."""


def applied_port(structure: Structure, key: tuple[Any, ...]) -> Array:
    """The force vector of ("torque",), ("run-up",) or ("shaft", shaft, across its bearing, axis)."""
    if key[0] == "shaft":
        return structure.shaft_ports[key[1:]]
    return structure.run_up_port if key[0] == "run-up" else structure.load + structure.motor


@lru_cache(maxsize=64)
def _modes(structure: Structure, stiffness: tuple[float, ...]) -> Modes:
    return structure.modes(np.array(stiffness))


@lru_cache(maxsize=128)
def _stepper(
    structure: Structure, stiffness: tuple[float, ...], applied: Applied, sample_rate: float, steps: int
) -> Stepper | None:
    ports = np.reshape([applied_port(structure, key) for key in applied], (-1, len(structure.masses)))
    return make_stepper(structure, _modes(structure, stiffness), np.array(stiffness), ports, sample_rate, steps)


def _step_weights(cells: float) -> Array:
    """Weights for neighbouring rows that spread as far as a box `cells` wide does: flat, with lighter ends."""
    variance = cells**2 / 12
    inner = int((np.sqrt(1 + 12 * variance) - 1) / 2)  # 2 inner + 1 equal weights have variance inner (inner + 1)/3
    weights = np.ones(2 * inner + 3, np.float32)
    weights[[0, -1]] = (2 * inner + 1) * (variance - inner * (inner + 1) / 3) / (2 * ((inner + 1) ** 2 - variance))
    return weights / weights.sum()


class Solver:
    """Runs a structure with these mesh tables, from static equilibrium at `torque`."""

    def __init__(self, structure: Structure, tables: tuple[MeshTable, ...], torque: float) -> None:
        self.structure, self.tables = structure, tables
        self.static_forces = torque * structure.forces_per_torque
        kinds = [(mesh.stage, mesh.pair) for mesh in structure.meshes]
        slopes, approaches = [], []
        for kind in kinds:  # planets share one equilibrium, since they share one sun and one ring
            alike = [index for index, other in enumerate(kinds) if other == kind]
            levels = np.mean([_mean_levels(tables[index]) for index in alike], axis=0)
            forces, force = FORCE_LEVELS * tables[alike[0]].force, self.static_forces[alike].mean()
            slopes.append((forces[3] - forces[2]) / (levels[3] - levels[2]))
            approaches.append(np.interp(force, forces, levels) - force / structure.nominal_stiffness[alike[0]])
        self.static_approaches = np.array(approaches) + self.static_forces / structure.nominal_stiffness
        self._stiffness = tuple(_STIFFNESS_GRID ** np.round(np.log(slopes) / np.log(_STIFFNESS_GRID)))
        self.modes = _modes(structure, self._stiffness)
        self.settling_time = min(_SETTLING / -self.modes.poles.real.max(), _LONGEST_LEAD)
        self._contacts, self._constants = remembering(self._averaged_contacts, 2), remembering(self._mesh_constants, 8)

    def stepper(self, sample_rate: float, steps_per_sample: int, applied: Applied = ()) -> Stepper | None:
        """The kernel's matrices; None if the method does not hold at this step at all."""
        return _stepper(self.structure, self._stiffness, applied, sample_rate, steps_per_sample)

    def run(
        self,
        motion: Motion,
        speed: float,
        sample_rate: float,
        steps_per_sample: int,
        samples: int,
        applied: dict[tuple[Any, ...], Array] | None = None,
        forces: Array = _NOTHING,
    ) -> Array:
        """The structure's outputs, filtered and sampled; sample n stands at (n + `antialias.REACH`)/`sample_rate`.

        `speed` is the typical one, in rad/s. `applied` forces are given at the sample rate from the start of the run.
        `forces`, a float32 array of meshes × steps, receives the mesh forces.
        """
        stepper = self.stepper(sample_rate, steps_per_sample, tuple(applied or ()))
        if stepper is None:
            raise ValueError(f"{steps_per_sample} steps per sample are too few for this gearbox")
        step = 1 / (sample_rate * steps_per_sample)
        rows, cursors = self._contacts(speed / (2 * np.pi) * step)
        signals = np.empty((len(stepper.filters), samples), np.float32)
        kernels.advance(
            stepper.free,
            stepper.drive,
            stepper.decay,
            stepper.outputs,
            stepper.ringing,
            stepper.pushes,
            self._constants(stepper),
            stepper.filters,
            steps_per_sample,
            rows,
            cursors,
            motion.speeds,
            motion.turns,
            step / motion.interval,
            np.array(list(applied.values()), np.float32) if applied else _NOTHING,
            signals,
            forces,
            len(self.tables) if len(self.tables) > 1 else None,
        )
        return signals

    def _mesh_constants(self, stepper: Stepper) -> Array:
        """With u = ũ − h F, where ũ is what the kernel accumulates and h = t₀/(1 − t₀ k̄), a line of stiffness k acts on
        ũ with k/(1 + k h). The second row of each mesh holds h in the stiffness lanes.
        """
        stiffness, own, nominal = np.array(self._stiffness), stepper.own_response, self.structure.nominal_stiffness
        gain, bias = 1 / (1 - own * stiffness), self.static_forces - stiffness * self.static_approaches
        constants = np.zeros((len(stiffness), 2, WIDTH), np.float32)
        constants[:, 0, kernels.OFFSET] = gain * (self.static_approaches + own * bias)
        constants[:, 0, kernels.MEAN_STIFFNESS] = stiffness
        constants[:, 0, kernels.BIAS] = bias
        constants[:, 0, kernels.GAIN] = gain
        constants[:, 0, kernels.BACK_STIFFNESS] = nominal / (1 + nominal * own * gain)
        constants[:, 0, kernels.BACKLASH] = [mesh.backlash for mesh in self.structure.meshes]
        constants[:, 1, : kernels.GAPS] = (own * gain)[:, None]
        return constants

    @cached_property
    def _lines(self) -> list[list[Array]]:
        """For each mesh: of its common cycle, its driver and its driven gear."""
        return [[_contact_lines(part, t.force) for part in (t.cycle, t.driver, t.driven)] for t in self.tables]

    def _averaged_contacts(self, turns_per_step: float) -> tuple[Array, Array]:
        """Every table averaged over one step, so that jumps in stiffness do not alias; and the kernel's cursors."""
        rows = aligned(sum(len(t.driver) + len(t.driven) + 2 for t in self.tables), WIDTH)
        cursors, first = [], 0
        for mesh, (cycle, *gears) in zip(self.structure.meshes, self._lines, strict=True):
            rate, common = mesh.order * len(cycle), np.empty((len(cycle) + 1, WIDTH), np.float32)
            weights = _step_weights(abs(rate) * turns_per_step)
            kernels.contact_rows(cycle, weights, _NOTHING, common)
            for lines, offset, less in zip(gears, mesh.offsets, (_NOTHING, common), strict=True):
                kernels.contact_rows(lines, weights, less, rows[first:])
                cursors.append((first, len(lines), rate, offset * len(cycle)))
                first += len(lines) + 1
        return rows, np.array(cursors).reshape(-1, 2, 4)


def _contact_lines(table: Array, force: float) -> Array:
    lines = aligned(len(table), WIDTH)
    kernels.contact_lines(np.ascontiguousarray(table, float), FORCE_LEVELS * force, lines)
    return lines


def _mean_levels(table: MeshTable) -> Array:
    return table.cycle[:, :LEVELS].sum(axis=0) / table.cells
