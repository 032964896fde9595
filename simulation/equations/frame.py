"""The energies of what carries the gears: housing, shafts, bearings, motor and load."""

import math

import sympy

from geartwin.simulation.dynamics.housing import MODE_DIRECTION
from geartwin.simulation.dynamics.layout import lay_out
from geartwin.simulation.dynamics.sizes import shaft_end, shaft_stiffness, with_defaults
from geartwin.simulation.dynamics.train import DRIVE_DAMPING, DRIVE_FREQUENCY
from geartwin.simulation.equations.geometry import BodyMotion, displacement
from geartwin.simulation.equations.lagrange import Energies, Expression
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

_LETTERS = {"x": "x", "y": "y", "z": "z", "tilt_x": "φx", "tilt_y": "φy", "turn": "θ"}
_SHAFT_LENGTH = 1.3  # in bearing spans
_INERTIA, _TORSION, _DAMPER = "kg·m²", "N·m/rad", "N·m·s/rad"


class Frame(Energies):
    """All of a gearbox but its meshes. Places are measured from the housing's centre."""

    def __init__(self, gearbox: Gearbox) -> None:
        super().__init__(gearbox.name)
        self.gearbox, self.sized, self.orders = gearbox, with_defaults(gearbox), kinematics(gearbox)
        self.layout = lay_out(gearbox, self.sized)
        self.origin = (self.layout.low + self.layout.high) / 2
        self.radial = self.parameter("k_r", self.sized.bearings.radial_stiffness, "N/m", "a bearing, radially")
        self.bolt = self.parameter("k_b", self.sized.housing.bolt_stiffness, "N/m", "a bolt, vertically")
        self.gears: dict[str, BodyMotion] = {}

    def body(self, key: str, tag: str, **inertias: Expression) -> BodyMotion:
        """Free in the motions that have an inertia."""
        return [
            self.coordinate(f"{key}.{motion}", f"{letter}_{tag}", inertias[motion]) if motion in inertias else 0
            for motion, letter in _LETTERS.items()
        ]

    def disc(self, key: str, mass: float, inertia: float, like: str | None = None) -> BodyMotion:
        """A body that moves in its plane."""
        tag = like or key
        m, turn = self.parameter(f"m_{tag}", mass, "kg", "mass"), self.inertia(tag, inertia)
        return self.body(key, key, x=m, y=m, turn=turn)

    def inertia(self, tag: str, value: float) -> Expression:
        return self.parameter(f"J_{tag}", value, _INERTIA, "inertia about z")

    def add_housing(self) -> None:
        housing, sizes = self.sized.housing, self.layout.high - self.layout.low
        mass = self.parameter("m_h", housing.mass, "kg", "mass of the housing")
        x, y, z = (
            self.parameter(f"B{a}", v, "m", f"the housing's size along {a}") for a, v in zip("xyz", sizes, strict=True)
        )
        # That of a thin-walled cube, drawn out to these sizes.
        about = [housing.mass * 5 / 36 * (sum(sizes**2) - size**2) for size in sizes]
        tilts = {
            f"tilt_{a}": self.parameter(f"I{a}_h", v, _INERTIA, f"inertia about {a}")
            for a, v in zip("xy", about[:2], strict=True)
        }
        self.housing = self.body("housing", "h", x=mass, y=mass, z=mass, **tilts, turn=self.inertia("h", about[2]))
        for corner in ((side * x / 2, -y / 2, end * z / 2) for side in (-1, 1) for end in (-1, 1)):
            for stretch, stiffness in zip(
                displacement(self.housing, corner), (self.bolt / 2, self.bolt, self.bolt / 2), strict=True
            ):
                self.spring(stretch, stiffness)
        self.modes = []
        for n, mode in enumerate(housing.modes, 1):
            mass = self.parameter(f"m_η{n}", mode.mass, "kg", "mass of a housing mode")
            rate = self.parameter(f"ω_η{n}", 2 * math.pi * mode.frequency, "rad/s", "its frequency")
            self.modes.append(self.coordinate(f"housing.mode_{n}", f"η{n}", mass))
            self.spring(self.modes[-1], mass * rate**2)

    def add_shaft(self, shaft: int) -> None:
        """A rigid rod with its gears, each of which also turns by itself, in two bearings."""
        stages = [(i, stage) for i, stage in enumerate(self.sized.stages) if stage.kind != "planetary"]
        gears = [(i, s.driven if i < shaft else s.driver) for i, s in stages if i in (shaft - 1, shaft)]
        if not gears:
            return
        bearings, bore = self.sized.bearings, min(gear.bore for _, gear in gears)
        length = _SHAFT_LENGTH * bearings.span
        rod = self.sized.material.density * length * math.pi * bore**2 / 4
        parts = [
            (rod, 0.0, rod * length**2 / 12),
            *((g.mass, self.layout.planes[i][2], g.inertia / 2) for i, g in gears),
        ]
        total, moment = sum(m for m, _, _ in parts), sum(m * z for m, z, _ in parts)
        about_centre = sum(own + m * z**2 for m, z, own in parts) - moment**2 / total
        mass = self.parameter(f"m_{shaft}", total, "kg", f"mass of shaft {shaft} with its gears")
        tilt = self.parameter(f"I_{shaft}", about_centre, _INERTIA, "its inertia about x and y")
        centre = self.parameter(f"Z_{shaft}", moment / total, "m", "its centre of mass")
        body = self.body(f"shaft_{shaft}", str(shaft), x=mass, y=mass, z=mass, tilt_x=tilt, tilt_y=tilt)
        for index, gear in gears:
            plane = self.parameter(
                f"Z_{self.sized.stages[index].name}", self.layout.planes[index][2], "m", "the stage's plane"
            )
            turn = self.coordinate(f"{gear.name}.turn", f"θ_{gear.name}", self.inertia(gear.name, gear.inertia))
            x, y, z = displacement(body, (0, 0, plane - centre))
            self.gears[gear.name] = [
                self.define(f"x_{gear.name}", x),
                self.define(f"y_{gear.name}", y),
                z,
                *body[3:5],
                turn,
            ]

        place = self.layout.shafts[shaft] - self.origin
        axis = [
            self.parameter(f"{a}_{shaft}", v, "m", f"the axis of shaft {shaft}")
            for a, v in zip("XY", place[:2], strict=True)
        ]
        span = self.parameter("L", bearings.span, "m", "between a shaft's bearings")
        axial = self.parameter("k_a", bearings.axial_stiffness, "N/m", "a bearing, axially")
        flexure = sum(
            self.parameter(f"S{n}_{shaft}", mode.shape[shaft], "", f"housing mode {n} at shaft {shaft}") * amplitude
            for n, (mode, amplitude) in enumerate(zip(self.sized.housing.modes, self.modes, strict=True), 1)
        )
        for end, z in (("a", -span / 2), ("b", span / 2)):
            seat = (
                displacement(self.housing, (*axis, z))
                + sympy.Matrix(MODE_DIRECTION).applyfunc(sympy.nsimplify) * flexure
            )
            stretches = displacement(body, (0, 0, z - centre)) - seat
            for a, stretch, stiffness in zip("xyz", stretches, (self.radial, self.radial, axial), strict=True):
                self.spring(self.define(f"u{a}_{shaft}{end}", stretch), stiffness)

    def join(self, ends: list[tuple[Expression, Expression]]) -> None:
        """The shafts between the stages, the motor with its drive, and the load."""
        sized, stages = self.sized, self.sized.stages
        for shaft in range(1, len(ends)):
            diameter = min(shaft_end(stages[shaft - 1], True)[0], shaft_end(stages[shaft], False)[0])
            twist = shaft_stiffness(self.gearbox, diameter, sized.bearings.span / (len(ends) + 1))
            self.spring(
                ends[shaft - 1][1] - ends[shaft][0],
                self.parameter(f"k_{shaft}", twist, _TORSION, f"shaft {shaft}, in torsion"),
            )
        turns = {}
        for name, end in (("motor", ends[0][0]), ("load", ends[-1][1])):
            part = getattr(sized, name)
            turns[name] = self.coordinate(f"{name}.turn", f"θ_{name}", self.inertia(name, part.inertia))
            damper = 2 * part.damping * math.sqrt(part.coupling_stiffness * part.inertia)
            stiffness = self.parameter(f"k_{name}", part.coupling_stiffness, _TORSION, "its coupling")
            self.spring(turns[name] - end, stiffness, self.parameter(f"c_{name}", damper, _DAMPER, "its coupling"))
        ratio = self.parameter("i", float(1 / self.orders.shafts[-1]), "", "input speed over output speed")
        self.work.append((self.known.torque, -ratio * turns["load"]))

        rotors: list[tuple[float, Expression]] = [
            (sized.motor.inertia, 1),
            (sized.load.inertia, self.orders.shafts[-1]),
        ]
        rotors += [(gear.inertia, self.orders.gears[name].rotation) for name, gear in sized.gears.items()]
        inertia, meaning = sum(own * speed**2 for own, speed in rotors), "ties the motor to the prescribed angle"
        stiffness = self.parameter("k_drive", inertia * DRIVE_FREQUENCY**2, _TORSION, meaning)
        self.spring(
            turns["motor"],
            stiffness,
            self.parameter("c_drive", 2 * DRIVE_DAMPING * inertia * DRIVE_FREQUENCY, _DAMPER, meaning),
        )
