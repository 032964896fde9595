"""All that a report says of one unit: its analyses, its diagnoses and its RUL, from one reading of its recordings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from geartwin.diagnosis.analysis.indicators import Indicators
from geartwin.diagnosis.analysis.recording import Analysis, analyze
from geartwin.diagnosis.analysis.verdict import alike
from geartwin.diagnosis.model import Model
from geartwin.diagnosis.result import Diagnosis
from geartwin.diagnosis.series import Alarm, Series, diagnose_series
from geartwin.fleet import Unit
from geartwin.prognosis.rul import Rul
from geartwin.recordings import known_of
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

_HELD_VALUES = 1 << 25  # of one unit, at most 256 MB; what is beyond that is read again for each use


@dataclass(frozen=True, eq=False)
class Measurement:
    """What is kept of a recording, in SI. One that is unfit has a `problem`.

    Measurements with the same `condition` can be compared: they share their channels, speed and load, and no
    maintenance lies between them.
    """

    name: str
    age: float | None
    speed: float | None
    torque: float | None
    load: str | None
    maintenance: bool
    diagnosis: Diagnosis | None
    problem: str | None
    condition: int | None = None
    indicators: Indicators | None = field(default=None, repr=False)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Examination:
    """`measurements` are oldest first. `latest` is the analysis of the last that is fit, and `earlier` that of the
    first at the same speed and load. `no_rul` says why a twin that is trained for it gave no `rul`.
    """

    unit_id: str | None
    gearbox: Gearbox = field(repr=False)
    series: Series
    rul: Rul | None
    no_rul: str | None
    measurements: tuple[Measurement, ...] = field(repr=False)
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
    def alarm(self) -> Alarm | None:
        """That which still stands."""
        return next((each for each in self.series.alarms if each.stands), None)

    @property
    def finding(self) -> Diagnosis | None:
        """The alarm's diagnosis, which one odd recording does not sway; without an alarm, the latest."""
        return alarm.diagnosis if (alarm := self.alarm) else self.diagnosis

    @property
    def age(self) -> float | None:
        return self.measurements[-1].age


def examine(
    gearbox: Gearbox, diagnoser: Model | None, ask_rul: Callable[[Unit], list[list[Rul]]] | None, unit: Unit
) -> Examination:
    """An unfit recording is named and left out."""
    unit_id, recordings, rul, no_rul = unit[0], _Held(unit[1]), None, None
    series = diagnose_series(diagnoser, recordings, workers=1) if diagnoser else Series(())
    try:
        rul = ask_rul((unit_id, recordings))[0][-1] if ask_rul else None
    except InputError as error:
        no_rul = str(error)
    return Examination(unit_id, gearbox, series, rul, no_rul, *_measure(recordings, series, gearbox))


class _Held(Sequence[Recording]):
    """Recordings by age, if each has one. They are kept once they have been read."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        known = known_of(recordings)
        self._order = list(range(len(known)))
        if all(each["age"] is not None for each in known):
            self._order.sort(key=lambda index: known[index]["age"])
        self.known = [known[index] for index in self._order]
        self._recordings, self._room, self._kept = recordings, _HELD_VALUES, dict[int, Recording]()

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, place: Any) -> Any:
        if place in self._kept:
            return self._kept[place]
        recording = self._recordings[self._order[place]]
        if (values := recording.samples * len(recording.channels)) <= self._room:
            self._kept[place], self._room = recording, self._room - values
        return recording


def _measure(
    recordings: _Held, series: Series, gearbox: Gearbox
) -> tuple[tuple[Measurement, ...], Analysis | None, Analysis | None]:
    """Each recording's measurement; the latest analysis, and the first that it can be compared with."""
    measurements, firsts, latest, earlier = [], dict[int, Analysis](), None, None
    for place, known in enumerate(recordings.known):
        entry = series.entries[place] if series.entries else None
        facts = {key: known[key] for key in ("name", "age", "speed", "torque", "load")}
        facts |= {"diagnosis": entry and entry.diagnosis, "problem": entry and entry.error}
        if worked_on := bool(known.get("maintenance") or known.get("replaced")):
            firsts.clear()
        try:
            if not facts["problem"]:
                latest = analyze(recordings[place], gearbox)
                condition = next((key for key, first in firsts.items() if alike(latest, first)), place)
                earlier = firsts.get(condition)
                firsts.setdefault(condition, latest)
                facts |= {"condition": condition, "speed": latest.speed}
                facts |= {"indicators": latest.indicators, "notes": latest.notes}
        except InputError as error:
            facts["problem"] = str(error)
        measurements.append(Measurement(**facts, maintenance=worked_on))
    return tuple(measurements), latest, earlier
