"""RUL by extrapolating a health index: how far each recording lies from the unit's first one, taken when new."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from geartwin.diagnosis.methods.scope import Scope
from geartwin.prognosis.degradation.history import History
from geartwin.prognosis.degradation.models import FleetModel
from geartwin.prognosis.indices.limits import Condition, Limits
from geartwin.prognosis.prognoser import Prognoser, age_of, in_order
from geartwin.prognosis.rul import Rul
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.units import HOUR

_NEARLY_NEW = 0.05  # of the longest life learnt from


@dataclass(frozen=True, eq=False)
class IndexPrognoser(Prognoser):
    """`fleet` models the index as a share of its limit, with ages in s. A subclass says what the index is."""

    index_name: ClassVar[str]

    scope: Scope
    limits: Limits
    fleet: FleetModel

    @abstractmethod
    def features(self, recording: Recording) -> Any:
        """What the index needs of a recording."""

    @abstractmethod
    def index(self, first: Any, features: Any) -> float:
        """From the features of the unit's first recording and of a later one."""

    def ruls(self, recordings: Sequence[Recording]) -> Iterator[Rul]:
        return (answer() for answer in self._answers(recordings))

    def rul(self, recordings: Sequence[Recording]) -> Rul:
        return list(self._answers(recordings))[-1]()

    def _answers(self, recordings: Sequence[Recording]) -> Iterator[Callable[[], Rul]]:
        ordered = in_order(recordings)
        if (age := age_of(ordered[0])) > _NEARLY_NEW * self.fleet.span and not ordered[0].replaced:
            raise InputError(
                f"The {self.name} model measures from a recording of the unit when new, but the first, "
                f"{ordered[0].name}, is from {age / HOUR:.4g} h. Add an earlier one, or use the twin's own model."
            )
        for number, recording in enumerate(ordered):
            condition = Condition.of(recording, self.scope.gearbox)
            if not number or recording.replaced:
                first, usual = self.features(recording), condition
                origin = age_of(recording) if recording.replaced else 0.0
                start, readings, skipped = age_of(recording) - origin, [], 0
            elif condition.matches(usual):
                readings.append((age_of(recording) - origin, self.index(first, self.features(recording))))
            else:
                skipped += 1
            facts = recording.unit_id, age_of(recording), origin, skipped, self.scope.notes(recording)
            yield partial(self._answer, readings, len(readings), start, usual, *facts)

    def _answer(
        self,
        readings: list[tuple[float, float]],
        count: int,
        start: float,
        condition: Condition,
        unit_id: str | None,
        age: float,
        origin: float,
        skipped: int,
        outside: tuple[str, ...],
    ) -> Rul:
        times, values = np.transpose(readings[:count] or [(start, self.fleet.least)])
        history = History.of(times, self.limits.shares(values, condition) if count else values, unit_id)
        answer = replace(self.fleet, threshold_scatter=self.limits.finals.at(condition)[1]).rul(history)
        notes, remaining = [*answer.notes, *(f"{note[0].upper()}{note[1:]}." for note in outside)], answer.remaining
        if skipped:
            notes.append(f"{skipped} recordings at another speed or load than the first are left out of the index.")
        if remaining and not math.isclose(age, origin + answer.age):
            remaining = remaining.after(age - origin - answer.age)
        (trend,) = answer.trends
        ahead = None if trend.forecast_ages is None else trend.forecast_ages + origin
        trend = replace(trend, name=f"{self.index_name} / its limit", ages=trend.ages + origin, forecast_ages=ahead)
        return replace(answer, age=age, remaining=remaining, notes=tuple(notes), trends=(trend,), in_seconds=True)
