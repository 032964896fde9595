"""A mesh's table for the solver, from its geometry, errors and faults."""

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.eccentricity import eccentric_gap
from geartwin.simulation.mesh.flanks import Flanks, Teeth, of_one_gear
from geartwin.simulation.mesh.loading import SLICES, load
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.mesh.table import COLUMNS, FORCE_LEVELS, LEVELS, MeshTable
from geartwin.simulation.spec.faults import Health


def cells_for(pair: GearPair) -> int:
    """Rows in a mesh cycle. A spur pair's stiffness all but jumps, which takes more."""
    return 64 if pair.overlap_ratio > 0.1 else 128


def mesh_table(
    pair: GearPair, force: float, faults: Health = (), serial: int = 0, planet: int = 1, slices: int = SLICES
) -> MeshTable:
    """The table about a `force` (N) along the line of action. `serial` and `planet` seed the tooth errors."""
    flanks, cells = Flanks(pair, force, faults, serial, planet), cells_for(pair)

    def rows(teeth: Teeth) -> Array:
        forces = force * FORCE_LEVELS[1:, None]
        loaded = load(flanks, teeth, forces, cells, slices)
        table = np.empty((len(loaded.gap), COLUMNS))
        table.T[0], table.T[LEVELS:] = loaded.gap, loaded.moments
        table.T[1:LEVELS] = loaded.squeeze + loaded.shared * forces + loaded.gap
        return table

    cycle = rows((None, None))
    turns = []
    for side, gear in enumerate(pair.gears):
        every = np.arange(gear.teeth)
        turn = rows(of_one_gear(side, every)) if flanks.differ(side) else cycle
        if offset := flanks.offsets[side]:
            turn.T[:LEVELS] += eccentric_gap(pair, side, offset, np.arange(len(turn)) / cells)
        turns.append(turn)
    return MeshTable(force, cycle, *turns)
