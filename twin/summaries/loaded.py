"""A gearbox under a steady torque: the stiffness of its meshes, and its modes with that stiffness in them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.structure import Structure
from geartwin.simulation.dynamics.train import assemble
from geartwin.simulation.mesh.pair import GearPair, gear_pairs, pair_force
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.stages import AnyStage, BevelStage

if TYPE_CHECKING:
    from geartwin.simulation.mesh.stiffness import MeshStiffness

_USUAL_LOAD = 1e5  # N per m of face; from here on, ISO 6336-1 takes the stiffness as constant
_POINTS = 200


class LoadedMesh(NamedTuple):
    """`force` is along the line of action, in N."""

    pair: GearPair
    force: float
    stiffness: "MeshStiffness"


class NaturalModes(NamedTuple):
    """`shapes` has a row for each of `coordinates`. For each mode, `kinetic` holds each part's share of its kinetic
    energy, and `in_meshes` the meshes' share of its strain energy: how strongly the teeth can excite it.
    """

    frequencies: Array
    coordinates: list[str]
    shapes: Array
    kinetic: dict[str, Array]
    in_meshes: Array

    def leading_part(self, mode: int) -> str:
        return max(self.kinetic, key=lambda part: self.kinetic[part][mode])


def is_sized(stage: AnyStage) -> bool:
    """Whether it has more than its tooth counts: all that its stiffness needs."""
    return bool(stage.mesh_stiffness if isinstance(stage, BevelStage) else stage.module and stage.face_width)


def usual_torque(gearbox: Gearbox) -> float | None:
    """That which puts about 100 N on each mm of the most loaded face; None if no face is known."""
    toothed = [(i, gear_pairs(gearbox, i)) for i, stage in enumerate(gearbox.stages) if is_sized(stage)]
    torques = [_USUAL_LOAD * pairs[0].face_width / pair_force(gearbox, i, 1.0) for i, pairs in toothed if pairs]
    return float(f"{min(torques):.2g}") if torques else None


@dataclass(frozen=True, eq=False)
class LoadedTrain:
    """`torque` is at the input; it is None only if no stage has a stiffness that depends on it."""

    gearbox: Gearbox
    torque: float | None

    @cached_property
    def meshes(self) -> list[list[LoadedMesh]]:
        """For each stage: one, or a planet's two, or none for a bevel pair or for tooth counts alone."""
        stages = enumerate(self.gearbox.stages)
        pairs = [gear_pairs(self.gearbox, index) if is_sized(stage) else () for index, stage in stages]
        return [[self._loaded(pair, index) for pair in own] for index, own in enumerate(pairs)]

    @cached_property
    def structure(self) -> Structure | None:
        """None unless every stage is sized."""
        return assemble(self.gearbox) if all(map(is_sized, self.gearbox.stages)) else None

    @cached_property
    def modes(self) -> NaturalModes | None:
        """Undamped, with each mesh's mean stiffness."""
        if (structure := self.structure) is None:
            return None
        means: dict[Any, float] = {mesh.pair: mesh.stiffness.mean for stage in self.meshes for mesh in stage}
        springs = np.array([means.get(mesh.pair, mesh.stiffness) for mesh in structure.meshes])
        frequencies, shapes = structure.natural_modes(springs)
        planets = {f"{stage.planet.name}_{n + 1}": f"{stage.planet.name} (all)" for stage in self.gearbox.stages
                   if stage.kind == "planetary" for n in range(stage.planets)}  # fmt: skip
        kinetic: dict[str, Any] = {}
        for name, energy in zip(structure.assembly.names, structure.masses[:, None] * shapes**2, strict=True):
            part = planets.get(body := name.rpartition(".")[0], body)
            kinetic[part] = kinetic.get(part, 0.0) + energy
        in_meshes = springs @ (structure.approaches @ shapes) ** 2 / np.maximum(2 * np.pi * frequencies, 1e-9) ** 2
        return NaturalModes(frequencies, structure.assembly.names, shapes, kinetic, in_meshes)

    def _loaded(self, pair: GearPair, stage: int) -> LoadedMesh:
        from geartwin.simulation.mesh.stiffness import mesh_stiffness

        assert self.torque is not None
        force = pair_force(self.gearbox, stage, self.torque)
        return LoadedMesh(pair, force, mesh_stiffness(pair, force, points=_POINTS))
