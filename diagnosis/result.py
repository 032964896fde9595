"""What a diagnosis method says of one recording."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, get_args

from geartwin.simulation.shown import Shown
from geartwin.simulation.spec.faults import Fault
from geartwin.simulation.spec.quantities import quantity_of
from geartwin.simulation.spec.units import typeset

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEALTHY, FAULTY, UNKNOWN = "healthy", "faulty", "unknown"
_SIZES = {
    fault.model_fields["kind"].default: (fault.size_key, quantity_of(fault, fault.size_key))
    for fault in get_args(get_args(Fault)[0])
}


def verdict_of(kind: str, gear: str | None) -> str:
    """Such as "healthy", "crack on wheel" or "unknown"."""
    return f"{kind} on {gear}" if gear else kind


@dataclass(frozen=True)
class Diagnosis(Shown):
    """The verdict on one recording. What a method cannot tell is None or empty."""

    state: str
    """One of healthy and faulty; unknown only for a case that was trained by its name, with no label."""
    score: float
    """Grows with the departure from health, on the method's own scale. It ranks recordings for a ROC curve."""
    gear: str | None = None
    """The gear that is blamed."""
    kind: str = UNKNOWN
    """Of the fault; "healthy" if there is none, and "unknown" if it fits none that the method knows."""
    severity: float | None = None
    """The fault's size in SI."""
    severity_interval: tuple[float, float] | None = None
    """Holds the true size nine times in ten."""
    case: str | None = None
    """The likeliest of the health states that the method was trained on, named as `Truth.case` names them."""
    probabilities: dict[str, float] = field(default_factory=dict)
    """Of each alternative, adding up to 1. A key is a case, "healthy", "unknown", or such as "crack on wheel"."""
    evidence: tuple[str, ...] = ()
    """What the verdict rests on, strongest first."""
    notes: tuple[str, ...] = ()
    """Reasons for caution, such as a speed outside those that the method knows."""
    name: str = "recording"
    rival: str | None = None
    """Another gear that is nearly as likely to have the fault."""
    tooth: int | None = None
    """Of a fault on single teeth. With no index pulse the count starts at any tooth, but at the same one each time."""
    teeth: dict[str, tuple[float, ...]] = field(default_factory=dict)
    """For each gear and each of its teeth, the power of what is new since it was healthy, over the gear's mean."""
    departures: dict[str, float] = field(default_factory=dict)
    """The features that depart most from health, in standard deviations."""

    def __post_init__(self) -> None:
        if self.state == HEALTHY:
            object.__setattr__(self, "kind", HEALTHY)

    @property
    def verdict(self) -> str:
        """Such as "healthy", "crack on wheel" or "unknown"."""
        return verdict_of(self.kind, self.gear)

    @property
    def hedged_verdict(self) -> str:
        """Such as "wear on wheel or pinion", where two gears cannot be told apart."""
        return f"{self.verdict} or {self.rival}" if self.rival else self.verdict

    @property
    def doubt(self) -> str | None:
        """Why it is called healthy although a fault is likelier, if that is so."""
        if self.state == HEALTHY and self.probabilities.get(HEALTHY, 1.0) < 0.5:
            return "it is under the alarm's threshold, but a fault that hardly shows would look the same"
        return None

    def size_text(self) -> str:
        """Such as "depth 2.1 mm (1.6 to 2.7 mm)"; empty if there is no size."""
        if not (self.severity and math.isfinite(self.severity)):
            return ""
        key, quantity = _SIZES.get(self.kind, ("size", None))
        size, *ends = (
            typeset(quantity.show(float(f"{value:.2g}"))) if quantity else f"{value:.3g}"
            for value in (self.severity, *(self.severity_interval or ()))
        )
        if key == "count":
            key, size = size, "tooth" if size == "1" else "teeth"
        return f"{key} {size}" + (f" ({ends[0].split()[0]} to {ends[1]})" if len(set(ends)) > 1 else "")

    def plot(self) -> "Figure":
        """The likeliest answers, the features that depart most, and what is new at each gear's teeth."""
        from geartwin.plots.diagnosis import plot_diagnosis

        return plot_diagnosis(self)

    def __repr__(self) -> str:
        verdict = "abnormal, of no known kind" if self.verdict == UNKNOWN else self.hedged_verdict
        return f"Diagnosis({self.name}: {'; '.join(filter(None, [verdict, self.size_text(), *self.notes]))})"
