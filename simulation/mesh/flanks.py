"""The tooth pairs that pass through a mesh one after another, each with its own errors and faults."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh import surface
from geartwin.simulation.mesh.accuracy import draws, run_out, tooth_errors
from geartwin.simulation.mesh.course import Course, course, intact_course
from geartwin.simulation.mesh.cracks import crack_compliance, rim_shares
from geartwin.simulation.mesh.eccentricity import delays
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.spec import faults as spec
from geartwin.simulation.spec.faults import GearFault, Health

Teeth = tuple[Array | None, Array | None]
"""For driver and driven, the teeth of successive pairs, from 0. None stands for what all its teeth have in common."""

WHOLE_FACE = (-0.5, 0.5)
APART = 1.0  # m
_LOCAL = (spec.Crack, spec.MissingTooth, spec.BrokenTooth, spec.ChippedTooth, spec.Spall)
_CRACK_STEPS = 4  # strips over which a crack through part of the face runs out
_USUAL_SHARE = 0.75  # of the force, on one pair: between single and double contact


class Strip(NamedTuple):
    """A part of a pair's face over which nothing changes. Gaps and compliances are given along its course."""

    face: tuple[float, float]
    course: Course
    gaps: Array
    compliance: Array
    spalled: bool = False


def of_one_gear(side: int, teeth: Array) -> Teeth:
    """These teeth of one gear, against what all those of its mate have in common."""
    return (None, teeth) if side else (teeth, None)


def damaged_teeth(fault: GearFault, teeth: int) -> list[int]:
    """The teeth that a fault is on, from 0; none if it belongs to the whole gear."""
    first = getattr(fault, "tooth", None) or ()
    return sorted({(tooth - 1 + step) % teeth for tooth in first for step in range(getattr(fault, "count", 1))})


def _acts(pair: GearPair, fault: GearFault) -> bool:
    """A planet meets the ring with its other flanks, which closes a root crack and hides damage to single flanks."""
    one_flank = isinstance(fault, spec.Crack | spec.Spall | spec.Pitting | spec.Wear) and fault.tooth is not None
    return not (one_flank and pair.internal and fault.gear == pair.driver.name)


