"""geartwin calibrate"""

from pathlib import Path
from typing import Any

import click

from geartwin import terminal
from geartwin.file_checks import check_picture
from geartwin.inputs import further_recordings, recordings_argument
from geartwin.simulation.errors import InputError
from geartwin.summaries.calibration import print_calibration


@click.command()
@click.argument("gearbox_file", metavar="GEARBOX", type=terminal.FILE)
@click.option("-o", "--output", type=terminal.FILE, help="The twin to write, such as rig.twin.")
@click.option("--validate", type=terminal.FILE, metavar="MANIFEST", help="Healthy recordings to score on, not to fit.")
@click.option("--plot", type=terminal.FILE, metavar="X.png", help="Draw measured and simulated spectra together.")
@click.option("--evaluations", type=click.IntRange(min=1), help="Of the search. Default: 120 for each parameter.")
@click.option("--seconds", type=click.FloatRange(min=0, min_open=True), help="End the search after so long.")
@terminal.seed_option
@terminal.workers_option
@terminal.scheduler_option
@terminal.json_option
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
    if plot:
        check_picture(plot)
    with terminal.workers_from(workers, scheduler) as pool, terminal.progress_bars() as progress:
        budget = {"evaluations": evaluations, "seconds": seconds}
        found = twin.calibrate(recordings, validate=unseen, seed=seed or 0, workers=pool, progress=progress, **budget)
    twin.save(output)
    if plot:
        from geartwin.plots.style import save

        save(found.plot(), plot)
    if as_json:
        terminal.print_json({"output": output} | found.summary())
    else:
        print_calibration(found)
        click.echo(f"Wrote {output}.")
