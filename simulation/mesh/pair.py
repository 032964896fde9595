"""The involute geometry of two gears in mesh, and the refusal of gears that cannot mesh. Free of numba."""

import math
from dataclasses import dataclass
from functools import lru_cache

from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.mesh.iso import mesh_stiffness_per_width, single_stiffness
from geartwin.simulation.mesh.tooth import Tooth, cut_tooth, involute
from geartwin.simulation.spec.gearbox import Gearbox, Material
from geartwin.simulation.spec.quantities import LENGTH
from geartwin.simulation.spec.stages import BevelStage, Gear, ParallelStage, PlanetaryStage

ToothedStage = ParallelStage | PlanetaryStage
Two = tuple[float, float]

_RING_SHIFT_SLACK = 0.25  # modules by which a stated shift may differ from the one that gives no backlash
_LARGEST_OVERLAP = 25
_LEAST_ROLL = 0.05  # modules; on the base circle itself the flank's curvature and sliding are infinite


@dataclass(frozen=True)
class GearPair:
    """Two gears in mesh, in the transverse plane. Each tuple is (driver, driven), and `side` indexes it.

    Positions count mesh cycles from where a tooth pair enters the theoretical path of contact at mid-face. Across the
    face, y runs along the driver's spin vector, so with a positive `base_helix_angle` the end at +y leads.
    """

    stage: ToothedStage
    material: Material
    driver: Gear
    driven: Gear
    internal: bool
    module: float
    face_width: float
    profile_shifts: Two
    base_radii: Two
    root_radii: Two
    tip_radii: Two
    bores: Two
    """Diameters; for a ring, that of its outside."""
    working_pressure_angle: float
    base_helix_angle: float
    """Signed by the driver's hand."""
    centre_distance: float
    path: Two
    """The driver's roll length at the start and the end of the theoretical path of contact."""
    sections: tuple[Tooth, Tooth]
    """The teeth in their normal sections."""

    def __repr__(self) -> str:
        return (
            f"GearPair({self.driver.name}/{self.driven.name}, {self.driver.teeth}/{self.driven.teeth} teeth, "
            f"contact ratio {self.contact_ratio:.3f}, overlap ratio {self.overlap_ratio:.3f})"
        )

    @property
    def gears(self) -> tuple[Gear, Gear]:
        return self.driver, self.driven

    @property
    def signs(self) -> Two:
        """−1 for an internal gear, whose radii and roll lengths count as negative."""
        return 1.0, -1.0 if self.internal else 1.0

    @property
    def pitch_radii(self) -> Two:
        """Of the working pitch circles."""
        cos = math.cos(self.working_pressure_angle)
        return self.base_radii[0] / cos, self.base_radii[1] / cos

    @property
    def base_pitch(self) -> float:
        return 2 * math.pi * self.base_radii[0] / self.driver.teeth

    @property
    def line_of_action(self) -> float:
        """The sum of the two signed roll lengths at any point of contact."""
        return self.signs[1] * self.centre_distance * math.sin(self.working_pressure_angle)

    @property
    def contact_ratio(self) -> float:
        return (self.path[1] - self.path[0]) / self.base_pitch

    @property
    def lead(self) -> float:
        """Mesh cycles by which the end of the face at +y is ahead of the other."""
        return self.face_width * math.tan(self.base_helix_angle) / self.base_pitch

    @property
    def overlap_ratio(self) -> float:
        return abs(self.lead)

    @property
    def pitch_position(self) -> float:
        """Mesh cycles from a pair's entry to the pitch point, at mid-face."""
        return (self.base_radii[0] * math.tan(self.working_pressure_angle) - self.path[0]) / self.base_pitch

    @property
    def backlash(self) -> float:
        """Along the line of action."""
        return 0.04 * self.module if self.stage.backlash is None else self.stage.backlash

    @property
    def iso_single_stiffness(self) -> float:
        """c′ of ISO 6336-1, method B, in N/m per metre of face."""
        return single_stiffness(self.stage, (self.sections[0].teeth, self.sections[1].teeth), self.profile_shifts)

    @property
    def nominal_stiffness(self) -> float:
        """A closed-form mean mesh stiffness (N/m): c_γβ of ISO 6336-1, scaled to the material."""
        per_width = mesh_stiffness_per_width(self.iso_single_stiffness, self.contact_ratio)
        return per_width * self.face_width * self.stage.stiffness_factor * self.material.youngs_modulus / 206e9

    def active_flank(self, side: int) -> Two:
        """A gear's signed roll length at the lowest and the highest point of contact."""
        start, end = self.path
        return (self.line_of_action - end, self.line_of_action - start) if side else self.path

    def is_planet(self, side: int) -> bool:
        return isinstance(self.stage, PlanetaryStage) and side != self.internal


