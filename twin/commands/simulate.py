"""`geartwin simulate`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from geartwin.commands.options import FILE, json_option, scheduler_option, seed_option, workers_from, workers_option
from geartwin.readers.failures import blaming
from geartwin.simulation.errors import InputError
from geartwin.summaries.stored import print_lives
from geartwin.terminal import print_json, progress_bars

if TYPE_CHECKING:
    from geartwin.campaigns import Run


@click.command()
@click.argument("scenario_file", metavar="SCENARIO", type=FILE)
@click.option("-o", "--output", type=FILE, help="The data set to write, such as life.h5.")
@click.option("--resume", is_flag=True, help="Take up an interrupted run, and keep one that has finished.")
@click.option("--dry-run", is_flag=True, help="Only give the count, the size and the expected time.")
@seed_option
@workers_option
@scheduler_option
@json_option
def command(
    scenario_file: Path,
    output: Path | None,
    resume: bool,
    dry_run: bool,
    seed: int | None,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Simulate recordings on a grid of conditions and faults, or whole lives."""
    from geartwin.descriptions import read_scenario

    scenario = read_scenario(scenario_file)
    if output is None and not dry_run:
        raise InputError(f"Say where to write the recordings, such as: -o {scenario_file.stem}.h5")
    from geartwin import campaigns

    with (
        blaming(scenario_file),
        workers_from(workers, scheduler) as pool,
        progress_bars() as progress,
    ):
        if output is None or dry_run:
            run = campaigns.dry_run(scenario, seed=seed, workers=pool, progress=progress)
        else:
            run = campaigns.simulate(scenario, output, seed=seed, resume=resume, workers=pool, progress=progress)
    if not as_json:
        _print(run)
        return
    keys = ("recordings", "size_bytes", "simulated_seconds", "wall_seconds", "lives_h")
    lives = {key: [getattr(unit, key) for unit in run.lives] for key in ("unit_id", "censored", "status")}
    print_json({"output": run.path, "dry_run": dry_run} | {key: getattr(run, key) for key in keys} | lives)


def _print(run: "Run") -> None:
    """The lives, and one line on the whole."""
    if run.lives:
        print_lives([(unit.unit_id, unit.life, unit.status) for unit in run.lives])
    made = f"{run.recordings:,} recordings ({run.simulated_seconds:,.7g} s of signal, {run.size_bytes / 1e6:,.1f} MB)"
    if run.path is None:
        click.echo(f"This would write {made} in about {run.wall_seconds:,.1f} s.")
    else:
        click.echo(f"Wrote {made} to {run.path} in {run.wall_seconds:,.1f} s.")
