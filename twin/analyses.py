"""Analyses of many recordings, in which an unfit one does not stop the others."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from geartwin.diagnosis.analysis.recording import Analysis, analyze
from geartwin.recordings import Recordings, check_gears
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

if TYPE_CHECKING:
    from geartwin.store.dataset import DataSet

Band = tuple[float, float] | None


def analyze_each(
    recordings: Sequence[Recording],
    gearbox: Gearbox,
    band: Band = None,
    workers: int | None = None,
    progress: Progress = no_progress,
) -> Iterator[tuple[str, Analysis | InputError]]:
    """Each recording's name, with its analysis or the reason why it has none."""
    check_gears(recordings, gearbox)

    def attempt(index: int) -> tuple[str, Analysis | InputError]:
        name = recordings.files[index].entry.file if isinstance(recordings, Recordings) else f"recording {index + 1}"
        try:
            recording = recordings[index]
            name = recording.name
            return name, analyze(recording, gearbox, band)
        except InputError as error:
            return name, error

    for done, outcome in enumerate(parallel_map(attempt, range(len(recordings)), workers), 1):
        progress("Analysing", done, len(recordings))
        yield outcome


def healthy_baseline(
    recordings: "Recordings | DataSet", gearbox: Gearbox, band: Band, workers: int | None, progress: Progress
) -> list[Analysis]:
    """The analyses of all that are not labelled as faulty. Each must be fit."""
    check_gears(recordings, gearbox)
    wanted = [index for index, truth in enumerate(recordings.truths()) if truth is None or truth.state != "faulty"]
    if not wanted:
        raise InputError("All recordings of --baseline are labelled as faulty. Give healthy ones.")
    healthy = []
    for analysis in parallel_map(lambda index: analyze(recordings[index], gearbox, band), wanted, workers):
        healthy.append(analysis)
        progress("Baseline", len(healthy), len(wanted))
    return healthy
