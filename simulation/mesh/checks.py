"""The refusal of faults that a gearbox cannot have. Free of numba."""

import math
from itertools import product

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.mesh.cracks import deepest
from geartwin.simulation.mesh.flanks import Flanks, Strip, damaged_teeth, of_one_gear
from geartwin.simulation.mesh.pair import GearPair, gear_pairs
from geartwin.simulation.mesh.surface import flank_length
from geartwin.simulation.spec import faults as spec
from geartwin.simulation.spec.faults import GearFault, Health
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.quantities import GAP, LENGTH
from geartwin.simulation.spec.stages import BevelStage, PlanetaryStage

_LOSSES = (spec.MissingTooth, spec.BrokenTooth, spec.ChippedTooth)


def check_faults(gearbox: Gearbox, faults: Health) -> None:
    """Raise `InputError`, with the limit, for a fault that does not fit its gear or that would stop the train."""
    for fault in faults:
        gearbox.check_gear(fault.gear, ("faults",))
        stage = gearbox.stage_of(fault.gear)
        planets = stage.planets if isinstance(stage, PlanetaryStage) and fault.gear == stage.planet.name else 0
        if fault.planet > max(planets, 1):
            reason = f"there are {planets}" if planets else "the gear is no planet"
            raise _refusal(fault, f"planet is {fault.planet}, but {reason}.")
        if fault.planet > 1 and fault.on_every_tooth:
            raise _refusal(fault, "without a tooth it is on all planets alike. Remove planet, or name its teeth.")
        if isinstance(stage, BevelStage) and not isinstance(fault, spec.ShaftFault):
            raise _refusal(
                fault, "a bevel gear has only a mean stiffness, so it takes no faults but imbalance and bearing."
            )
    gears = [fault.gear for fault in faults if not isinstance(fault, spec.ShaftFault)]
    for pair in dict.fromkeys(pair for gear in gears for pair, _ in meshes_of(gearbox, gear)):
        check_on_pair(pair, faults)


def check_on_pair(pair: GearPair, faults: Health) -> None:
    """The same, for the faults of two gears in mesh."""
    losses: list[list[Health]] = []
    for side, gear in enumerate(pair.gears):
        own = [fault for fault in faults if fault.gear == gear.name and not isinstance(fault, spec.ShaftFault)]
        for fault in own:
            _check_fit(pair, side, fault)
        lost = [fault for fault in own if isinstance(fault, _LOSSES)]
        losses.append([tuple(f for f in lost if f.planet == planet) for planet in sorted({f.planet for f in lost})])
    if any(losses):
        for driver, driven in product(losses[0] or [()], losses[1] or [()]):
            _check_turning(pair, (driver, driven))


def meshes_of(gearbox: Gearbox, gear: str) -> list[tuple[GearPair, int]]:
    """The pairs that a gear is in, with its side in each. A planet's mesh with the sun comes first."""
    pairs = gear_pairs(gearbox, gearbox.stages.index(gearbox.stage_of(gear)))
    return [(pair, side) for pair in pairs for side in (0, 1) if pair.gears[side].name == gear]


def largest_size(pair: GearPair, side: int, kind: str) -> tuple[float, str]:
    """The size that a fault of this kind must stay below, and what sets it."""
    if kind in ("crack", "rim_crack"):
        return deepest(pair, side, kind), "the rim's thickness" if kind == "rim_crack" else "the tooth's root thickness"
    if kind in ("broken_tooth", "chipped_tooth"):
        return abs(pair.tip_radii[side] - pair.root_radii[side]), "the tooth's height"
    if kind == "spall":
        return flank_length(pair, side), "the length of the working flank"
    return pair.module / 4, "a quarter of the module"


def _refusal(fault: GearFault, reason: str) -> InputError:
    return InputError(f'{vars(fault)["kind"]} on "{fault.gear}": {reason}')


