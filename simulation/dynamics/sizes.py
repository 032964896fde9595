"""Engineering defaults: every mass, stiffness and length that a description leaves out, from those that it gives."""

import math
from functools import lru_cache
from statistics import fmean
from typing import Any, TypeVar

from geartwin.simulation.errors import InputError
from geartwin.simulation.mesh.pair import gear_pairs
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.model import Spec
from geartwin.simulation.spec.stages import AnyStage, BevelStage, Gear, PlanetaryStage

Part = TypeVar("Part", bound=Spec)

_STIFFNESS_PER_WIDTH = 20e9  # N/m per m of face: ISO 6336-1's usual mesh stiffness, to size a bevel pair
_BEARING_STIFFNESS_PER_BORE = 1e10  # N/m per m: a 20 mm ball bearing has about 2e8 N/m


def _filled(part: Part, **defaults: Any) -> Part:
    return part.model_copy(update={key: value for key, value in defaults.items() if getattr(part, key) is None})


def pitch_radius(stage: Any, gear: Gear) -> float:
    """Of the reference circle, in a stage whose module is known."""
    return float(stage.module * gear.teeth / (2 * math.cos(stage.helix_angle)))


def shaft_stiffness(gearbox: Gearbox, diameter: float, length: float) -> float:
    """G J / L of a solid shaft, in N·m/rad."""
    material = gearbox.material
    return material.youngs_modulus / (2 + 2 * material.poisson_ratio) * math.pi * diameter**4 / (32 * length)


def _disc(gearbox: Gearbox, width: float, *radii: float) -> tuple[float, float]:
    """Mass and polar inertia of an annulus."""
    inner, outer = sorted(radii)
    mass = gearbox.material.density * math.pi * (outer**2 - inner**2) * width
    return mass, mass * (outer**2 + inner**2) / 2


def _sized_stage(gearbox: Gearbox, index: int) -> AnyStage:
    stage: Any = gearbox.stages[index]
    if isinstance(stage, BevelStage):
        if stage.mesh_stiffness is None:
            raise InputError(f'The bevel stage "{stage.name}" needs mesh_stiffness to be simulated, such as "3e8 N/m".')
        stage = _filled(stage, face_width=stage.mesh_stiffness / _STIFFNESS_PER_WIDTH)
        stage = _filled(stage, module=stage.face_width / 8)
        stage = _filled(stage, backlash=0.04 * stage.module)
        bores = [gear.bore or 0.8 * pitch_radius(stage, gear) for gear in stage.gears]
    else:
        pairs = gear_pairs(gearbox, index)
        stage = _filled(stage, backlash=pairs[0].backlash)
        bores = [pairs[0].bores[0], *(pair.bores[1] for pair in pairs)]
    keys = ("sun", "planet", "ring") if isinstance(stage, PlanetaryStage) else ("driver", "driven")
    gears = {}
    for key, gear, bore in zip(keys, stage.gears, bores, strict=True):
        mass, inertia = _disc(gearbox, stage.face_width, bore / 2, pitch_radius(stage, gear))
        gears[key] = _filled(gear, bore=bore, mass=mass, inertia=inertia * (gear.mass or mass) / mass)
    if isinstance(stage, PlanetaryStage):
        mass, inertia = _disc(gearbox, pairs[0].face_width, 0.0, pairs[0].centre_distance)
        stage = _filled(stage, carrier_mass=mass, carrier_inertia=inertia)
    return stage.model_copy(update=gears)


def shaft_end(stage: Any, output: bool) -> tuple[float, float]:
    """The diameter of the shaft at a sized stage's input or output, and the inertia of the member on it."""
    if not isinstance(stage, PlanetaryStage):
        gear = stage.driven if output else stage.driver
        return gear.bore, gear.inertia
    sized: Any = stage
    member = stage.driven_member if output else stage.driving_member
    torque_ratio = {"sun": 0, "ring": stage.ring.teeth - stage.sun.teeth, "carrier": stage.ring.teeth}[member]
    inertia = sized.carrier_inertia if member == "carrier" else getattr(stage, member).inertia
    # A shaft is sized for its torque, at the shear stress of the sun's.
    return sized.sun.bore * (1 + torque_ratio / stage.sun.teeth) ** (1 / 3), inertia


@lru_cache(maxsize=64)
def with_defaults(gearbox: Gearbox) -> Any:
    """The gearbox with every default written out. (Typed loosely, since none of its sizes is None any more.)"""
    stages: list[Any] = [_sized_stage(gearbox, index) for index in range(len(gearbox.stages))]
    bore = fmean(shaft_end(stage, output)[0] for stage in stages for output in (False, True))
    span = 2 * sum(stage.face_width for stage in stages) + 3 * bore
    bearings: Any = _filled(gearbox.bearings, radial_stiffness=_BEARING_STIFFNESS_PER_BORE * bore, span=span)
    radial = float(bearings.radial_stiffness)
    stages = [_filled(s, planet_bearing_stiffness=radial) if isinstance(s, PlanetaryStage) else s for s in stages]
    gear_mass = sum(gear.mass for stage in stages for gear in stage.gears)
    housing: Any = _filled(gearbox.housing, mass=12 * gear_mass, bolt_stiffness=radial)
    modes = tuple(
        _filled(
            mode,
            mass=housing.mass / 4,
            shape=tuple(math.cos((number + 1) * (0.5 + 1.1 * shaft)) for shaft in range(len(stages) + 1)),
        )
        for number, mode in enumerate(housing.modes)
    )
    if any(len(mode.shape) != len(stages) + 1 for mode in modes):
        raise InputError(f"A housing mode's shape needs {len(stages) + 1} values, one for each shaft.")
    ends = {}
    for key, stage, output in (("motor", stages[0], False), ("load", stages[-1], True)):
        diameter, inertia = shaft_end(stage, output)
        coupling = shaft_stiffness(gearbox, diameter, 5 * diameter)
        ends[key] = _filled(getattr(gearbox, key), inertia=10 * inertia, coupling_stiffness=coupling)
    return gearbox.model_copy(
        update={
            "stages": tuple(stages),
            "bearings": _filled(bearings, axial_stiffness=radial / 4),
            "housing": housing.model_copy(update={"modes": modes}),
            "sensors": gearbox.accelerometers,
            **ends,
        }
    )
