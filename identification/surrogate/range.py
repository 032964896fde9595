"""The speeds, torques and fault sizes that a surrogate was identified over, and will not leave."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from pydantic import ValidationError

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.faults import GearFault, Health
from geartwin.simulation.spec.units import RPM
from geartwin.simulation.truth import Truth

_SLACK = 0.03  # of the speed and the torque: a motor's slip


class Point(NamedTuple):
    """In rad/s, in N·m, and the fault's size in SI, 0 for none."""

    speed: float
    torque: float
    severity: float


@dataclass(frozen=True)
class Range:
    """`fault` holds the one fault whose size is the severity, or nothing for a healthy machine."""

    lowest: tuple[float, float, float]
    highest: tuple[float, float, float]
    fault: Health = ()

    @classmethod
    def of(cls, points: Sequence[Point], fault: Health) -> Self:
        return cls(tuple(np.min(points, axis=0).tolist()), tuple(np.max(points, axis=0).tolist()), fault)

    def scaled(self, point: Point, what: str = "The surrogate's point") -> Array:
        """From 0 to 1 along each axis, with speed and torque in logs. Refuses a point outside."""
        axes = ("speed", " rpm", 1 / RPM, _SLACK), ("torque", " N·m", 1, _SLACK), ("severity", " (SI)", 1, 1e-9)
        for (name, unit, factor, slack), value, low, high in zip(axes, point, self.lowest, self.highest, strict=True):
            if not low * (1 - slack) <= value <= high * (1 + slack):
                raise InputError(
                    f"{what} has a {name} of {value * factor:.4g}{unit}, outside the {low * factor:.4g} to "
                    f"{high * factor:.4g}{unit} that the surrogate was identified over. Identify it over a wider range."
                )
        values = np.array([point, self.lowest, self.highest])
        values[:, :2] = np.log(values[:, :2] + [0, 0.1 * self.highest[1] + 1e-9])
        spans = np.maximum(values[2] - values[1], [10 * _SLACK, 10 * _SLACK, 1e-300])
        return (values[0] - values[1]) / spans

    def health(self, severity: float | str) -> Health:
        """The fault at this size, such as "0.5 mm"."""
        if severity == 0:
            return ()
        if not self.fault:
            raise InputError(f"The severity is {severity}, but this surrogate knows only the healthy machine. Give 0.")
        (fault,) = self.fault
        try:
            return (fault.model_validate({**dict(fault), fault.size_key: severity}),)
        except ValidationError as error:
            raise InputError(f"The severity is {severity}: {error.errors()[0]['msg']}") from None


def one_fault(truths: Sequence[Truth], known: Health = ()) -> Health:
    """The fault that all these truths have, if any, in sizes of their own."""
    for truth in truths:
        known = known or truth.faults[:1]
        if truth.unsized or not truth.labelled or any(_unsized(fault) != _unsized(known[0]) for fault in truth.faults):
            raise InputError(
                f'A surrogate covers the healthy machine and one fault of known sizes, so it cannot take "{truth.case}"'
                f"{f' beside {Truth(known).case}' if known else ''}. Make one surrogate for each fault."
            )
    return known


def _unsized(fault: GearFault) -> dict[str, object]:
    return {key: value for key, value in fault if key not in (fault.size_key, "tooth")}