def _check_fit(pair: GearPair, side: int, fault: GearFault) -> None:
    teeth = pair.gears[side].teeth
    for key, value in (("tooth", max(getattr(fault, "tooth", None) or (1,))), ("count", getattr(fault, "count", 1))):
        if value > teeth:
            raise _refusal(fault, f"{key} is {value}, but the gear has {teeth} teeth.")
    if isinstance(fault, spec.RimCrack) and not pair.is_planet(side):
        raise _refusal(fault, 'only a planet can have a rim crack. For a crack at the root of a tooth, use "crack".')
    if isinstance(fault, spec.MissingTooth | spec.Pitting):
        return
    sizes = [(fault.size_key, fault.severity, *largest_size(pair, side, vars(fault)["kind"]))]
    if isinstance(fault, spec.Spall):
        sizes.append(("depth", fault.depth, pair.sections[side].root_thickness / 2, "half the tooth's root thickness"))
    for key, size, limit, reason in sizes:
        if size >= limit:
            show = (LENGTH if limit > 1e-3 else GAP).show
            raise _refusal(fault, f"{key} is {show(size)}, but it must be below {reason}, {show(limit)}.")


def _span(pair: GearPair, strips: list[Strip]) -> tuple[float, float]:
    """The first and the last position at which a pair can touch at all."""
    ends = [
        position + shift
        for strip in strips
        for position in strip.course.positions[strip.course.touching][[0, -1]]
        for shift in (-pair.lead * strip.face[0], -pair.lead * strip.face[1])
    ]
    return min(ends, default=np.inf), max(ends, default=-np.inf)


def _spans(pair: GearPair, side: int, losses: Health) -> Array:
    """That of each tooth of one gear (rows), against whole teeth."""
    flanks, every = Flanks(pair, 1.0, losses), np.arange(pair.gears[side].teeth)
    spans = np.tile(_span(pair, flanks.strips((None, None), 0)), (len(every), 1))
    for tooth, strips in flanks.damaged(of_one_gear(side, every)).items():
        spans[tooth] = _span(pair, strips)
    return spans


def _stalls(spans: Array) -> bool:
    """Whether, at some angle, none of these pairs is within reach, if only by its tips. They repeat."""
    count = len(spans)
    spans = np.tile(spans, (3, 1)) + np.arange(3 * count)[:, None]
    held_until, caught_from = np.maximum.accumulate(spans[:, 1]), np.minimum.accumulate(spans[::-1, 0])[::-1]
    return bool((caught_from[1:] > held_until[:-1])[count : 2 * count].any())


def _check_turning(pair: GearPair, losses: tuple[Health, Health]) -> None:
    """Each gear's lost teeth by themselves, and then wherever those of both gears come to meet."""
    spans = [_spans(pair, side, own) for side, own in enumerate(losses)]
    for side, gear in enumerate(pair.gears):
        if losses[side] and _stalls(spans[side]):
            raise InputError(
                f'"{gear.name}" could not keep turning: where it has lost teeth ({_named(losses[side], gear.teeth)}), '
                f'no tooth reaches "{pair.gears[1 - side].name}". It can lose at most {_most_in_a_row(pair)} in a row.'
            )
    if not all(losses):
        return
    teeth = [gear.teeth for gear in pair.gears]
    passes = np.arange(math.lcm(*teeth))
    # A parallel stage starts with both first teeth in mesh. Each planet meets a mate's teeth at a phase of its own.
    for shift in range(math.gcd(*teeth) if isinstance(pair.stage, PlanetaryStage) else 1):
        driver, driven = spans[0][passes % teeth[0]], spans[1][(passes + shift) % teeth[1]]
        both = np.column_stack((np.maximum(driver, driven)[:, 0], np.minimum(driver, driven)[:, 1]))
        if _stalls(np.where(both[:, :1] <= both[:, 1:], both, [np.inf, -np.inf])):
            first, second = (f'"{g.name}" ({_named(own, g.teeth)})' for g, own in zip(pair.gears, losses, strict=True))
            raise InputError(
                f"the train could not keep turning: when the lost teeth of {first} and of {second} come to meet, no "
                f"tooth reaches its mate. Together they can lose at most {_most_in_a_row(pair)} in a row."
            )


def _most_in_a_row(pair: GearPair) -> int:
    return int(np.ptp(_spans(pair, 0, ())[0])) - 1


def _named(losses: Health, teeth: int) -> str:
    lost = sorted({tooth + 1 for fault in losses for tooth in damaged_teeth(fault, teeth)})
    return ", ".join(map(str, lost[:8])) + (", …" if len(lost) > 8 else "")
