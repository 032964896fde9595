"""The twin's own RUL model, as it is stored and asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, ClassVar, Self

from geartwin.prognosis.particles.likeness import Likeness
from geartwin.prognosis.particles.loads import Duty, LoadLog
from geartwin.prognosis.particles.mechanism import Mechanism
from geartwin.prognosis.particles.monitor import Monitor
from geartwin.prognosis.particles.readings import Probe, Reading
from geartwin.prognosis.particles.signatures import Signatures
from geartwin.prognosis.prognoser import Lives, Prognoser, in_order
from geartwin.prognosis.rul import Rul
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording


@dataclass(frozen=True, eq=False, repr=False)
class TwinFilter(Prognoser):
    """Made by `train_filter`. `cycle` is the scenario's duty cycle, if it has one; `horizon` is in s. A signal with
    more than `most_impacts` that follow no gear is not the twin's to explain.

    Wherever they are taken, `future` is the planned duty, which starts now and repeats, and `load_log` is how the unit
    was run: a `LoadLog`, or blocks from age 0 on.
    """

    name: ClassVar[str] = "twin"

    probe: Probe
    mechanisms: tuple[Mechanism, ...]
    signatures: Signatures
    likeness: Likeness
    most_impacts: float
    usual_torque: float
    cycle: LoadLog | None
    horizon: float
    fitted_loads: tuple[str, ...] = ()
    seed: int = 0

    def __repr__(self) -> str:
        return f"TwinFilter({', '.join(mechanism.name for mechanism in self.mechanisms)})"

    @classmethod
    def train(cls, lives: Lives) -> Self:
        raise InputError("The twin's filter learns from a scenario's damage laws, not from lives. Use train_filter.")

    def monitor(self, load_log: Duty | None = None) -> Monitor:
        """For one unit whose measurements come one by one. Each costs the same, however many came before."""
        return Monitor(self, load_log)

    def rul(self, recordings: Sequence[Recording], future: Duty | None = None, load_log: Duty | None = None) -> Rul:
        """The answer at the last recording."""
        return self.follow(recordings, load_log).rul(future)

    def ruls(
        self, recordings: Sequence[Recording], future: Duty | None = None, load_log: Duty | None = None
    ) -> Iterator[Rul]:
        """The answer after each recording in order of age. None depends on a later recording."""
        monitor, readings = self._start(recordings, load_log)
        for reading in readings:
            monitor.add(reading)
            yield monitor.rul(future)

    def follow(self, recordings: Sequence[Recording], load_log: Duty | None = None) -> Monitor:
        """A monitor that has taken in one unit's recordings, in any order: ask it for several plans, or add more."""
        monitor, readings = self._start(recordings, load_log)
        for reading in readings:
            monitor.add(reading)
        return monitor

    def _start(self, recordings: Sequence[Recording], load_log: Duty | None) -> tuple[Monitor, list[Any]]:
        monitor, readings = self.monitor(load_log), list[Reading]()
        unread = []
        for index in range(len(recordings)):
            try:
                recording = recordings[index]
            except InputError as error:  # its file is damaged
                unread.append(str(error))
            else:
                readings.append(self.probe.read(recording))
        problems = unread or [str(each.problem) for each in readings]
        if problems and not any(reading.signal for reading in readings):
            raise InputError(problems[0])
        for problem in unread:
            monitor.leave_out(problem)
        return monitor, in_order(sorted(readings, key=attrgetter("name")))  # type: ignore[arg-type]
