"""What really was the case when a recording was taken. It travels beside the recording, never inside it."""

from dataclasses import dataclass

from geartwin.simulation.spec.faults import Health


@dataclass(frozen=True)
class Truth:
    """The faults present and, for a recording from a life, that life's length.

    `life` and `rul` are in s. A `censored` unit outlasted the horizon, so they are lower bounds.
    """

    faults: Health = ()
    life: float | None = None
    rul: float | None = None
    censored: bool = False

    @property
    def state(self) -> str:
        return "faulty" if self.faults else "healthy"

    @property
    def kind(self) -> str:
        """Of the first fault, which leads a compound one."""
        return self.faults[0].kind if self.faults else "healthy"

    @property
    def gear(self) -> str | None:
        return self.faults[0].gear if self.faults else None

    @property
    def severity(self) -> float:
        return self.faults[0].severity if self.faults else 0.0
