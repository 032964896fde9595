"""Gearboxes that the real one might be: the twin's, with all that is not known about it drawn at random."""

import math
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.sizes import pitch_radius, with_defaults
from geartwin.simulation.spec import limits
from geartwin.simulation.spec.gearbox import Gearbox, HousingMode
from geartwin.simulation.spec.sensors import Sensor
from geartwin.simulation.spec.stages import BevelStage

_MODULE, _FACE_MODULES, _BEVEL_STIFFNESS = 2e-3, 10, 3e8  # stand in where a gearbox gives only its tooth counts
_LINE_LOAD = 4e7  # N per m of face and m of module: a steel gear at about half its rating
_SCATTER = {  # standard deviations of the logarithm
    "bearings.radial_stiffness": 0.5,
    "bearings.damping": 0.4,
    "housing.mass": 0.3,
    "housing.bolt_stiffness": 0.5,
    "motor.inertia": 0.5,
    "motor.coupling_stiffness": 0.5,
    "load.inertia": 0.5,
    "load.coupling_stiffness": 0.5,
}
_STAGE_SCATTER = {"stiffness_factor": 0.12, "damping": 0.4, "friction": 0.3}
_GRADE_SCATTER = 0.6
_GEOMETRY = ("module", "face_width", "angle", "shift", "endum", "bore", "rack_tip_radius")
_RINGING = 0.008  # s: the decay time of a mode at 1 kHz with 2 % damping
_FAINTEST = 0.2  # the model's own modes blur as much as echoes of this power
_CALIBRATED = 0.6  # of the scatter is left: a fit to healthy recordings says little of how damage shows


def simulable(gearbox: Gearbox, channels: tuple[str, ...] | None = None) -> Gearbox:
    """With ordinary sizes for any that are missing, and one sensor for each of these channels."""
    values: dict[str, Any] = {}
    for index, stage in enumerate(gearbox.stages):
        if isinstance(stage, BevelStage):
            values[f"stages[{index}].mesh_stiffness"] = stage.mesh_stiffness or _BEVEL_STIFFNESS
        else:
            module = stage.module or (stage.face_width or _MODULE * _FACE_MODULES) / _FACE_MODULES
            values[f"stages[{index}].module"] = module
            values[f"stages[{index}].face_width"] = stage.face_width or _FACE_MODULES * module
    if channels:
        gears, given = list(gearbox.gears), {sensor.name: sensor for sensor in gearbox.sensors}
        unused = [sensor for name, sensor in given.items() if name not in channels]
        spare = [
            Sensor(name="sensor", near=gears[-(index % 2)], direction="yyxxzz"[index % 6])
            for index in range(len(channels))
        ]
        others = iter([*unused, *spare])
        values["sensors"] = tuple(given.get(name) or next(others).with_values({"name": name}) for name in channels)
    return gearbox.with_values(values)


def ordinary_torque(gearbox: Gearbox) -> float:
    """At the input shaft, in N·m: what its first gear might well carry."""
    first = with_defaults(gearbox).stages[0]
    return float(_LINE_LOAD * first.module * first.face_width * pitch_radius(first, first.gears[0]))


def variant(gearbox: Gearbox, band: float, calibrated: bool, rng: np.random.Generator) -> Gearbox:
    """Its ranges drawn and its structure disturbed. One that is not calibrated gets housing modes below `band` Hz."""
    ranges = {path: value for path, value in gearbox.uncertain().items() if not path.endswith(_GEOMETRY)}
    drawn = with_defaults(gearbox.with_values({path: value.quantile(rng.random()) for path, value in ranges.items()}))
    share, scatter = _CALIBRATED if calibrated else 1.0, dict(_SCATTER)
    for index in range(len(drawn.stages)):
        scatter |= {f"stages[{index}].{key}": spread for key, spread in _STAGE_SCATTER.items()}
    values: dict[str, Any] = {
        path: drawn.value_at(path) * math.exp(share * spread * rng.standard_normal())
        for path, spread in scatter.items()
        if path not in ranges
    }
    for index, stage in enumerate(drawn.stages):
        if stage.accuracy_grade is not None:
            values[f"stages[{index}].accuracy_grade"] = stage.accuracy_grade + _GRADE_SCATTER * rng.standard_normal()
        for key in ("tip_relief", "crowning") if rng.random() < 0.5 * share else ():
            member = "sun" if stage.kind == "planetary" else "driver"
            path = f"stages[{index}].{member}.{key}"
            values[path] = drawn.value_at(path) + 1e-3 * stage.module * rng.exponential()
    count = 0 if calibrated else min(int(rng.integers(0, 7)), limits.HOUSING_MODES - len(drawn.housing.modes))
    modes = (
        HousingMode(
            frequency=band * rng.uniform(0.08, 1.1),
            damping=0.01 * 6 ** rng.random(),
            shape=tuple(rng.uniform(-1, 1, len(drawn.stages) + 1).tolist()),
        )
        for _ in range(count)
    )
    return drawn.with_values(values | {"housing.modes": (*drawn.housing.modes, *modes)})


def echoes(blur: float, channels: int, sample_rate: float, rng: np.random.Generator) -> Array | None:
    """Each sensor's impulse response through a housing of countless modes, which no lumped model has; or none.

    Such a housing keeps a recording at one speed from explaining one at another. So the echoes carry about the share
    `blur` of the power, as the machine's own recordings tell; any share, where they cannot.
    """
    ratio = 10 ** rng.uniform(-3, 0.5) if math.isnan(blur) else blur / max(1 - blur, 0.1) * 4 ** rng.uniform(-1, 1)
    if ratio < _FAINTEST:
        return None
    decay = _RINGING * 4 ** rng.uniform(-1, 0.5) * sample_rate
    length = math.ceil(4 * decay) + 1
    tails = rng.standard_normal((channels, length)) * np.exp(-np.arange(length) / decay)
    tails *= math.sqrt(ratio) / np.linalg.norm(tails, axis=1, keepdims=True)
    tails[:, 0] = 1
    return np.asarray(tails / math.sqrt(1 + ratio), np.float32)