def gear_pairs(gearbox: Gearbox, stage_index: int) -> tuple[GearPair, ...]:
    """The one pair of a parallel stage, or (sun-planet, planet-ring) of a planetary one. A bevel stage has none."""
    stage = gearbox.stages[stage_index]
    return () if isinstance(stage, BevelStage) else _pairs(stage, gearbox.material)


def pair_force(gearbox: Gearbox, stage_index: int, torque: float) -> float:
    """The static force (N) along the transverse line of action of one mesh, for a torque (N·m) at the gearbox's input.

    Without losses, the torque on a stage's input is that at the gearbox's input over the speed ratio between them.
    """
    stage, pairs = gearbox.stages[stage_index], gear_pairs(gearbox, stage_index)
    torque /= abs(float(kinematics(gearbox).shafts[stage_index]))
    if isinstance(stage, BevelStage):
        if stage.module is None:
            raise InputError(f'stage "{stage.name}" needs a module to be simulated, such as "2 mm".')
        return torque / (stage.module * stage.driver.teeth / 2 * math.cos(stage.pressure_angle))
    if isinstance(stage, ParallelStage):
        return torque / pairs[0].base_radii[0]
    sun, ring = pairs[0].base_radii[0], pairs[1].base_radii[1]
    return torque / stage.planets / {"sun": sun, "ring": ring, "carrier": sun + ring}[stage.driving_member]


@lru_cache(maxsize=256)
def _pairs(stage: ToothedStage, material: Material) -> tuple[GearPair, ...]:
    try:
        if stage.module is None or stage.face_width is None:
            raise InputError('it needs a module and a face_width to be simulated, such as "2 mm" and "20 mm".')
        rack = _Rack(stage, material, stage.module, stage.face_width)
        first, second = stage.gears[:2]
        outer = rack.pair(first, second, second.profile_shift, rack.working_angle(first, second))
        return (outer,) if isinstance(stage, ParallelStage) else (outer, rack.ring_pair(stage, outer))
    except InputError as error:
        raise InputError(f'stage "{stage.name}": {error}') from None


