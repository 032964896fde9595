"""One unit, followed from measurement to measurement."""

from collections import deque
from typing import TYPE_CHECKING

import numpy as np

from geartwin.prognosis.particles.answer import Situation, answer
from geartwin.prognosis.particles.diary import Diary
from geartwin.prognosis.particles.epochs import Summary
from geartwin.prognosis.particles.evidence import Evidence
from geartwin.prognosis.particles.loads import Duty, LoadLog
from geartwin.prognosis.particles.posterior import Course, Inspection, infer
from geartwin.prognosis.particles.readings import Reading
from geartwin.prognosis.rul import Rul, Status
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.units import HOUR

if TYPE_CHECKING:
    from geartwin.prognosis.particles.filter import TwinFilter

_MOST_INSPECTIONS, _MOST_NAMED = 12, 20


class Monitor:
    """Keeps a summary of fixed size. An answer depends only on the measurements added before it is asked for."""

    def __init__(self, model: "TwinFilter", load_log: Duty | None = None) -> None:
        self.model, self._summary = model, Summary(model.probe.families)
        self._diary = Diary(model.mechanisms, model.cycle, self._as_log(load_log))
        self._births = np.zeros(len(model.mechanisms))
        self._inspections: deque[Inspection] = deque(maxlen=_MOST_INSPECTIONS)
        self._left_out: deque[str] = deque(maxlen=_MOST_NAMED)
        self._remarks: dict[str, None] = {}
        self._unused = 0
        self._torque = model.usual_torque
        self._unit_id: str | None = None
        self._situation: Situation | None = None
        self._unexplained: str | None = None

    def __repr__(self) -> str:
        return f"Monitor({self._unit_id or 'a unit'} at {self._diary.age / HOUR:g} h)"

    def update(self, recording: Recording, future: Duty | None = None) -> Rul:
        """Add the next measurement, and answer."""
        self.add(self.model.probe.read(recording))
        return self.rul(future)

    def add(self, reading: Reading) -> None:
        """Take in a reading that is no older than the last."""
        if reading.age < self._diary.age:
            raise InputError(
                f"{reading.name} is from {reading.age / HOUR:g} h, but the monitor is at {self._diary.age / HOUR:g} h. "
                "Add measurements in order of age, or give them all to `rul`."
            )
        if reading.unit_id not in (None, self._unit_id or reading.unit_id):
            raise InputError(f"{reading.name} is of {reading.unit_id}, not {self._unit_id}. Give each its own monitor.")
        self._unit_id, self._situation = reading.unit_id or self._unit_id, None
        self._note_events(reading)
        if reading.signal is None or reading.speed is None:
            self._diary.advance(reading.age, None)
            self.leave_out(str(reading.problem))
            return
        self._torque = self._torque_of(reading)
        self._diary.advance(reading.age, (reading.speed, self._torque))
        self._unexplained = None
        if reading.signal.impacts > self.model.most_impacts:
            self._unexplained = (
                f"{reading.name} has impacts at order {reading.signal.impact_order:.3g} of the input shaft, which "
                "follow no gear: a bearing, perhaps. `geartwin analyze` names the lines."
            )
            self.leave_out(self._unexplained)
            return
        self._summary.add(reading.age, reading.speed, self._torque, reading.load, reading.signal)

    def leave_out(self, problem: str) -> None:
        """Name a recording that could not be used in every later answer."""
        self._left_out.append(f"Left out: {problem}")
        self._unused += 1

    def rul(self, future: Duty | None = None) -> Rul:
        """The answer now. Asking again for another plan is cheap."""
        plan, model, age = self._as_log(future), self.model, self._diary.age
        notes = [*self._remarks, *self._left_out]
        if self._unused > _MOST_NAMED:
            notes.append(f"{self._unused - _MOST_NAMED} earlier recordings were left out too.")
        if self._unexplained or not self._summary.runs:
            status: Status = "unexplained_signal" if self._unexplained else "too_few_readings"
            return Rul(status, age, model=model.name, notes=tuple(notes), unit_id=self._unit_id)
        self._situation = self._situation or self._infer()
        return answer(model, self._situation, *self._diary.ahead(model.horizon, plan), notes, self._unit_id)

    def _infer(self) -> Situation:
        model, now = self.model, self._diary.age
        evidence = Evidence(self._summary, model.signatures, model.likeness)
        ages = np.append(evidence.ages, [each.age for each in self._inspections])
        pivot = max(now / 2, min(run.epochs[0].first for run in self._summary.runs))
        course = Course(model.mechanisms, self._diary.past.cut(ages), self._births, pivot)
        posterior = infer(course, evidence, self._inspections, np.random.default_rng(model.seed))
        count = sum(run.count for run in self._summary.runs)
        return Situation(course, posterior, evidence, count, tuple(each.mechanism for each in self._inspections))

    def _note_events(self, reading: Reading) -> None:
        mechanisms = self.model.mechanisms
        if reading.replaced:
            renewed = np.array([mechanism.gear in reading.replaced for mechanism in mechanisms])
            self._births = np.where(renewed, reading.age, self._births)
            kept = (each for each in self._inspections if not renewed[each.mechanism])
            self._inspections = deque(kept, _MOST_INSPECTIONS)
            if renewed.any():
                self._summary.runs.clear()
        if reading.maintenance or reading.replaced:
            self._summary.close()
        for fault in reading.inspection:
            index = next((index for index, each in enumerate(mechanisms) if each.is_of(fault)), None)
            if index is None:
                self._remarks[
                    f"An inspection found {dict(fault)['kind']} on {fault.gear}, which the twin does not grow: the RUL "
                    "takes no account of it. Add it to the scenario's life, and train again."
                ] = None
            else:
                self._inspections.append(Inspection(reading.age, index, fault.severity))

    def _torque_of(self, reading: Reading) -> float:
        if reading.load in self.model.fitted_loads:
            self._remarks[f'The torque of "{reading.load}" was fitted, not measured.'] = None
        if reading.torque is not None:
            return reading.torque
        if logged := self._diary.logged_at(reading.age):
            return logged[1]
        fitted = ", which was fitted" if self.model.fitted_loads else ""
        self._remarks[f"A recording gives no torque, so {self._torque:.4g} N·m is assumed{fitted}."] = None
        return self._torque

    def _as_log(self, duty: Duty | None) -> LoadLog | None:
        return None if duty is None else LoadLog.of(duty, self.model.probe.gearbox)
