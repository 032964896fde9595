"""The linear part of a gearbox, and its modes.

    M q̈ + C q̇ + K q = T load − Σ F (1, sliding, sliding arm, tilt arm) · ports

q is the departure from rigid rotation at the prescribed input angle, T the input torque, and each mesh's force F a
function of its approach u = g·q + τ g·q̇, where g is its first port. So the mesh damps only while it is in contact.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.assembly import Assembly
from geartwin.simulation.dynamics.meshes import Mesh
from geartwin.simulation.dynamics.planetary import PlanetarySet
from geartwin.simulation.errors import InputError

_WIDEST_SPAN = 1e7  # of the natural frequencies: their squares must be told apart in double precision


@dataclass(frozen=True, eq=False)
class Modes:
    """Damped modes, one of each conjugate pair: ẋ = `poles` x + `inputs` f, and q = Re(`shapes` x)."""

    poles: Array
    shapes: Array
    inputs: Array

    def accelerance(self, sensors: Array, ports: Array, frequencies: Array) -> Array:
        """Acceleration along each sensor's row per force along each port's, as (frequencies in Hz, sensors, ports)."""
        s = 2j * np.pi * np.asarray(frequencies)[:, None]
        residues = np.einsum("sm,mp->msp", sensors @ self.shapes, self.inputs @ ports.T).reshape(len(self.poles), -1)
        response = 1 / (s - self.poles) @ residues + 1 / (s - self.poles.conj()) @ residues.conj()
        return (s**2 / 2 * response).reshape(-1, len(sensors), len(ports))


@dataclass(frozen=True, eq=False)
class Structure:
    """Rows are over the coordinates `assembly.names`. `shaft_ports[shaft]` holds x and y rows for a force on the
    shaft, then for one across its bearing. `load` is the force vector of 1 N·m of input torque.
    """

    assembly: Assembly = field(repr=False)
    damping_ratio: float
    meshes: tuple[Mesh, ...] = field(repr=False)
    mesh_damping: Array = field(repr=False)
    sensors: Array = field(repr=False)
    motor: Array = field(repr=False)
    load: Array = field(repr=False)
    drive_stiffness: float
    shaft_ports: Array = field(repr=False)
    planetary: dict[int, PlanetarySet] = field(repr=False)

    @cached_property
    def _matrices(self) -> tuple[Array, Array, Array]:
        return self.assembly.matrices()

    @property
    def masses(self) -> Array:
        """The diagonal of M."""
        return self._matrices[0]

    @cached_property
    def approaches(self) -> Array:
        """Each mesh's g."""
        return np.array([mesh.ports[0] for mesh in self.meshes])

    @cached_property
    def nominal_stiffness(self) -> Array:
        """Each mesh's, in N/m."""
        return np.array([mesh.stiffness for mesh in self.meshes])

    @cached_property
    def mesh_frequencies(self) -> Array:
        """Of each mesh's two gears on that mesh alone, in rad/s."""
        return np.sqrt(self.nominal_stiffness * (self.approaches**2 @ (1 / self.masses)))

    @cached_property
    def retardation(self) -> Array:
        """Each mesh's τ = 2 ζ / ω, in s."""
        return 2 * self.mesh_damping / self.mesh_frequencies

    def stiffness(self, mesh_stiffness: Array | None = None) -> Array:
        """K, with a spring in each mesh: by default, of its nominal stiffness."""
        springs = self.nominal_stiffness if mesh_stiffness is None else mesh_stiffness
        return self._matrices[1] + (self.approaches.T * springs) @ self.approaches

    def natural_modes(self, mesh_stiffness: Array | None = None) -> tuple[Array, Array]:
        """Undamped frequencies in Hz, rising, and the mass-normalised shapes as columns."""
        scale = self.masses**-0.5
        squares, shapes = np.linalg.eigh(scale[:, None] * self.stiffness(mesh_stiffness) * scale)
        return np.sqrt(np.maximum(squares, 0)) / (2 * np.pi), scale[:, None] * shapes

    @cached_property
    def _structural_damping(self) -> Array:
        frequencies, shapes = self.natural_modes()
        ratios = [self.assembly.damping_ratios.get(index, self.damping_ratio) for index in range(len(shapes))]
        momenta = self.masses[:, None] * shapes
        modal = 4 * np.pi * frequencies * (ratios @ (momenta * shapes))  # each part by its share of the energy
        return (momenta * modal) @ momenta.T + self._matrices[2]

    def damping(self, mesh_stiffness: Array) -> Array:
        """C: modal damping, the couplings' dampers, and a damper τ k beside each mesh spring."""
        return self._structural_damping + (self.approaches.T * (self.retardation * mesh_stiffness)) @ self.approaches

    @cached_property
    def forces_per_torque(self) -> Array:
        """Each mesh's static force for 1 N·m at the input."""
        return self.nominal_stiffness * (self.approaches @ np.linalg.solve(self.stiffness(), self.load))

    @cached_property
    def run_up_port(self) -> Array:
        """The force vector of 1 rad/s² at the input: every part's inertia, and the drive's torque that overcomes it."""
        rotation = np.linalg.solve(self.stiffness(), self.drive_stiffness * self.motor)
        return (self.masses @ rotation**2) * self.motor - self.masses * rotation

    def modes(self, mesh_stiffness: Array) -> Modes:
        """The damped modes with these springs in the meshes."""
        frequencies, shapes = self.natural_modes(mesh_stiffness)
        if frequencies[0] * _WIDEST_SPAN <= frequencies[-1]:
            part = self.assembly.names[np.argmax(self.masses * shapes[:, -1] ** 2)]
            raise InputError(
                f"the natural frequencies run from {frequencies[0]:.2g} Hz to {frequencies[-1]:.2g} Hz ({part}), too "
                "far apart to compute with. Check the units of the masses, inertias and stiffnesses."
            )
        rates, size = np.diag(2 * np.pi * frequencies), len(shapes)
        # In the undamped modes, with states (ω η, η̇), the system is nearly normal and its eigenvectors well apart.
        system = np.block([[0 * rates, rates], [-rates, -shapes.T @ self.damping(mesh_stiffness) @ shapes]])
        poles, vectors = np.linalg.eig(system)
        inputs = np.linalg.inv(vectors)[:, size:] @ shapes.T
        kept = poles.imag >= 0
        weights = np.where(poles.imag > 0, 2.0, 1.0)
        displacements = (shapes / (2 * np.pi * frequencies)) @ vectors[:size] * weights
        return Modes(poles[kept].astype(complex), displacements[:, kept], inputs[kept])
