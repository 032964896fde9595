"""Recordings with their truths."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.truth import Truth


@dataclass(frozen=True, repr=False)
class Examples:
    """Labelled recordings. `take` and `+` read none, so the recordings may be a sequence that reads on demand."""

    recordings: Sequence[Recording] = ()
    truths: Sequence[Truth] = ()

    def __post_init__(self) -> None:
        if len(self.recordings) != len(self.truths):
            raise InputError(
                f"There are {len(self.recordings)} recordings but {len(self.truths)} truths. Give one each."
            )
        if (index := next((index for index, truth in enumerate(self.truths) if truth is None), None)) is not None:
            raise InputError(f'{self.recordings[index].name} has no label. Give it a "label" or a "case".')

    def __len__(self) -> int:
        return len(self.truths)

    def __repr__(self) -> str:
        return f"Examples({len(self)} recordings of {len({truth.case for truth in self.truths})} cases)"

    def __add__(self, other: "Examples") -> "Examples":
        places = [(part.recordings, index) for part in (self, other) for index in range(len(part))]
        return Examples(_Gathered(places), (*self.truths, *other.truths))

    def take(self, indices: Iterable[int]) -> "Examples":
        """Those at these places."""
        places = [(self.recordings, int(index)) for index in indices]
        return Examples(_Gathered(places), tuple(self.truths[index] for _, index in places))

    def healthy(self) -> "Examples":
        """Those that are labelled healthy."""
        return self.take(index for index, truth in enumerate(self.truths) if truth.state == "healthy")


def evenly(count: int, most: int) -> list[int]:
    """At most so many of `count` places, spread from the first to the last."""
    return np.linspace(0, count - 1, min(count, most), dtype=int).tolist()


@dataclass(frozen=True)
class _Gathered(Sequence[Recording]):
    places: list[tuple[Sequence[Recording], int]]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Gathered(self.places[index])
        source, place = self.places[index]
        return source[place]
