"""`geartwin train`."""

import time
from pathlib import Path

import click

from geartwin.commands.options import (
    FILE,
    false_alarm_option,
    json_option,
    scheduler_option,
    seed_option,
    workers_from,
    workers_option,
)
from geartwin.commands.recording_options import further_recordings, reading_options
from geartwin.file_checks import is_yaml
from geartwin.simulation.errors import InputError
from geartwin.terminal import print_json, progress_bars


@click.command()
@click.argument("source", metavar="TWIN-or-GEARBOX", type=FILE)
@click.argument("scenario_file", metavar="[SCENARIO]", type=FILE, required=False)
@click.option("-o", "--output", type=FILE, help="The twin to write. Default: TWIN, or beside the gearbox.")
@click.option(
    "--recordings",
    type=FILE,
    metavar="MANIFEST",
    multiple=True,
    help="The machine's own, healthy or labelled. May be repeated.",
)
@click.option("--method", "methods", multiple=True, help="A diagnosis method. May be repeated. Default: twin.")
@click.option("--model", "models", multiple=True, help="An RUL model: twin (the default), wiener or paris.")
@false_alarm_option
@seed_option
@workers_option
@scheduler_option
@json_option
@reading_options
def command(
    source: Path,
    scenario_file: Path | None,
    output: Path | None,
    recordings: tuple[Path, ...],
    methods: tuple[str, ...],
    models: tuple[str, ...],
    false_alarm_rate: float,
    seed: int | None,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
) -> None:
    """Learn diagnosis and prognosis from simulations of the twin's own gearbox.

    Diagnosis learns the SCENARIO's faults, or the usual ones on every gear. RUL needs a SCENARIO with a life.
    """
    from geartwin.descriptions import is_scenario, read_scenario
    from geartwin.twin import DEFAULT, Twin

    start, twin, from_yaml = time.perf_counter(), Twin.open(source), is_yaml(source)
    if scenario_file is None and from_yaml and is_scenario(source):
        scenario_file = source
    scenario = read_scenario(scenario_file, twin.gearbox) if scenario_file else None
    if output is None and from_yaml and source.with_suffix(".twin").exists():
        raise InputError(f"{source.with_suffix('.twin')} exists. Train that twin, or name the output with -o.")
    output = output or (source.with_suffix(".twin") if from_yaml else source)

    from geartwin.store.container import check_replaceable

    check_replaceable(output, "twin")
    measured = further_recordings(*recordings) if recordings else None
    with workers_from(workers, scheduler) as pool, progress_bars() as progress:
        options = {"false_alarm_rate": false_alarm_rate, "seed": seed, "workers": pool, "progress": progress}
        twin.train(scenario, measured, methods or (DEFAULT,), models or (DEFAULT,), **options)
    twin.save(output)
    seconds = time.perf_counter() - start
    caution = getattr(twin.diagnosers.get(DEFAULT), "caution", None)
    if as_json:
        trained = {"diagnosis": list(twin.diagnosers), "rul": list(twin.prognosers)}
        print_json({"output": output, **trained, "caution": caution, "wall_seconds": seconds})
    else:
        click.echo(f"Wrote {twin} to {output} in {seconds:.1f} s.")
        if caution:
            click.echo(caution)
