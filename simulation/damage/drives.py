"""What drives each kind of damage: the loads on a flank or a root, under the dynamic mesh force."""

import math
from dataclasses import dataclass

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh import surface
from geartwin.simulation.mesh.compliance import curvature_radius, plane_modulus
from geartwin.simulation.mesh.cracks import intensity, root_stress
from geartwin.simulation.mesh.flanks import Flanks, of_one_gear
from geartwin.simulation.mesh.loading import line_loads, load, window_of
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.spec.faults import Crack, Health, RimCrack

HEIGHTS = np.linspace(0.0, 1.0, 33)
"""Where on the active flank wear is followed."""

_CELLS = 64
_PEAK_CELLS = 256  # a spur root's load peaks sharply, at the highest point of single contact
_PLACES = (np.arange(16)[:, None] + 0.5) / 16  # across a face
_PIT_BAND = 0.15  # of the flank, either side of where pits start
_SPREAD = 2.25  # modules along the face over which a root evens out its load: a tooth's height


@dataclass(frozen=True, eq=False)
class MeshForce:
    """A mesh's force (N) over some mesh cycles, kept as its integral over position."""

    positions: Array
    integral: Array
    mean: float
    per_cycle: Array
    """The mean of its whole cycles."""

    @classmethod
    def of(cls, positions: Array, forces: Array) -> "MeshForce":
        order = slice(None, None, 1 if positions[-1] > positions[0] else -1)
        positions, forces = positions[order], np.maximum(forces[order], 0.0)
        integral = (forces.cumsum() - forces / 2) * (positions[1] - positions[0])
        first, last = math.ceil(positions[0] + 0.01), math.floor(positions[-1] - 0.01)
        cycles = _means(positions, integral, first, last - first, _CELLS).reshape(-1, _CELLS)
        return cls(positions, integral, max(float(cycles.mean()), 1e-3), cycles.mean(0))


def _means(positions: Array, integral: Array, first: int, cycles: int, cells: int) -> Array:
    edges = first + (np.arange(cycles * cells + 1) - 0.5) / cells
    return np.diff(np.interp(edges, positions, integral)) * cells


def _flank_loads(pair: GearPair, side: int, faults: Health, force: MeshForce) -> Array:
    """The line load (N/m) on the common tooth as the contact passes each of `HEIGHTS`; a row for each place."""
    flanks = Flanks(pair, force.mean, faults)
    loaded = load(flanks, (None, None), np.maximum(force.per_cycle, 1e-3 * force.mean)[None], _CELLS)
    along, face = pair.contact_ratio * (1 - HEIGHTS if side else HEIGHTS), _PLACES - 0.5
    approach = loaded.gap + loaded.squeeze[0]
    approach = np.interp(
        (along - pair.lead * face) % 1 * _CELLS, np.arange(_CELLS + 1), np.append(approach, approach[0])
    )
    return line_loads(flanks, flanks.strips((None, None), 0)[0], along, face, approach)


def wear_drive(pair: GearPair, side: int, faults: Health, force: MeshForce) -> Array:
    """Line load times specific sliding (N/m) at `HEIGHTS`. The contact's width cancels from pressure times distance."""
    sliding = surface.specific_sliding(pair, side, surface.rolls_at(pair, side, HEIGHTS))
    return _flank_loads(pair, side, faults, force).mean(0) * sliding


def contact_pressure(pair: GearPair, side: int, faults: Health, force: MeshForce, area: float) -> float:
    """The highest Hertzian pressure (Pa) on the lands of the band where pits form, √(w E′/(2π ρ))."""
    rolls = pair.path[0] + (pair.path[1] - pair.path[0]) * (1 - HEIGHTS if side else HEIGHTS)
    loads = _flank_loads(pair, side, faults, force).max(0) / (1 - surface.pitted(pair, side, area, HEIGHTS))
    band = np.abs(HEIGHTS - surface.pit_centre(pair, side)) <= _PIT_BAND
    return math.sqrt((loads / curvature_radius(pair, rolls))[band].max() * plane_modulus(pair) / (2 * math.pi))


def root_drive(flanks: Flanks, side: int, crack: Crack | RimCrack, force: MeshForce, started: bool) -> float:
    """The peak, as the cracked tooth passes, of K (Pa √m) or, before the crack has started, of the root stress."""
    cells = _CELLS if flanks.pair.lead else _PEAK_CELLS
    pair, tooth, window = flanks.pair, crack.tooth[0] - 1, window_of(flanks, cells)
    around = window.cycles
    run = np.arange(tooth - around, tooth + around + 1) % pair.gears[side].teeth
    teeth = of_one_gear(side, run)
    forces = _means(force.positions, force.integral, tooth - around, len(run), cells)
    loaded = load(flanks, teeth, np.maximum(forces, 1e-3 * force.mean)[None], cells)
    rows = around * cells + window.first + np.arange(around * cells)
    strips = flanks.strips(teeth, around)
    if not strips:
        return 0.0
    strip = strips[0]  # where the crack is deepest
    face = strip.face[0] + (strip.face[1] - strip.face[0]) * (
        _PLACES if pair.lead or any(flanks.across) else np.full((1, 1), 0.5)
    )
    along, rolls = window.positions + pair.lead * face, strip.course.rolls[side]
    per_load = (
        intensity(pair, side, crack, np.array([crack.depth]), rolls)[0] if started else root_stress(pair, side, rolls)
    )
    loads = line_loads(flanks, strip, along, face, (loaded.gap + loaded.squeeze[0])[rows])
    weights = np.exp(-(((face - face.T) * pair.face_width / (_SPREAD * pair.module)) ** 2))
    spread = weights / weights.sum(1, keepdims=True) @ (loads * np.interp(along, strip.course.positions, per_load))
    return float(spread.max())
