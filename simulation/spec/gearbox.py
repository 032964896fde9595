"""A gearbox: its stages, what carries them, and its sensors."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.spec import limits
from geartwin.simulation.spec.model import BadKeyError, Spec
from geartwin.simulation.spec.quantities import (
    Angle,
    DampingRatio,
    Frequency,
    Inertia,
    Length,
    Mass,
    Name,
    Quantity,
    Stiffness,
    Stress,
    Torque,
    TorsionalStiffness,
)
from geartwin.simulation.spec.sensors import Sensor, TachoSpec
from geartwin.simulation.spec.stages import AnyStage, Gear

_Order = Annotated[float, Quantity("", "", high=1e3)]


class Material(Spec):
    """What gears and shafts are made of. Default: steel."""

    youngs_modulus: Stress = 206e9
    """Young's modulus."""
    poisson_ratio: Annotated[float, Quantity("", "", 0.0, 0.49, zero=True)] = 0.3
    """Poisson's ratio."""
    density: Annotated[float, Quantity("kg/m^3", "kg/m^3", 100.0, 25_000.0)] = 7850.0
    """Density."""


class BearingType(Spec):
    """A rolling bearing's geometry, or its defect orders, from which its lines are named."""

    shaft: Name | None = None
    """A gear on its shaft. Default: every shaft."""
    rollers: int | None = Field(None, ge=3, le=200)
    """Number of balls or rollers."""
    roller_diameter: Length | None = None
    """Diameter of one."""
    pitch_diameter: Length | None = None
    """Diameter of the circle through their centres."""
    contact_angle: Angle = 0.0
    """From the radial plane."""
    outer_race_order: _Order | None = None
    """Impacts per turn of its shaft, in place of the geometry."""
    inner_race_order: _Order | None = None
    """Impacts per turn of its shaft, in place of the geometry."""
    roller_order: _Order | None = None
    """Impacts per turn of its shaft (twice the roller's spin), in place of the geometry."""
    cage_order: _Order | None = None
    """Cage turns per turn of its shaft, in place of the geometry."""

    @model_validator(mode="after")
    def _check_geometry(self) -> Self:
        geometry = (self.rollers, self.roller_diameter, self.pitch_diameter)
        orders = (self.outer_race_order, self.inner_race_order, self.roller_order, self.cage_order)
        if not all(geometry) and (any(geometry) or not any(orders)):
            raise InputError("a bearing needs rollers, roller_diameter and pitch_diameter, or its defect orders.")
        if self.roller_diameter and self.pitch_diameter and self.roller_diameter >= self.pitch_diameter:
            raise BadKeyError(("roller_diameter",), "the rollers must be smaller than their pitch circle.")
        return self


class Bearings(Spec):
    """Each shaft runs in two bearings."""

    radial_stiffness: Stiffness | None = None
    """Of one bearing. Default: 1e10 N/m per metre of the mean bore."""
    axial_stiffness: Stiffness | None = None
    """Of one bearing. Default: a quarter of the radial stiffness."""
    span: Length | None = None
    """Between a shaft's bearings. Default: twice the stages' face widths together, plus three mean bores."""
    damping: DampingRatio = 0.03
    """Damping ratio of the structure's modes, before the mesh and the couplings add theirs."""
    types: tuple[BearingType, ...] = ()
    """Geometry or defect orders, for naming lines and for simulating bearing defects."""


class HousingMode(Spec):
    """A flexible mode of the housing."""

    frequency: Frequency
    """Of the empty housing."""
    damping: DampingRatio = 0.02
    """Damping ratio."""
    mass: Mass | None = None
    """Modal mass. Default: a quarter of the housing's mass."""
    shape: tuple[Annotated[float, Quantity("", "", -10.0, 10.0)], ...] | None = None
    """Its motion at each shaft, from the input on. Default: cosines of rising wave number along the housing."""


class Housing(Spec):
    """A rigid box with six degrees of freedom on four bolts, and any flexible modes."""

    mass: Mass | None = None
    """Default: twelve times the mass of the gears."""
    bolt_stiffness: Stiffness | None = None
    """Of one bolt, vertically; it has half of that sideways. Default: the radial bearing stiffness."""
    modes: tuple[HousingMode, ...] = Field((), max_length=limits.HOUSING_MODES)
    """Flexible modes."""