@dataclass(frozen=True)
class Flanks:
    """The flanks of one mesh at a force (N). With no `serial`, teeth have no errors of manufacture."""

    pair: GearPair
    force: float
    health: Health = ()
    serial: int | None = None
    planet: int = 1
    tip_contact: bool = True
    """If not, teeth are `APART` beyond the theoretical path."""

    @cached_property
    def faults(self) -> list[tuple[int, GearFault]]:
        """Those that act here, each with the side of its gear."""
        names = [gear.name for gear in self.pair.gears]
        return [(names.index(f.gear), f) for f in self.health if f.gear in names and _acts(self.pair, f)]

    @property
    def has_errors(self) -> bool:
        return self.serial is not None and self.pair.stage.accuracy_grade is not None

    @property
    def usual_load(self) -> float:
        """The line load (N/m) at which compliances are given."""
        return _USUAL_SHARE * self.force / self.pair.face_width

    @property
    def across(self) -> tuple[float, float, float]:
        """The gap across the face, from crowning and misalignment: a + b y + c y², for y from −½ to ½."""
        tilt = sum(fault.gap for _, fault in self.faults if isinstance(fault, spec.Misalignment))
        crown = 4 * sum(gear.crowning for gear in self.pair.gears)
        return tilt / 2, tilt, crown

    @cached_property
    def offsets(self) -> list[complex]:
        """The eccentricity (m) of each gear's teeth about its axis; a fault's is towards the first tooth."""
        return [
            (run_out(self.pair, side, self.serial or 0, self.planet) if self.has_errors else 0j)
            + sum(fault.offset for at, fault in self.faults if at == side and isinstance(fault, spec.Eccentricity))
            for side in (0, 1)
        ]

    def differ(self, side: int) -> bool:
        """Whether a gear's teeth differ from each other."""
        return bool(self.has_errors or self.offsets[side]) or any(
            at == side and (isinstance(fault, spec.Pitting) or getattr(fault, "tooth", None))
            for at, fault in self.faults
        )

    def along(self, path: Course, teeth: Teeth) -> tuple[Array, Array]:
        """Gap and compliance of each pair (rows) along a course, from all that is the same across the face."""
        pair, hertz = self.pair, path.hertz(self.usual_load)
        numbers = tuple(None if each is None else tuple(each.tolist()) for each in teeth)
        gaps = _as_made(self._unloaded, path, numbers).copy()
        compliance, land = np.zeros(gaps.shape), np.ones(gaps.shape)
        for side, fault in self.faults:
            own, heights = teeth[side], path.heights[side]
            if isinstance(fault, spec.RimCrack) and own is not None:
                added = crack_compliance(pair, side, fault, fault.depth, path.rolls[side])
                compliance += rim_shares(pair, side, fault)[own, None] * added
            if not isinstance(fault, spec.Wear | spec.Pitting) or (fault.tooth and own is None):
                continue
            rows = np.isin(own, np.array(fault.tooth) - 1) if fault.tooth and own is not None else slice(None)
            if isinstance(fault, spec.Wear):
                gaps[rows] += surface.worn(pair, side, fault, heights)
            elif fault.tooth or own is None:
                land[rows] *= 1 - surface.pitted(pair, side, fault.area, heights)
            else:
                scatter = draws(pair, side, self.serial or 0, self.planet, "pits", surface.PIT_DRAWS)[own]
                land *= 1 - surface.pitted(pair, side, fault.area, heights, scatter)
        return gaps, compliance + hertz / land + (sum(path.terms.values()) - path.shared)

    @cached_property
    def _unloaded(self) -> "Flanks":
        """With only what `as_made` depends on."""
        return replace(self, force=0.0, health=tuple(f for _, f in self.faults if isinstance(f, spec.Eccentricity)))

    def as_made(self, path: Course, teeth: Teeth) -> Array:
        """The gaps of each pair (rows) that the teeth have from the start."""
        gaps = np.zeros((max(1 if each is None else len(each) for each in teeth), len(path.gaps)))
        for side, (own, heights) in enumerate(zip(teeth, path.heights, strict=True)):
            if own is not None and self.has_errors:
                gaps += tooth_errors(self.pair, side, self.serial or 0, self.planet, heights)[own]
        return gaps + self._at_the_ends(path, teeth)

    def _at_the_ends(self, path: Course, teeth: Teeth) -> Array:
        """The gaps by which pairs meet and part: beyond the path, and from tip relief. Eccentricity shifts them."""
        gaps = path.gaps if self.tip_contact else APART * (path.gaps > 0)
        for side in (side for side, gear in enumerate(self.pair.gears) if gear.tip_relief):
            gaps = gaps + surface.relief(self.pair, side, path.heights[side])
        late = [
            delays(self.pair, side, self.offsets[side], own, path)
            for side, own in enumerate(teeth)
            if own is not None and self.offsets[side] and self.tip_contact
        ]
        return np.interp(path.positions - sum(late), path.positions, gaps) if late else gaps

    def damaged(self, teeth: Teeth) -> dict[int, list[Strip]]:
        """The strips of each pair that has a crack, a spall or a part missing, by its place in `teeth`."""
        found: dict[int, list[tuple[int, GearFault]]] = {}
        for side, fault in self.faults:
            if isinstance(fault, _LOCAL) and (own := teeth[side]) is not None:
                damaged = set(damaged_teeth(fault, self.pair.gears[side].teeth))
                for index in (index for index, tooth in enumerate(own.tolist()) if tooth in damaged):
                    found.setdefault(index, []).append((side, fault))
        return {index: list(self._strips(_one(teeth, index), faults)) for index, faults in found.items()}

    def strips(self, teeth: Teeth, index: int) -> list[Strip]:
        """Those of one pair."""
        whole, one = intact_course(self.pair), _one(teeth, index)
        gaps, compliance = self.along(whole, one)
        return self.damaged(one).get(0, [Strip(WHOLE_FACE, whole, gaps[0], compliance[0])])

    def _strips(self, teeth: Teeth, faults: list[tuple[int, GearFault]]) -> Iterator[Strip]:
        if any(isinstance(fault, spec.MissingTooth) for _, fault in faults):
            return
        edges = sorted({*WHOLE_FACE, *(edge for _, fault in faults for edge in _edges(fault))})
        smooth: dict[Course, tuple[Array, Array]] = {}
        for low, high in pairwise(edges):
            middle, lost = (low + high) / 2, [0.0, 0.0]
            here = [(side, fault) for side, fault in faults if _edges(fault)[0] < middle < _edges(fault)[-1]]
            for side, fault in here:
                lost[side] = max(lost[side], getattr(fault, "height", 0.0))
            if high - low < 1e-5 or (path := course(self.pair, (lost[0], lost[1]))) is None:
                continue
            if path not in smooth:
                smooth[path] = self.along(path, teeth)
            gaps, compliance = (values[0] for values in smooth[path])
            for side, fault in here:
                if isinstance(fault, spec.Crack):
                    depth = fault.depth * _crack_front(fault.width, middle + 0.5)
                    compliance = compliance + crack_compliance(self.pair, side, fault, depth, path.rolls[side])
                elif isinstance(fault, spec.Spall):
                    gaps = gaps + surface.spalled(self.pair, side, fault, path.rolls)
            yield Strip((low, high), path, gaps, compliance, any(isinstance(fault, spec.Spall) for _, fault in here))


@lru_cache(maxsize=32)
def _as_made(flanks: Flanks, path: Course, teeth: tuple[tuple[int, ...] | None, ...]) -> Array:
    driver, driven = (None if each is None else np.array(each) for each in teeth)
    return flanks.as_made(path, (driver, driven))


def _one(teeth: Teeth, index: int) -> Teeth:
    driver, driven = (None if own is None else own[index : index + 1] for own in teeth)
    return driver, driven


def _edges(fault: GearFault) -> list[float]:
    """Where on the face a fault starts, changes and ends."""
    width = getattr(fault, "width", 1.0)
    if isinstance(fault, spec.Spall):
        return [-width / 2, width / 2]
    steps = _CRACK_STEPS if isinstance(fault, spec.Crack) and width < 1 else 1
    return [width * step / steps - 0.5 for step in range(steps + 1)]


def _crack_front(width: float, place: float) -> float:
    """A crack's depth over its greatest: a quarter ellipse if it is short, straightening as it nears the far side."""
    return float((1 - (1 - width**4) * (place / width) ** 2) ** 0.5)
