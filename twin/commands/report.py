"""`geartwin report`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from geartwin.commands.options import FILE, json_option, risk_option, workers_option
from geartwin.commands.recording_options import recordings_argument
from geartwin.terminal import print_json, progress_bars


@click.command()
@click.argument("twin_file", metavar="TWIN", type=FILE)
@click.option("-o", "--output", type=FILE, metavar="X.html", required=True, help="The page to write.")
@click.option("--future", type=FILE, metavar="PLAN.yaml", help="The planned duty.")
@click.option(
    "--load-log", type=FILE, metavar="LOG", help="How it was run: a table of age, speed and torque, or blocks."
)
@risk_option
@click.option("--survive", metavar="TIME", help='Give the chance of lasting this much longer, such as "200 h".')
@click.option("--method", metavar="M", help="A diagnosis method that the twin is trained in. Default: its own.")
@click.option("--model", metavar="M", help="An RUL model that the twin is trained in. Default: its own.")
@click.option(
    "--detailed",
    type=click.IntRange(min=0),
    default=3,
    metavar="N",
    help="Of a fleet, give the evidence for the N units at most risk. Default: 3.",
)
@workers_option
@json_option
@recordings_argument
def command(twin_file: Path, recordings: Any, output: Path, as_json: bool, **options: Any) -> None:
    """Write the verdict and its evidence as one HTML page, which needs no network and prints well.

    Recordings of several units give a fleet report, with the unit at most risk first. The page holds whatever the twin
    is trained in; TWIN may even be a gearbox file.
    """
    from geartwin.report.report import check_page
    from geartwin.twin import Twin

    check_page(output, recordings, *filter(None, (twin_file, options["future"], options["load_log"])))
    twin = Twin.open(twin_file)
    with progress_bars() as progress:
        report = twin.report(recordings, progress=progress, **options)
    given = {"Twin": (twin_file,), "Recordings": click.get_current_context().params["manifest"]}
    replace(report, sources=given | report.sources).save(output)
    if as_json:
        print_json({"output": output} | report.to_json())
    else:
        click.echo(f"{report.summary()}\nWrote {output}.")