class Coupled(Spec):
    """The motor or the load, and its coupling."""

    inertia: Inertia | None = None
    """Default: ten times that of the gear that it is coupled to."""
    coupling_stiffness: TorsionalStiffness | None = None
    """Default: that of a shaft of the gear's bore, five bores long."""
    damping: DampingRatio = 0.1
    """Damping ratio of the coupling, on this inertia."""


class NamedLoad(Spec):
    """A torque that scenarios and manifests can refer to by name."""

    name: Name
    """As in `torque: heavy`."""
    torque: Torque
    """At the input shaft."""


class Gearbox(Spec):
    """A gear train between a motor and a load."""

    name: Name = "gearbox"
    """For titles and reports."""
    stages: tuple[AnyStage, ...] = Field(min_length=1, max_length=limits.STAGES)
    """In order from the input. A stage's input shares a shaft with the output of the stage before it."""
    material: Material = Material()
    """Of gears and shafts."""
    bearings: Bearings = Bearings()
    """Their stiffness, damping and geometry."""
    housing: Housing = Housing()
    """Its mass, bolts and modes."""
    motor: Coupled = Coupled()
    """At the input shaft."""
    load: Coupled = Coupled()
    """At the output shaft."""
    sensors: tuple[Sensor, ...] = Field((), max_length=limits.SENSORS)
    """Default: one, named "sensor", near the first gear."""
    tacho: TachoSpec = TachoSpec()
    """The tacho of simulated recordings."""
    loads: tuple[NamedLoad, ...] = ()
    """Named torques. Calibration adds those that it fitted."""
    serial: int = Field(0, ge=0)
    """Which unit of this design it is: the seed of its tooth errors."""

    @property
    def gears(self) -> dict[str, Gear]:
        """Every gear by its name, in order from the input."""
        return {gear.name: gear for stage in self.stages for gear in stage.gears}

    @property
    def accelerometers(self) -> tuple[Sensor, ...]:
        """`sensors`, or the default one."""
        return self.sensors or (Sensor(name="sensor", near=next(iter(self.gears))),)

    def stage_of(self, gear: str) -> AnyStage:
        """The stage that a gear belongs to."""
        self.check_gear(gear, ())
        return next(stage for stage in self.stages if any(member.name == gear for member in stage.gears))

    def check_gear(self, name: str | None, at: tuple[str | int, ...]) -> None:
        """Refuse a name that is no gear of this gearbox, blaming the key `at`."""
        if name is not None and name not in self.gears:
            raise BadKeyError(at, f'"{name}" is not a gear of this gearbox. {suggest(name, self.gears)}')

    def torque_of(self, torque: float | str) -> float:
        """A torque in N·m as it is, or that of a named load."""
        if not isinstance(torque, str):
            return torque
        loads = {load.name: load.torque for load in self.loads}
        if torque not in loads:
            remedy = suggest(torque, loads) if loads else 'Write a torque such as "40 N*m", or calibrate it first.'
            raise InputError(f'the gearbox has no load named "{torque}". {remedy}')
        return loads[torque]

    @field_validator("stages")
    @classmethod
    def _number_stages(cls, stages: tuple[AnyStage, ...]) -> tuple[AnyStage, ...]:
        return tuple(
            stage if "name" in stage.model_fields_set else stage.model_copy(update={"name": f"stage_{number}"})
            for number, stage in enumerate(stages, 1)
        )

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        gears = [gear for stage in self.stages for gear in stage.gears]
        for key, parts in (
            ("stages", self.stages),
            ("stages", gears),
            ("sensors", self.sensors),
            ("loads", self.loads),
        ):
            names = [part.name for part in parts]
            if repeated := next((name for name in names if names.count(name) > 1), None):
                raise BadKeyError((key,), f'the name "{repeated}" is used twice. Give each its own.')
        for index, sensor in enumerate(self.sensors):
            self.check_gear(sensor.near, ("sensors", index, "near"))
        for index, bearing in enumerate(self.bearings.types):
            self.check_gear(bearing.shaft, ("bearings", "types", index, "shaft"))
        self.check_gear(self.tacho.shaft, ("tacho", "shaft"))
        return self
