"""Which parameters are fitted, and the unit cube over their ranges in which the search moves."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from geartwin.identification.calibration.sensors import without_curves
from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.sizes import pitch_radius, with_defaults
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.gearbox import Gearbox, NamedLoad
from geartwin.simulation.spec.quantities import Quantity, quantity_of
from geartwin.simulation.spec.stages import BevelStage
from geartwin.simulation.spec.uncertain import Between, Uncertain, Uniform

PRIOR_SPREAD = 12**-0.5
"""The standard deviation of a uniform coordinate."""

_MODULE, _FACE_WIDTH = Between(1e-3, 4e-3), Between(8e-3, 40e-3)
_LINE_LOADS = (2e6, 1e8)  # N per m of face and m of module: from barely loaded to fully rated
_DAMPING = Between(0.01, 0.3)


@dataclass(frozen=True, eq=False)
class Freedom:
    """A gearbox with no range left in it, and the ranges that are fitted, by path."""

    base: Gearbox
    ranges: dict[str, Uncertain]

    @classmethod
    def of(cls, gearbox: Gearbox, loads: Iterable[float | str]) -> Self:
        """The gearbox's own ranges or, if it has none, the usual ones; and the unknown torques among `loads`.

        The structure's damping is free unless it is given: where a real housing lacks the model's resonances, it is
        what flattens them.
        """
        ranges = gearbox.uncertain()
        base = gearbox.with_values({path: float(value) for path, value in ranges.items()})
        torques = [f"loads[{index}].torque" for index, load in enumerate(gearbox.loads) if load.name in set(loads)]
        own = {path: value for path, value in ranges.items() if not path.startswith("loads[")}
        free = (own or _usual_ranges(base)) | {path: ranges[path] for path in torques if path in ranges}
        if "damping" not in gearbox.bearings.model_fields_set:
            free["bearings.damping"] = _DAMPING
        return cls(without_curves(base), free)

    @property
    def start(self) -> Array:
        """The middle; a little off it, so that two loads with one range differ."""
        return 0.5 + 1e-3 * np.arange(len(self.ranges))

    @property
    def loads(self) -> tuple[str, ...]:
        """The names of those that are fitted."""
        return tuple(load.name for i, load in enumerate(self.base.loads) if f"loads[{i}].torque" in self.ranges)

    def gearbox(self, point: Array) -> Gearbox:
        """The gearbox at a point of the cube."""
        places = zip(self.ranges.items(), point.tolist(), strict=True)
        return self.base.with_values({path: float(value.quantile(at)) for (path, value), at in places})

    def name(self, path: str) -> str:
        """As it is reported: a load goes by its name."""
        return re.sub(r"^loads\[(\d+)]\.torque$", lambda found: f"loads.{self.base.loads[int(found[1])].name}", path)

    def quantity(self, path: str) -> Quantity:
        """The unit of the value at a path."""
        owner, _, key = re.sub(r"(\[\d+])+$", "", path).rpartition(".")
        return quantity_of(type(self.base.value_at(owner)), key) or Quantity("", "")


def prior_costs(points: Array) -> Array:
    """−log of a Gaussian that stands in for the cube, so that what the data leave open stays near its middle."""
    return np.square((points - 0.5) / PRIOR_SPREAD).sum(axis=-1) / 2


def _usual_ranges(gearbox: Gearbox) -> dict[str, Uncertain]:
    sized = with_defaults(gearbox)
    ranges: dict[str, Uncertain] = {}
    for path in ("bearings.radial_stiffness", "housing.bolt_stiffness"):
        ranges[path] = Between(sized.value_at(path) / 5, sized.value_at(path) * 5)
    ranges["bearings.damping"] = _DAMPING
    for index, stage in enumerate(gearbox.stages):
        ranges[f"stages[{index}].stiffness_factor"] = Between(stage.stiffness_factor / 2, stage.stiffness_factor * 2)
        ranges[f"stages[{index}].damping"] = _DAMPING
        if (grade := stage.accuracy_grade) is not None and not isinstance(stage, BevelStage):
            ranges[f"stages[{index}].accuracy_grade"] = Uniform(max(grade - 4, -10), min(grade + 4, 12))
    return ranges


def with_geometry(gearbox: Gearbox, notes: list[str]) -> Gearbox:
    """A module or a face width that is not given becomes a wide range."""
    missing = {
        f"stages[{index}].{key}": usual
        for index, stage in enumerate(gearbox.stages)
        for key, usual in (("module", _MODULE), ("face_width", _FACE_WIDTH))
        if getattr(stage, key) is None and not isinstance(stage, BevelStage)
    }
    if missing:
        notes.append("Modules and face widths that are not given were fitted within 1 to 4 mm and 8 to 40 mm.")
    return gearbox.with_values(missing)


def with_loads(
    gearbox: Gearbox, given: Iterable[NamedLoad], fitted: Sequence[float | str], scored: Sequence[float | str]
) -> Gearbox:
    """With the `given` loads, and a wide range for any other that a `fitted` recording names."""
    loads = {load.name: load for load in (*gearbox.loads, *given)}
    first = with_defaults(gearbox).stages[0]
    torque = first.module * first.face_width * pitch_radius(first, first.gears[0])
    usual = Between(*(float(torque * load) for load in _LINE_LOADS))
    for name in fitted:
        if isinstance(name, str):
            loads.setdefault(name, NamedLoad(name=name, torque=usual))
    if unknown := next((name for name in scored if isinstance(name, str) and name not in loads), None):
        raise InputError(
            f'The recordings to validate on have the load "{unknown}", which none of the fitted ones has. '
            "Give its torque, under `loads` or with the recordings."
        )
    return gearbox.model_copy(update={"loads": tuple(loads.values())})
