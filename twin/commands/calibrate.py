"""`geartwin calibrate`."""

from pathlib import Path
from typing import Any

import click

from geartwin.commands.options import (
    FILE,
    json_option,
    plot_option,
    scheduler_option,
    seed_option,
    workers_from,
    workers_option,
)
from geartwin.commands.recording_options import further_recordings, recordings_argument
from geartwin.simulation.errors import InputError
from geartwin.summaries.calibration import print_calibration
from geartwin.terminal import print_json, progress_bars


@click.command()
@click.argument("gearbox_file", metavar="GEARBOX", type=FILE)
@click.option("-o", "--output", type=FILE, help="The twin to write, such as rig.twin.")
@click.option("--validate", type=FILE, metavar="MANIFEST", help="Healthy recordings to score on, not to fit.")
@plot_option("Draw measured and simulated spectra together.")
@click.option("--evaluations", type=click.IntRange(min=1), help="Of the search. Default: 120 for each parameter.")
@click.option("--seconds", type=click.FloatRange(min=0, min_open=True), help="End the search after so long.")
@seed_option
@workers_option
@scheduler_option
@json_option
@recordings_argument
def command(
    gearbox_file: Path,
    recordings: Any,
    output: Path | None,
    validate: Path | None,
    plot: Path | None,
    evaluations: int | None,
    seconds: float | None,
    seed: int | None,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Fit a gearbox's ranges, unknown torques, and each sensor's path and noise to healthy recordings.

    MANIFEST may also be a simulated data set or recording files. Ctrl-C ends the search and keeps the best so far.
    """
    from geartwin.store.container import check_replaceable
    from geartwin.twin import Twin

    twin, unseen = Twin.open(gearbox_file), further_recordings(validate) if validate else None
    if output is None:
        raise InputError(f"Say where to write the twin, such as: -o {gearbox_file.stem}.twin")
    check_replaceable(output, "twin")
    with workers_from(workers, scheduler) as pool, progress_bars() as progress:
        budget = {"evaluations": evaluations, "seconds": seconds}
        found = twin.calibrate(recordings, validate=unseen, seed=seed or 0, workers=pool, progress=progress, **budget)
    twin.save(output)
    if plot:
        from geartwin.plots.style import save

        save(found.plot(), plot)
    if as_json:
        print_json({"output": output} | found.summary())
    else:
        print_calibration(found)
        click.echo(f"Wrote {output}.")
