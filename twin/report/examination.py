"""All that a report says of one unit, gathered in one pass over its recordings."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from geartwin.diagnosis.analysis import Analysis, analyze
from geartwin.diagnosis.baseline import alike
from geartwin.diagnosis.indicators import Indicators
from geartwin.diagnosis.model import Model
from geartwin.diagnosis.result import HEALTHY, Diagnosis
from geartwin.fleet import Unit
from geartwin.prognosis.rul import Rul
from geartwin.recordings import known_of
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox


@dataclass(frozen=True, eq=False)
class Measurement:
    """What is kept of a recording, in SI. One that is unfit has a `problem`.

    Measurements with the same `condition` can be compared: they share their channels, speed and load, and no
    maintenance lies between them.
    """

    name: str
    age: float | None = None
    speed: float | None = None
    torque: float | None = None
    load: str | None = None
    maintenance: bool = False
    condition: int | None = None
    indicators: Indicators | None = field(default=None, repr=False)
    diagnosis: Diagnosis | None = None
    notes: tuple[str, ...] = ()
    problem: str | None = None


@dataclass(frozen=True, eq=False)
class Examination:
    """`measurements` are oldest first. `latest` is the analysis of the last that is fit, and `earlier` that of the
    first at the same speed and load. `no_rul` says why a twin that is trained for it gave no `rul`.
    """

    unit_id: str | None
    measurements: tuple[Measurement, ...] = field(repr=False)
    rul: Rul | None
    no_rul: str | None
    latest: Analysis | None = field(repr=False)
    earlier: Analysis | None = field(repr=False)

    @property
    def usable(self) -> list[Measurement]:
        return [each for each in self.measurements if not each.problem]

    @property
    def diagnosis(self) -> Diagnosis | None:
        """Of the last recording that is fit."""
        return next((each.diagnosis for each in reversed(self.usable)), None)

    @property
    def abnormal(self) -> list[Measurement]:
        """The latest recordings that are abnormal, in an unbroken run; the latest first."""
        return list(takewhile(lambda each: each.diagnosis and each.diagnosis.state != HEALTHY, reversed(self.usable)))

    @property
    def alarm(self) -> bool:
        return len(self.abnormal) >= 3

    @property
    def age(self) -> float | None:
        return self.measurements[-1].age


def examine(
    gearbox: Gearbox, diagnoser: Model | None, ask_rul: Callable[[Unit], list[list[Rul]]] | None, unit: Unit
) -> Examination:
    """An unfit recording is named and left out."""
    unit_id, recordings = unit
    reader, rul, no_rul = _Reader(recordings, gearbox, diagnoser), None, None
    try:
        rul = ask_rul((unit_id, reader))[0][-1] if ask_rul else None
    except InputError as error:
        no_rul = str(error)
    return Examination(unit_id, reader.finish(), rul, no_rul, *reader.pair())


class _Reader(Sequence[Recording]):
    """Hands the recordings on, oldest first, and measures each as it passes: none is read twice, and none is held."""

    def __init__(self, recordings: Sequence[Recording], gearbox: Gearbox, diagnoser: Model | None) -> None:
        self._recordings, self._gearbox, self._diagnoser = recordings, gearbox, diagnoser
        self._known = known_of(recordings)
        self._order = list(range(len(recordings)))
        if all(each["age"] is not None for each in self._known):
            self._order.sort(key=lambda index: self._known[index]["age"])
        self._measurements: dict[int, Measurement] = {}
        self._firsts: dict[int, Analysis] = {}
        self._latest: Analysis | None = None
        self._condition = -1

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, place: Any) -> Any:
        index = self._order[place]
        if place in self._measurements:
            return self._recordings[index]
        given = self._known[index]
        known = {key: given[key] for key in ("name", "age", "speed", "torque", "load")}
        known["maintenance"] = bool(given.get("maintenance") or given.get("replaced"))
        if known["maintenance"]:
            self._firsts.clear()
        recording = None
        try:
            recording = self._recordings[index]
            self._measurements[place] = Measurement(**known | self._measure(recording, place))
        except InputError as error:
            self._measurements[place] = Measurement(**known, problem=str(error))
            if recording is None:
                raise
        return recording

    def finish(self) -> tuple[Measurement, ...]:
        """Measure those that nobody asked for."""
        for place in range(len(self)):
            if place not in self._measurements:
                with suppress(InputError):
                    self[place]
        return tuple(self._measurements.values())

    def pair(self) -> tuple[Analysis | None, Analysis | None]:
        """The latest analysis, and the first that it can be compared with."""
        first = self._firsts.get(self._condition)
        return self._latest, None if first is self._latest else first

    def _measure(self, recording: Recording, place: int) -> dict[str, Any]:
        analysis = analyze(recording, self._gearbox)
        diagnosis = self._diagnoser.diagnose(recording) if self._diagnoser else None
        self._condition = next((key for key, first in self._firsts.items() if alike(analysis, first)), place)
        self._firsts.setdefault(self._condition, analysis)
        self._latest = analysis
        found = {key: getattr(analysis, key) for key in ("speed", "indicators", "notes")}
        return found | {"condition": self._condition, "diagnosis": diagnosis}
