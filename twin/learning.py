"""Gives each of a twin's models what it learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from geartwin.diagnosis import registry
from geartwin.diagnosis.examples import Examples
from geartwin.diagnosis.features.observation import Observations, observe
from geartwin.diagnosis.model import Model
from geartwin.prognosis.prognoser import Lives, Prognoser
from geartwin.prognosis.registry import prognoser_type
from geartwin.recordings import check_gears, truths_of
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.campaign import scenario_recordings
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.truth import Truth
from geartwin.twin import DEFAULT, Twin

if TYPE_CHECKING:
    from geartwin.identification.calibration import Calibration


def _examples(recordings: Sequence[Recording], gearbox: Gearbox) -> Examples:
    """Recordings that were given as healthy need no label. Once they differ in health, each needs one."""
    check_gears(recordings, gearbox)
    truths: list[Any] = truths_of(recordings)
    differ = any(truth.all_faults for truth in truths if truth) or len({truth.name for truth in truths if truth}) > 1
    return Examples(recordings, truths if differ else [Truth()] * len(recordings))


def calibrated(design: Gearbox, recordings: Sequence[Recording], **options: Any) -> tuple["Calibration", Observations]:
    """The fit, and what diagnosis and RUL will later need of the same recordings."""
    from geartwin.identification.calibration import calibrate
    from geartwin.identification.calibration.conditions import healthy_indices

    for given in (recordings, options.get("validate") or ()):
        check_gears(given, design)
    calibration = calibrate(design, recordings, **options)
    healthy = Examples(recordings, [Truth()] * len(recordings)).take(healthy_indices(recordings, []))
    return calibration, observe(calibration.gearbox, healthy.recordings, options.get("workers"))


@dataclass
class Learning:
    """One round of training. It changes nothing in the twin."""

    twin: Twin
    scenario: Scenario | None
    recordings: Sequence[Recording] | None
    methods: Sequence[str]
    models: Sequence[str]
    false_alarm_rate: float = 0.01
    seed: int | None = None
    workers: Workers = None
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        self.gearbox = self.twin.gearbox
        self.methods, self.models = (
            [names] if isinstance(names, str) else names for names in (self.methods, self.models)
        )
        for method in self.methods:
            registry.usable_type(method)
        for model in self.models:
            prognoser_type(model)
            if model != DEFAULT and not (self.scenario and self.scenario.life):
                raise InputError(f'The RUL model "{model}" learns from lives. Give a scenario with a `life`.')
        if self.scenario:
            self.scenario = Scenario.model_validate(
                {**dict(self.scenario.with_seed(self.seed)), "gearbox": self.gearbox}
            )
        seed = self.scenario.seed if self.scenario else self.seed or 0
        self._running: dict[str, Any] = {"seed": seed, "workers": self.workers, "progress": self.progress}

    @cached_property
    def measured(self) -> Examples:
        """The machine's own recordings."""
        return _examples(self.recordings, self.gearbox) if self.recordings else Examples()

    @cached_property
    def healthy(self) -> Observations | None:
        """Those of them that are healthy; if there are none, those that the twin has seen before."""
        given = self.measured.healthy().recordings
        return observe(self.gearbox, given, self.workers, self.progress) if given else self.twin.healthy

    @property
    def _knowledge(self) -> dict[str, Any]:
        ensemble = self.twin.calibration.ensemble if self.twin.calibration else ()
        return {"ensemble": ensemble, "healthy": self.healthy, **self._running}

    def diagnosers(self) -> dict[str, Model]:
        """Each of `methods`, trained."""
        return {method: self._diagnoser(method) for method in self.methods}

    def _diagnoser(self, method: str) -> Model:
        if method == DEFAULT:
            from geartwin.diagnosis.default.training import train_default

            return train_default(
                self.gearbox,
                self.scenario,
                labelled=self.measured,
                false_alarm_rate=self.false_alarm_rate,
                **self._knowledge,
            )
        measured, simulated = self.measured, Examples()
        if self.scenario and self.scenario.faults:
            grid = scenario_recordings(self.scenario.model_copy(update={"life": None}))
            simulated = Examples(grid, grid.truths())
        if not (measured or simulated):
            raise InputError(f'"{method}" learns from examples. Give labelled recordings, or a scenario with `faults`.')
        settings = {"false_alarm_rate": self.false_alarm_rate, **self._running}
        return registry.train(method, self.gearbox, measured.recordings, measured.truths, simulated, **settings)

    def prognosers(self) -> dict[str, Prognoser]:
        """Each of `models`, trained; none unless the scenario has a life."""
        scenario = self.scenario
        return {model: self._prognoser(model, scenario) for model in self.models} if scenario and scenario.life else {}

    def _prognoser(self, model: str, scenario: Scenario) -> Prognoser:
        if model == DEFAULT:
            from geartwin.prognosis.particles.training import train_filter

            fitted = self.twin.calibration.fitted_loads if self.twin.calibration else ()
            return train_filter(self.gearbox, scenario, fitted_loads=fitted, **self._knowledge)
        lives = scenario_recordings(scenario.model_copy(update={"faults": ()}), self.workers, self.progress)
        return prognoser_type(model).train(Lives(self.gearbox, lives, lives.truths(), self.workers, self.progress))
