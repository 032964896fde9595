"""What a diagnosis method says of one recording."""

import math
from dataclasses import dataclass, field

HEALTHY, FAULTY, UNKNOWN = "healthy", "faulty", "unknown"


def verdict_of(kind: str, gear: str | None) -> str:
    """Such as "healthy", "crack on wheel" or "unknown"."""
    return f"{kind} on {gear}" if gear else kind


@dataclass(frozen=True)
class Diagnosis:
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

    def __post_init__(self) -> None:
        if self.state == HEALTHY:
            object.__setattr__(self, "kind", HEALTHY)

    @property
    def verdict(self) -> str:
        """Such as "healthy", "crack on wheel" or "unknown"."""
        return verdict_of(self.kind, self.gear)

    def __repr__(self) -> str:
        parts = ["abnormal, of no known kind" if self.verdict == UNKNOWN else self.verdict]
        if self.severity and math.isfinite(self.severity):
            span = " ({:.3g} to {:.3g})".format(*self.severity_interval) if self.severity_interval else ""
            parts.append(f"size {self.severity:.3g}{span} in SI")
        return f"Diagnosis({self.name}: {'; '.join([*parts, *self.notes])})"
