"""The tables of all a gearbox's meshes, and the angles at which their damaged teeth engage."""

from functools import lru_cache
from typing import Any

import numpy as np

from geartwin.simulation.dynamics.meshes import Mesh
from geartwin.simulation.dynamics.structure import Structure
from geartwin.simulation.mesh.table import COLUMNS, FORCE_LEVELS, LEVELS, MeshTable
from geartwin.simulation.mesh.tabulate import mesh_table
from geartwin.simulation.spec.faults import Health, ShaftFault, ToothFault
from geartwin.simulation.spec.gearbox import Gearbox

_LEAST_REFERENCE_LOAD = 1e3  # N per m of face; unloaded teeth still strike each other about this hard
_BEVEL_CELLS = 64

_cached_table = lru_cache(maxsize=64)(mesh_table)  # a fault leaves the other meshes' tables as they were


def _faults_of(mesh: Mesh, gearbox: Gearbox, faults: Health) -> Health:
    """Those that can change this mesh."""
    stage: Any = gearbox.stages[mesh.stage]
    names = {mesh.pair.driver.name, mesh.pair.driven.name} if mesh.pair else set()
    planet = stage.planet.name if stage.kind == "planetary" else None
    return tuple(
        fault
        for fault in faults
        if fault.gear in names
        and not isinstance(fault, ShaftFault)
        and (fault.gear != planet or fault.planet == mesh.planet or fault.on_every_tooth)
    )


def mesh_tables(gearbox: Gearbox, structure: Structure, torque: float, faults: Health) -> tuple[MeshTable, ...]:
    """One for each of the structure's meshes, at an input torque."""
    tables = []
    for mesh in structure.meshes:
        alike = [(other.stage, other.pair) == (mesh.stage, mesh.pair) for other in structure.meshes]
        force = float(f"{torque * structure.forces_per_torque[alike].mean():.9g}")  # the same for any housing
        if mesh.pair is None:
            stage: Any = gearbox.stages[mesh.stage]
            tables.append(plain_table(mesh.stiffness, stage.transmission_error, force))
        else:
            force = max(force, _LEAST_REFERENCE_LOAD * mesh.pair.face_width)
            tables.append(
                _cached_table(mesh.pair, force, _faults_of(mesh, gearbox, faults), gearbox.serial, mesh.planet)
            )
    return tuple(tables)


def plain_table(stiffness: float, error: float, force: float) -> MeshTable:
    """Of a mesh with a constant stiffness and a sine of transmission error, as a bevel pair is given."""
    cycle = np.zeros((_BEVEL_CELLS, COLUMNS))
    gap = error * np.sin(2 * np.pi * np.arange(_BEVEL_CELLS) / _BEVEL_CELLS)
    cycle[:, :LEVELS] = gap[:, None] + FORCE_LEVELS * force / stiffness
    return MeshTable(force, cycle, cycle, cycle)


def engagements(gearbox: Gearbox, structure: Structure, faults: Health) -> list[float]:
    """For each fault of single teeth, an input angle in turns at which its first tooth enters a mesh."""
    angles: dict[Any, float] = {}
    for mesh in structure.meshes:
        for fault in _faults_of(mesh, gearbox, faults):
            if mesh.pair and isinstance(fault, ToothFault):
                offset = mesh.offsets[fault.gear == mesh.pair.driven.name]
                angles.setdefault((fault, mesh.pair), (fault.tooth[0] - 1 - offset) / mesh.order)
    return list(angles.values())
