"""Analyses of many recordings, in which an unfit one does not stop the others."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from geartwin.diagnosis.analysis import Analysis, analyze
from geartwin.recordings import Recordings, check_gears, read_recordings
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.store.atomic import whole_file

Band = tuple[float, float] | None


def analyze_each(
    recordings: Sequence[Recording],
    gearbox: Gearbox,
    band: Band = None,
    workers: int | None = None,
    progress: Progress = no_progress,
    task: str = "Analysing",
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
        progress(task, done, len(recordings))
        yield outcome


def healthy_baseline(
    path: Path, gearbox: Gearbox, band: Band, workers: int | None, progress: Progress
) -> list[Analysis]:
    """The analyses of a manifest's recordings, without those that it labels as faulty. Each must be fit."""
    recordings = read_recordings(path)
    wanted = [truth is None or truth.state != "faulty" for truth in recordings.truths()]
    if not any(wanted):
        raise InputError(f"{path} labels all its recordings as faulty. Give healthy ones as the baseline.")
    healthy = []
    outcomes = analyze_each(recordings, gearbox, band, workers, progress, "Baseline")
    for keep, (_, result) in zip(wanted, outcomes, strict=True):
        if keep and isinstance(result, InputError):
            raise InputError(f"{path}: {result}")
        if keep and isinstance(result, Analysis):
            healthy.append(result)
    return healthy


def save_plot(analysis: Analysis, path: Path, number: int, count: int) -> None:
    """To `path`, or beside it with the recording's number if there are several."""
    with whole_file(path.with_stem(f"{path.stem}-{number:0{len(str(count))}}") if count > 1 else path) as temporary:
        analysis.plot().savefig(temporary)
