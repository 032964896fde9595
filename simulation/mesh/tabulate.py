"""A mesh's table for the solver, from its geometry, errors and faults."""

import cmath
import math

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.accuracy import run_out
from geartwin.simulation.mesh.flanks import Flanks, Teeth
from geartwin.simulation.mesh.loading import SLICES, load
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.mesh.table import COLUMNS, FORCE_LEVELS, LEVELS, MeshTable
from geartwin.simulation.spec.faults import Eccentricity, Health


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
        turn = rows((None, every) if side else (every, None)) if flanks.differ(side) else cycle
        if eccentricity(flanks, side):
            turn = np.tile(cycle, (gear.teeth, 1)) if turn is cycle else turn
            turn.T[:LEVELS] += eccentric_gap(flanks, side, np.arange(len(turn)) / cells)
        turns.append(turn)
    return MeshTable(force, cycle, *turns)


def eccentricity(flanks: Flanks, side: int) -> complex:
    """Of a gear's teeth about its axis (m); a fault's is towards the first tooth."""
    own = run_out(flanks.pair, side, flanks.serial or 0, flanks.planet) if flanks.has_errors else 0j
    return own + sum(fault.offset for at, fault in flanks.faults if at == side and isinstance(fault, Eccentricity))


def eccentric_gap(flanks: Flanks, side: int, positions: Array) -> Array:
    """The gap (m) that a gear's eccentricity opens: its part along the line of action."""
    pair, (size, after) = flanks.pair, cmath.polar(eccentricity(flanks, side))
    lean = pair.working_pressure_angle * (-pair.signs[1] if side else 1)
    turned = (positions - pair.pitch_position) * (2 * math.pi / pair.gears[side].teeth) + (lean - after)
    return (size if side else -size) * np.sin(turned.astype(np.float32))
