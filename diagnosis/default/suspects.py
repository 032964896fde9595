"""The faults that a twin learns to name, and those that it learns not to blame on a gear."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.sizes import pitch_radius, with_defaults
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.mesh.checks import check_faults, largest_size, meshes_of
from geartwin.simulation.spec import faults as spec
from geartwin.simulation.spec.faults import Fault
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.spec.stages import BevelStage
from geartwin.simulation.spec.uncertain import Uncertain

_USUAL: tuple[tuple[Any, float, float, float], ...] = (
    # The kind, its weight, and its least and greatest size: as a share of what the gear allows, if that sets a limit.
    (spec.Crack, 2.0, 0.1, 0.8),
    (spec.MissingTooth, 1.5, 1, 2),
    (spec.ChippedTooth, 0.5, 0.15, 0.5),
    (spec.Spall, 0.6, 0.15, 0.6),
    (spec.Pitting, 0.8, 0.02, 0.3),
    (spec.Wear, 1.0, 0.003, 0.06),
    (spec.Eccentricity, 0.8, 0.03, 0.4),
)
_BELOW, _ABOVE = 1.5, 1.25  # how far sizes reach beyond a scenario's
_UNLISTED_GEAR, _GROWING = 0.5, 3.0  # weights


@dataclass(frozen=True)
class Suspect:
    """A kind of fault on a gear, from size `low` to `high` in SI. `shapes` are faults that give all but its size."""

    shapes: tuple[Fault, ...]
    low: float
    high: float
    weight: float = 1.0

    @property
    def gear(self) -> str:
        return self.shapes[0].gear

    @property
    def kind(self) -> str:
        return self.shapes[0].kind

    def held(self, sizes: Array) -> list[float]:
        """Within reach of those that were simulated, and whole if teeth are counted."""
        if self.shapes[0].size_key == "count":
            return list(map(float, np.clip(np.rint(sizes), 1, self.high)))
        return list(map(float, np.clip(sizes, self.low / _BELOW, min(self.high * _ABOVE, 1.0))))

    def draw(self, gearbox: Gearbox, rng: np.random.Generator) -> Fault:
        """At any tooth, with a size that is even in the logarithm."""
        shape = self.shapes[rng.integers(len(self.shapes))]
        values: dict[str, Any] = {path: value.quantile(rng.random()) for path, value in shape.uncertain().items()}
        if shape.size_key == "count":
            values["count"] = int(rng.integers(round(self.low), round(self.high) + 1))
        else:
            values[shape.size_key] = self.low * (self.high / self.low) ** rng.random()
        if teeth := getattr(shape, "tooth", None):
            count = gearbox.gears[shape.gear].teeth
            turn = int(rng.integers(count))
            values["tooth"] = tuple((tooth + turn) % count + 1 for tooth in teeth)
        return shape.with_values(values)


def usual_suspects(gearbox: Gearbox) -> tuple[Suspect, ...]:
    """Cracks, lost and chipped teeth, spalls, pitting, wear and eccentricity, on every gear that can have them."""
    suspects: list[Suspect] = []
    for gear in (name for name in gearbox.gears if not isinstance(gearbox.stage_of(name), BevelStage)):
        for kind, weight, low, high in _USUAL:
            name = kind.model_fields["kind"].default
            scale = 1 if name in ("missing_tooth", "pitting") else largest_size(*meshes_of(gearbox, gear)[0], name)[0]
            shape = kind(gear=gear, **{kind.size_key: low * scale})
            suspects.extend(_possible(gearbox, Suspect((shape,), low * scale, high * scale, weight)))
    return tuple(suspects)


def suspects_of(gearbox: Gearbox, scenario: Scenario | None) -> tuple[tuple[Suspect, ...], tuple[Suspect, ...]]:
    """Those to name, and the other tooth faults, which are to be called unknown.

    A scenario's kinds are looked for on every gear, and most on those that it names. Without any, the usual ones are.
    """
    usual, listed = usual_suspects(gearbox), defaultdict(list)
    for health in scenario.faults if scenario else ():
        check_faults(gearbox, health)
        for fault in health:
            if not isinstance(fault, spec.ShaftFault):
                listed[fault.kind].append(fault)
    if not listed:
        growing = {(damage.gear, damage.kind) for damage in scenario.life.damage} if scenario and scenario.life else ()
        weights = (_GROWING if (each.gear, each.kind) in growing else each.weight for each in usual)
        return tuple(
            Suspect(each.shapes, each.low, each.high, weight) for each, weight in zip(usual, weights, strict=True)
        ), ()
    named: list[Suspect] = []
    for gear in gearbox.gears:
        for faults in listed.values():
            own = [fault for fault in faults if fault.gear == gear]
            moved = {"gear": gear, "planet": 1} | ({"tooth": (1,)} if getattr(faults[0], "tooth", None) else {})
            shapes = tuple(own or (fault.with_values(moved) for fault in faults))
            sizes = [getattr(shape, shape.size_key) for shape in shapes]
            ends = [size.quantile(p) if isinstance(size, Uncertain) else size for size in sizes for p in (0.02, 0.98)]
            low, high = max(min(ends), 1e-2 * max(ends)), max(ends)
            if shapes[0].size_key != "count":
                low, high = low / _BELOW, min(high * _ABOVE, 1.0)
            if high > 0:
                named.extend(_possible(gearbox, Suspect(shapes, low, high, 1.0 if own else _UNLISTED_GEAR)))
    return tuple(named), tuple(each for each in usual if each.kind not in listed)


def decoy(gearbox: Gearbox, torque: float, speed: float, rng: np.random.Generator) -> Fault:
    """A bearing defect or an imbalance on any shaft, from slight to gross beside the tooth load at this torque."""
    gears = [name for name, gear in kinematics(gearbox).gears.items() if gear.shaft is not None]
    gear, first = gears[rng.integers(len(gears))], with_defaults(gearbox).stages[0]
    force, size = torque / pitch_radius(first, first.gears[0]), 10 ** rng.uniform(-2.5, 0)
    if rng.random() < 0.35:
        return spec.Imbalance(gear=gear, moment=min(size**0.7 * force / speed**2, 1e2))
    return spec.BearingDefect(gear=gear, race=rng.choice(["outer", "inner"]), impulse=min(3e-5 * size * force, 1e2))


def _possible(gearbox: Gearbox, suspect: Suspect) -> Iterator[Suspect]:
    """It, with its greatest size brought down to what the gear allows; nothing if even the least is too much."""
    shape, high = suspect.shapes[0], suspect.high
    counted = shape.size_key == "count"
    while high >= suspect.low:
        with suppress(InputError):
            check_faults(gearbox, (shape.with_values({shape.size_key: high}),))
            yield Suspect(suspect.shapes, float(suspect.low), float(high), suspect.weight)
            return
        high = high - 1 if counted else high / math.sqrt(_ABOVE)
