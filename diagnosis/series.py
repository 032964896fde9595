"""Diagnosis over a series of recordings: an alarm needs persistence, and maintenance starts a new baseline."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from geartwin.diagnosis.model import Model
from geartwin.diagnosis.result import FAULTY, HEALTHY, Diagnosis
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, collect, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NEEDED, WINDOW = 3, 4
"""An alarm rises when so many of the last so many recordings are faulty, and ends when none of them is."""
BASELINE_RECORDINGS = 4
"""The first so many after maintenance make the new baseline, as far as they look healthy."""


@dataclass(frozen=True)
class Entry:
    """A recording, its place in the input, and its diagnosis or the `error` that makes it unfit. `age` is in s."""

    index: int
    name: str
    unit_id: str | None = None
    age: float | None = None
    maintenance: bool = False
    diagnosis: Diagnosis | None = None
    error: str | None = None
    alarm: bool = False
    """Whether an alarm stands, by this recording and those before it."""
    in_baseline: bool = False
    """Whether later recordings are compared with it."""


@dataclass(frozen=True)
class Alarm:
    """It rose at the entry `raised`, and `stands` if it had not ended by the unit's last recording.

    `diagnosis` is the latest with the commonest verdict among the alarm's last few.
    """

    raised: Entry
    diagnosis: Diagnosis
    stands: bool


@dataclass(frozen=True, repr=False)
class Series(Shown):
    """`entries` are in the order of the input."""

    entries: tuple[Entry, ...]

    @property
    def units(self) -> dict[str | None, list[Entry]]:
        """Each unit's entries: by age if all have one, and else as they were given."""
        units = defaultdict(list)
        for entry in self.entries:
            if entry.diagnosis or entry.maintenance or entry.unit_id:
                units[entry.unit_id].append(entry)
        for own in units.values():
            if all(entry.age is not None for entry in own):
                own.sort(key=lambda entry: entry.age or 0)
        return dict(units)

    @property
    def alarms(self) -> list[Alarm]:
        """Unit by unit, the earliest first."""
        alarms = []
        for own in self.units.values():
            runs = [list(run) for alarm, run in groupby(own, key=lambda entry: entry.alarm) if alarm]
            for run in runs:
                faulty = [each.diagnosis for each in run[::-1] if each.diagnosis and each.diagnosis.state == FAULTY]
                counts = Counter(each.verdict for each in faulty[: 2 * WINDOW])
                alarms.append(Alarm(run[0], max(faulty, key=lambda each: counts[each.verdict]), run[-1] is own[-1]))
        return alarms

    def plot(self) -> "Figure":
        """Each unit's score from recording to recording, with its alarms."""
        from geartwin.plots.diagnosis import plot_series

        return plot_series(self)

    def __repr__(self) -> str:
        faulty = sum(bool(entry.diagnosis and entry.diagnosis.state == FAULTY) for entry in self.entries)
        standing = ", ".join(alarm.diagnosis.verdict for alarm in self.alarms if alarm.stands)
        return f"Series({len(self.entries)} recordings, {faulty} faulty; alarm: {standing or 'none'})"


def persistent(faulty: Sequence[bool]) -> list[bool]:
    """Whether an alarm stands after each of one unit's verdicts."""
    alarms, stands = [], False
    for end in range(1, len(faulty) + 1):
        stands = sum(faulty[max(end - WINDOW, 0) : end]) >= (1 if stands else NEEDED)
        alarms.append(stands)
    return alarms


def diagnose_series(
    model: Model, recordings: Sequence[Recording], workers: Workers = None, progress: Progress = no_progress
) -> Series:
    """Judge each recording by itself and by those of its unit before it. An unfit one is named and passed over.

    After `maintenance`, or `replaced` gears, the unit's first recordings become its baseline. So do the first of a
    unit that the model does not know, if they have ages.
    """
    judged = parallel_map(partial(_entry, model, recordings), range(len(recordings)), workers)
    entries = collect(judged, progress, "Diagnosing", len(recordings))
    for unit_id, own in Series(tuple(entries)).units.items():
        is_new = not model.knows(unit_id) and all(entry.age is not None for entry in own)
        for stretch in _stretches(own):
            if stretch[0].maintenance or is_new:
                stretch = list(_with_new_baseline(model, recordings, stretch))
            alarms = iter(persistent([entry.diagnosis.state == FAULTY for entry in stretch if entry.diagnosis]))
            alarm = False
            for entry in stretch:
                alarm = next(alarms) if entry.diagnosis else alarm
                entries[entry.index] = replace(entry, alarm=alarm)
    return Series(tuple(entries))


def _entry(model: Model, recordings: Sequence[Recording], index: int) -> Entry:
    entry = Entry(index, f"recording {index + 1}")
    try:
        recording = recordings[index]
        worked_on = recording.maintenance or bool(recording.replaced)
        entry = Entry(index, recording.name, recording.unit_id, recording.age, worked_on)
        return replace(entry, diagnosis=model.diagnose(recording))
    except InputError as error:
        return replace(entry, error=str(error))


def _stretches(entries: list[Entry]) -> list[list[Entry]]:
    """Parted where the machine was worked on."""
    starts = [place for place, entry in enumerate(entries) if entry.maintenance or not place]
    return [entries[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]


def _with_new_baseline(model: Model, recordings: Sequence[Recording], entries: list[Entry]) -> Iterator[Entry]:
    renewed, healthy, tried = model.renewed(), [], 0
    if renewed is model:
        yield from entries
        return
    for entry in entries:
        entry = _entry(renewed, recordings, entry.index) if entry.diagnosis else entry
        tried += bool(entry.diagnosis)
        if tried <= BASELINE_RECORDINGS and entry.diagnosis and entry.diagnosis.state == HEALTHY:
            healthy.append(recordings[entry.index])
            renewed, entry = model.renewed(healthy), replace(entry, in_baseline=True)
        yield entry
