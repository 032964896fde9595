"""The twin: a gearbox, with what has been learnt about it. It only wires the parts together."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from geartwin.descriptions import read_gearbox, read_scenario, stored_gearbox_file
from geartwin.file_checks import is_yaml
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.scenario import Scenario

if TYPE_CHECKING:
    from geartwin.diagnosis.features.observation import Observations
    from geartwin.diagnosis.model import Model
    from geartwin.diagnosis.result import Diagnosis
    from geartwin.diagnosis.series import Series
    from geartwin.diagnosis.sizing.fitting import FaultSize
    from geartwin.identification.calibration import Calibration
    from geartwin.prognosis.prognoser import Prognoser
    from geartwin.prognosis.rul import Rul
    from geartwin.report.report import Report
    from geartwin.simulation.recording import Recording

DEFAULT = "twin"
"""The name of the twin's own diagnosis method, and of its own RUL model."""


@dataclass(repr=False, eq=False)
class Twin:
    """`design` is the gearbox as it was described, ranges and all. `healthy` is what was seen of the real machine."""

    design: Gearbox
    calibration: "Calibration | None" = None
    healthy: "Observations | None" = None
    diagnosers: "dict[str, Model]" = field(default_factory=dict)
    prognosers: "dict[str, Prognoser]" = field(default_factory=dict)

    @classmethod
    def from_yaml(cls, path: str | Path) -> Self:
        """An uncalibrated twin of the gearbox in a gearbox or scenario file."""
        return cls(read_gearbox(path))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """A saved twin. Opening one runs no code from it."""
        from geartwin.store.twin_file import read_twin

        return cls(**read_twin(Path(path)))

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Either of those, by the file's name. A scenario whose gearbox is a twin gives that twin, as calibrated."""
        if not is_yaml(path):
            return cls.load(path)
        if named := stored_gearbox_file(path):
            from geartwin.store.container import stored_kind

            if stored_kind(named) == "twin":
                return cls.load(named)
        return cls.from_yaml(path)

    def save(self, path: str | Path) -> None:
        """As one HDF5 file, which appears whole or not at all."""
        from geartwin.store.twin_file import write_twin

        write_twin(self, Path(path))

    @property
    def gearbox(self) -> Gearbox:
        """The calibrated one, or else the design."""
        return self.calibration.gearbox if self.calibration else self.design

    def __repr__(self) -> str:
        known = ["calibrated" if self.calibration else "not calibrated"]
        known += [
            f"{task} by {', '.join(by)}"
            for task, by in (("diagnosis", self.diagnosers), ("RUL", self.prognosers))
            if by
        ]
        return f"Twin({self.design.name}: {'; '.join(known)})"

    def calibrate(self, recordings: "Sequence[Recording]", **options: Any) -> "Calibration":
        """Fit the design to healthy recordings. Models that were trained on the old fit are dropped.

        `options` are those of `identification.calibration.calibrate`, such as `validate` and `seed`.
        """
        from geartwin.learning import calibrated

        self.calibration, self.healthy = calibrated(self.design, recordings, **options)
        self.diagnosers, self.prognosers = {}, {}
        return self.calibration

    def train(
        self,
        scenario: Scenario | str | Path | None = None,
        recordings: "Sequence[Recording] | None" = None,
        methods: Sequence[str] = (DEFAULT,),
        models: Sequence[str] = (DEFAULT,),
        **options: Any,
    ) -> None:
        """Simulate the twin's own gearbox, and fit diagnosis `methods` and, if the scenario has a `life`, RUL `models`.

        `recordings` are the machine's own, healthy or labelled. `options` are `false_alarm_rate`, `seed`, `workers` and
        `progress`.
        """
        from geartwin.learning import Learning

        if isinstance(scenario, str | Path):
            scenario = read_scenario(scenario, self.gearbox)
        learning = Learning(replace(self), scenario, recordings, methods, models, **options)
        diagnosers, prognosers = learning.diagnosers(), learning.prognosers()
        self.healthy = learning.healthy
        self.diagnosers, self.prognosers = self.diagnosers | diagnosers, self.prognosers | prognosers

    def diagnoser(self, method: str | None = None) -> "Model":
        """A trained diagnosis method; by default the twin's own."""
        return _trained(self.diagnosers, method, "diagnosis", "TWIN", "--method")

    def prognoser(self, model: str | None = None) -> "Prognoser":
        """A trained RUL model; by default the twin's own."""
        return _trained(self.prognosers, model, "RUL", "TWIN SCENARIO, with a `life` in the scenario", "--model")

    def diagnose(self, recording: "Recording", method: str | None = None) -> "Diagnosis":
        """Judge one recording, by itself."""
        return self.diagnoser(method).asked_about([recording.unit_id]).diagnose(recording)

    def diagnose_series(self, recordings: "Sequence[Recording]", method: str | None = None, **options: Any) -> "Series":
        """Judge each recording, and raise an alarm where a fault persists."""
        from geartwin.diagnosis.series import diagnose_series
        from geartwin.fleet import split_units

        units = [unit_id for unit_id, _ in split_units(recordings)]
        return diagnose_series(self.diagnoser(method).asked_about(units), recordings, **options)

    def fault_size(self, recording: "Recording", kind: str, gear: str, **options: Any) -> "FaultSize":
        """Fit the size of a known fault; it needs no training. `options` are those of `fit_fault_size`."""
        from geartwin.diagnosis.sizing.fitting import fit_fault_size

        return fit_fault_size(self.gearbox, recording, kind, gear, **({"baseline": self.healthy} | options))

    def rul(self, recordings: "Sequence[Recording]", model: str | None = None, **options: Any) -> "Rul":
        """The remaining life of one unit, at its last recording.

        `options` are `future` (a planned duty) and `load_log`, each a file or what `readers.duties` reads from one.
        """
        from geartwin.fleet import unit_rul

        return unit_rul(self.prognoser(model), recordings, **options)

    def fleet_rul(self, recordings: "Sequence[Recording]", model: str | None = None, **options: Any) -> "list[Rul]":
        """The same for each unit, with that at most risk first. Further `options` are `risk` and `workers`."""
        from geartwin.fleet import fleet_rul

        return fleet_rul(self.prognoser(model), recordings, **options)

    def report(self, recordings: "Sequence[Recording]", **options: Any) -> "Report":
        """The verdict on each unit, with its evidence: `save` it as a page. `options` are those of `make_report`."""
        from geartwin.report.report import make_report

        return make_report(self, recordings, **options)


def _trained(models: dict[str, Any], name: str | None, task: str, arguments: str, option: str) -> Any:
    if not models:
        raise InputError(f"This twin is not trained for {task}. Run: geartwin train {arguments}.")
    name = name or (DEFAULT if DEFAULT in models else next(iter(models)))
    if name not in models:
        raise InputError(
            f'This twin is trained for {task} by {", ".join(models)}. For "{name}", train it with {option}.'
        )
    return models[name]
