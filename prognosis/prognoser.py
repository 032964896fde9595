"""The interface of a model that learns from lives, and then tells the RUL from a unit's recordings."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

from geartwin.prognosis.rul import Rul
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.truth import Truth


@dataclass(frozen=True)
class Lives:
    """What a prognoser learns from: recordings with `unit_id` and `age`, and beside each the truth of its life."""

    gearbox: Gearbox
    recordings: Sequence[Recording]
    truths: Sequence[Truth]
    workers: Workers = None
    progress: Progress = no_progress


class Prognoser(ABC):
    """A subclass is a frozen dataclass of plain values, so that it can be stored."""

    name: ClassVar[str]

    @classmethod
    @abstractmethod
    def train(cls, lives: Lives) -> Self:
        """Learn how the gearbox ages. A subclass may take settings of its own."""

    @abstractmethod
    def ruls(self, recordings: Sequence[Recording]) -> Iterator[Rul]:
        """For one unit, the answer after each recording in order of age. None depends on a later recording."""

    def rul(self, recordings: Sequence[Recording]) -> Rul:
        """The answer at the last recording."""
        return deque(self.ruls(recordings), maxlen=1)[0]


def age_of(recording: Recording) -> float:
    """Its age, which an RUL cannot do without."""
    if recording.age is None:
        raise InputError(f'{recording.name} has no age. Give its operating time in the manifest, as in "age: 120 h".')
    return recording.age


def in_order(recordings: Sequence[Recording]) -> list[Recording]:
    """One unit's recordings, sorted by age."""
    ordered = sorted(recordings, key=age_of)
    if not ordered:
        raise InputError("An RUL needs a recording, and there is none. Give at least one.")
    if len(units := {str(recording.unit_id) for recording in ordered}) > 1:
        raise InputError(f"These recordings are of {len(units)} units, such as {min(units)}. Give those of one unit.")
    return ordered
