"""Runs a scenario into a data set."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from geartwin.descriptions import read_scenario
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.campaign import Campaign, UnitLife, scenario_recordings
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, is_local, parallel_map, stretches, worker_count
from geartwin.simulation.shown import Shown
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.spec.units import HOUR
from geartwin.store.chunk import simulate_chunk, stored_values
from geartwin.store.container import check_replaceable, open_stored, stored_kind
from geartwin.store.partial import PartialDataSet, fingerprint, partial_data_set, partial_folder
from geartwin.store.target import VALUE

if TYPE_CHECKING:
    from geartwin.store.dataset import DataSet

_RECORDING_SECONDS, _VALUE_SECONDS = 3e-4, 1e-7  # what a recording costs, and each value in it, in a simple gearbox
_HELD_VALUES = 100_000_000  # in all the tasks that run at once, where they cannot write their own signals
_TRIAL_VALUES = 20_000_000
_TRIAL_RECORDINGS = 24


@dataclass(frozen=True)
class Run(Shown):
    """What a campaign made, or would make; for a dry run `wall_seconds` is an estimate."""

    path: Path | None
    recordings: int
    size_bytes: int
    simulated_seconds: float
    wall_seconds: float
    lives: tuple[UnitLife, ...] = field(repr=False)

    @property
    def lives_h(self) -> list[float]:
        """Each unit's life. That of a censored one is the horizon."""
        return [unit.life / HOUR for unit in self.lives]

    def data(self) -> "DataSet":
        """The data set that was written."""
        from geartwin.store.dataset import DataSet

        if self.path is None:
            raise InputError("A dry run writes no data set. Simulate it to a file.")
        return DataSet(self.path)

    def plot(self) -> Any:
        """The lives, and a few of the recordings."""
        from geartwin.plots.data import plot_data_set

        return plot_data_set(self.data())


def _campaign(scenario: Scenario | str | Path, seed: int | None, workers: Workers, progress: Progress) -> Campaign:
    scenario = scenario if isinstance(scenario, Scenario) else read_scenario(scenario)
    campaign = scenario_recordings(scenario.with_seed(seed), workers, progress)
    campaign.check()
    return campaign


def _run(path: Path | None, campaign: Campaign, size: int, seconds: float) -> Run:
    return Run(path, len(campaign), size, len(campaign) * campaign.scenario.recording.duration, seconds, campaign.lives)


def _is_finished(path: Path, scenario: Scenario) -> bool:
    if partial_folder(path).exists() or stored_kind(path) != "data set":
        return False
    with open_stored(path) as file:
        return bool(file.attrs["fingerprint"] == fingerprint(scenario))


def _parts(campaign: Campaign, data: PartialDataSet, workers: Workers) -> Iterator[Campaign]:
    """What is still to be simulated, task by task."""
    values = math.prod(campaign.scenario.signal_shape)
    writes = is_local(workers) or all(workers.run(data.target.is_in_sight, on_error="ignore").values())
    most = math.inf if writes else _HELD_VALUES * VALUE.itemsize / data.target.row_bytes
    for part in stretches(range(data.done, len(campaign)), _RECORDING_SECONDS + _VALUE_SECONDS * values, workers, most):
        yield campaign[part.start : part.stop]


def simulate(
    scenario: Scenario | str | Path,
    output: str | Path,
    *,
    seed: int | None = None,
    resume: bool = False,
    workers: Workers = None,
    progress: Progress = no_progress,
) -> Run:
    """Simulate a scenario into an HDF5 file, which appears only when it is whole.

    An interrupted run of the same scenario is always taken up where it stopped. With `resume`, a finished one is kept
    too. `workers` is a number of threads or a Dask client; the data does not depend on it.
    """
    start, path = time.perf_counter(), Path(output)
    check_replaceable(path, "data set")
    campaign = _campaign(scenario, seed, workers, progress)
    if not (resume and _is_finished(path, campaign.scenario)):
        shape, names = campaign.scenario.signal_shape, list[str]()
        if campaign.scenario.store == "features":
            names = stored_values(campaign.scenario, campaign[0])[1]
        with partial_data_set(path, campaign, (len(names),) if names else shape, workers) as data:
            progress("Simulating", data.done, len(campaign))
            for result in parallel_map(partial(simulate_chunk, data.target), _parts(campaign, data, workers), workers):
                data.add(*result)
                progress("Simulating", data.done, len(campaign))
            data.finish(names)
    return _run(path, campaign, path.stat().st_size, time.perf_counter() - start)


def dry_run(
    scenario: Scenario | str | Path,
    *,
    seed: int | None = None,
    workers: Workers = None,
    progress: Progress = no_progress,
) -> Run:
    """The count, the size and the time to expect, from growing the damage and timing a few recordings."""
    start = time.perf_counter()
    campaign = _campaign(scenario, seed, workers, progress)
    row_bytes = stored_values(campaign.scenario, campaign[0])[0].nbytes
    setup, trials = time.perf_counter() - start, min(_TRIAL_RECORDINGS, len(campaign))
    trials = max(min(trials, _TRIAL_VALUES // math.prod(campaign.scenario.signal_shape)), 1)
    seconds = 0.0
    for index in np.random.default_rng(0).integers(len(campaign), size=trials).tolist():
        if index:  # as in the run, the recording before has left its tables behind
            campaign[index - 1]
        began = time.perf_counter()
        simulate_chunk(None, campaign[index : index + 1])
        seconds += time.perf_counter() - began
    expected = setup + seconds / trials * len(campaign) / min(worker_count(workers), len(campaign))
    return _run(None, campaign, row_bytes * len(campaign), expected)