class _Rack:
    """Cuts the gears of one stage and puts them in mesh."""

    def __init__(self, stage: ToothedStage, material: Material, module: float, face_width: float) -> None:
        self.stage, self.material, self.module, self.face_width = stage, material, module, face_width
        self.angle = math.atan(math.tan(stage.pressure_angle) / math.cos(stage.helix_angle))
        self.base_helix = math.atan(math.tan(stage.helix_angle) * math.cos(self.angle))
        self.radius_per_tooth = module / math.cos(stage.helix_angle) / 2

    def working_angle(self, first: Gear, second: Gear) -> float:
        """inv α_w = inv α_t + 2 tan α_n (x₁ + x₂)/(z₁ + z₂)."""
        per_shift = 2 * math.tan(self.stage.pressure_angle) / (first.teeth + second.teeth)
        target = involute(self.angle) + per_shift * (first.profile_shift + second.profile_shift)
        if target <= 0:
            least = -involute(self.angle) / per_shift
            raise InputError(f"the gears cannot mesh: their profile shifts must add up to more than {least:.3g}.")
        angle = min((3 * target) ** (1 / 3), 1.3)
        for _ in range(8):
            angle -= (math.tan(angle) - angle - target) / math.tan(angle) ** 2
        return float(angle)

    def ring_pair(self, stage: PlanetaryStage, outer: GearPair) -> GearPair:
        """The planet in the ring, at the centre distance that sun and planet set."""
        planet, ring = stage.planet, stage.ring
        per_tooth = self.radius_per_tooth * math.cos(self.angle) / outer.centre_distance
        if (ring.teeth - planet.teeth) * per_tooth >= 1:
            most = planet.teeth + math.ceil(1 / per_tooth) - 1
            raise InputError(f'the planets cannot reach "{ring.name}", which can have at most {most} teeth.')
        angle = math.acos((ring.teeth - planet.teeth) * per_tooth)
        shifts = (involute(angle) - involute(self.angle)) * (planet.teeth - ring.teeth) / 2
        shift = float(shifts / math.tan(stage.pressure_angle) - planet.profile_shift)
        if ring.profile_shift and abs(ring.profile_shift - shift) > _RING_SHIFT_SLACK:
            raise InputError(
                f'"{ring.name}" meshes with the planets at a profile_shift of about {shift:.3f} (positive makes its '
                f"teeth thicker), not {ring.profile_shift:g}. Leave it out to have it computed."
            )
        return self.pair(planet, ring, ring.profile_shift or shift, angle, sign=-1)

    def pair(self, driver: Gear, driven: Gear, driven_shift: float, angle: float, sign: int = 1) -> GearPair:
        stage, module, helix = self.stage, self.module, math.cos(self.base_helix)
        gears, shifts = (driver, driven), (driver.profile_shift, driven_shift)
        radii = (self.radius_per_tooth * driver.teeth, self.radius_per_tooth * driven.teeth * sign)
        base = [radius * math.cos(self.angle) for radius in radii]
        tip = [radius + module * (stage.addendum + x) for radius, x in zip(radii, shifts, strict=True)]
        root = [radius - module * (stage.dedendum - x) for radius, x in zip(radii, shifts, strict=True)]
        distance = sum(base) / math.cos(angle)
        if sign > 0 and (clash := tip[0] + root[1] - distance) > 1e-9 * module:
            least = stage.dedendum + clash / module
            raise InputError(f"the tips strike the mate's roots. The dedendum must be at least {least:.3g}.")
        bores = [self._bore(*each) for each in zip(gears, radii, root, strict=True)]
        sections = [self._section(*each) for each in zip(gears, radii, shifts, strict=True)]

        # Contact stays on both involutes: a tip that would reach below the mate's is taken as shortened.
        line = distance * math.sin(angle)
        tops = [math.copysign(math.sqrt(max(a * a - b * b, 0.0)), b) for a, b in zip(tip, base, strict=True)]
        feet = [tooth.form_roll * helix for tooth in sections]
        feet = [max(foot, _LEAST_ROLL * module) if b > 0 else foot for foot, b in zip(feet, base, strict=True)]
        pair = GearPair(
            stage=stage,
            material=self.material,
            driver=driver,
            driven=driven,
            internal=sign < 0,
            module=module,
            face_width=self.face_width,
            profile_shifts=shifts,
            base_radii=(base[0], abs(base[1])),
            root_radii=(root[0], abs(root[1])),
            tip_radii=(tip[0], abs(tip[1])),
            bores=(bores[0], bores[1]),
            working_pressure_angle=angle,
            base_helix_angle=sign * self.base_helix,
            centre_distance=abs(distance),
            path=(max(line - tops[1], feet[0]), min(tops[0], line - feet[1])),
            sections=(sections[0], sections[1]),
        )
        if pair.contact_ratio < 0.5 or pair.contact_ratio + pair.overlap_ratio < 1:
            raise InputError(
                f'"{driver.name}" and "{driven.name}" have a contact ratio of {max(pair.contact_ratio, 0):.2f}, and '
                "need 1 to keep turning. Give them more teeth, a larger addendum or other profile shifts."
            )
        if pair.overlap_ratio > _LARGEST_OVERLAP:
            raise InputError(
                f"the overlap ratio is {pair.overlap_ratio:.3g}, but the limit is {_LARGEST_OVERLAP}. "
                "Check the face_width and the module."
            )
        return pair

    def _bore(self, gear: Gear, radius: float, root: float) -> float:
        if radius < 0:
            bore = gear.bore or max(-2 * radius + 8 * self.module, -2 * root + 4 * self.module)
        else:
            bore = gear.bore or min(0.8 * radius, 1.6 * root)
        if root * radius <= 0:
            raise InputError(f'the roots of "{gear.name}" reach its axis. Give it more teeth or a smaller dedendum.')
        if math.copysign(bore, radius) >= 2 * root:
            raise InputError(
                f'the bore of "{gear.name}" is {LENGTH.show(bore)}, but it must be '
                f"{'below' if radius > 0 else 'above'} the root diameter, {LENGTH.show(abs(2 * root))}."
            )
        return bore

    def _section(self, gear: Gear, radius: float, shift: float) -> Tooth:
        stage = self.stage
        teeth = 2 * radius / self.module / math.cos(self.base_helix) ** 2
        tooth = cut_tooth(
            teeth, self.module, stage.pressure_angle, shift, stage.addendum, stage.dedendum, stage.rack_tip_radius
        )
        if tooth.outline[0].min() <= 0:
            raise InputError(
                f'the teeth of "{gear.name}" are pointed or cut through with a profile shift of {shift:.3g}. '
                "Bring it nearer to 0, or use more teeth or a smaller addendum."
            )
        return tooth
