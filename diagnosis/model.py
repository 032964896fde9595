"""The interface of every diagnosis method."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

from geartwin.diagnosis.examples import Examples
from geartwin.diagnosis.result import Diagnosis
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox


def check_false_alarm_rate(rate: float) -> None:
    """Refuse one that no threshold can have."""
    if not 0 < rate < 1:
        raise InputError(f"The false-alarm rate is {rate}. Give one between 0 and 1.")


@dataclass(frozen=True)
class Training:
    """What a method learns from.

    `measured` comes from the machine itself, or from whatever stands in for it; thresholds are set on it. `synthetic`
    holds simulated and surrogate recordings, which only resemble the machine.
    """

    gearbox: Gearbox
    measured: Examples = field(default_factory=Examples)
    synthetic: Examples = field(default_factory=Examples)
    seed: int = 0
    false_alarm_rate: float = 0.01
    workers: Workers = None
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        check_false_alarm_rate(self.false_alarm_rate)

    @property
    def examples(self) -> Examples:
        """The measured ones, then the synthetic ones."""
        return self.measured + self.synthetic


class Model(ABC):
    """A trained method. A subclass is a frozen dataclass of arrays, scalars, tuples, dicts and descriptions."""

    needs_faults: ClassVar[bool] = True
    """Whether it has nothing to learn from healthy examples alone."""
    needs_torch: ClassVar[bool] = False

    @classmethod
    @abstractmethod
    def train(cls, training: Training) -> Self:
        """Learn. A method's own settings are further keyword arguments, each with a default."""

    @abstractmethod
    def diagnose(self, recording: Recording) -> Diagnosis:
        """Judge one recording, by itself."""

    def renewed(self, healthy: Sequence[Recording] = ()) -> Self:
        """For a machine that was worked on, and has since given these recordings. Most methods have no baseline."""
        return self

    def asked_about(self, units: Collection[str | None]) -> Self:
        """As it judges recordings of these units. Healthy recordings that named no unit are of a sole one's machine."""
        return self

    def knows(self, unit_id: str | None) -> bool:
        """Whether it needs no baseline of this unit beyond what it has."""
        return True

    def diagnose_all(self, recordings: Iterable[Recording], workers: Workers = None) -> list[Diagnosis]:
        """Judge each recording."""
        return list(parallel_map(self.diagnose, recordings, workers))
