"""What really was the case when a recording was taken. It travels beside the recording, never inside it."""

import math
from dataclasses import dataclass

from geartwin.simulation.spec.faults import GearFault, Health


@dataclass(frozen=True)
class UnsizedFault:
    """A fault whose size nobody measured. Its gear may be unknown too, and its kind may be "unknown"."""

    kind: str
    gear: str | None = None

    @property
    def severity(self) -> float:
        return math.nan


@dataclass(frozen=True)
class Truth:
    """The faults present and, for a recording from a life, that life's length.

    `faults` can be simulated; `unsized` are known by kind and gear only, so ask `state` whether it is healthy. `name`
    is the user's own name for the case. If that is all there is, the truth is not `labelled` and its state is
    "unknown". `life` and `rul` are in s. A `censored` unit outlasted the horizon, so they are lower bounds.
    """

    faults: Health = ()
    life: float | None = None
    rul: float | None = None
    censored: bool = False
    unsized: tuple[UnsizedFault, ...] = ()
    name: str | None = None
    labelled: bool = True

    @property
    def all_faults(self) -> tuple[GearFault | UnsizedFault, ...]:
        """Sized ones first. The first leads a compound fault."""
        return (*self.faults, *self.unsized)

    @property
    def state(self) -> str:
        """One of healthy, faulty and unknown."""
        return "faulty" if self.all_faults else "healthy" if self.labelled else "unknown"

    @property
    def kind(self) -> str:
        """Of the leading fault."""
        return (self.faults or self.unsized)[0].kind if self.all_faults else self.state

    @property
    def gear(self) -> str | None:
        return self.all_faults[0].gear if self.all_faults else None

    @property
    def severity(self) -> float:
        """Of the leading fault, in SI; NaN if it is not known."""
        return self.all_faults[0].severity if self.all_faults else 0.0 if self.labelled else math.nan

    @property
    def case(self) -> str:
        """One text for each distinct health state: the class to tell apart from the others."""
        return self.name or " + ".join(sorted(map(_text, self.all_faults))) or self.state


def _text(fault: GearFault | UnsizedFault) -> str:
    if isinstance(fault, UnsizedFault):
        name = "fault" if fault.kind == "unknown" else fault.kind
        return f"{name} on {fault.gear}" if fault.gear else name
    changed = {key: value for key, value in fault if value != type(fault).model_fields[key].default}
    sizes = ", ".join(
        f"{key} {value:.6g}" if isinstance(value, float) else f"{key} {value}".replace(",)", ")")
        for key, value in changed.items()
        if key not in ("gear", "profile")
    )
    return f"{dict(fault)['kind']} on {fault.gear}" + (f" ({sizes})" if sizes else "")
