"""`geartwin demo`."""

import contextlib
import sys
from pathlib import Path

import click

from geartwin.commands.options import FILE, json_option
from geartwin.terminal import print_json, progress_bars

_JOBS = {
    "1. Run the drawing to failure": ["simulate wear-life.yaml -o demo-lives.h5"],
    "2. Calibrate the twin to the new machine": ["calibrate helical-rig.yaml demo-healthy.h5 -o demo.twin"],
    "3. Ask what is wrong with it after 900 h, and how long it will last": [
        "train demo.twin wear-life.yaml",
        "rul demo.twin demo-measurements.h5",
        "report demo.twin demo-measurements.h5 -o demo-report.html",
    ],
}


@click.command()
@click.option("-o", "--output", "folder", type=FILE, default="geartwin-demo", help="Default: geartwin-demo.")
@json_option
@click.pass_context
def command(context: click.Context, folder: Path, as_json: bool) -> None:
    """Run all three jobs on a simulated rig, and leave the files to look at and edit."""
    from geartwin import demo_machine, shipped

    for name in ("wear-life", "demo-machine"):
        shipped.copy(name, folder)
    with contextlib.chdir(folder), contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
        click.echo("The demo's rig is simulated. It differs from its drawing, and the twin is told only the drawing.")
        with progress_bars() as progress:
            true_rul_h = demo_machine.record(Path("demo-healthy.h5"), Path("demo-measurements.h5"), progress)
        for title, lines in _JOBS.items():
            click.secho(f"\n{title}", bold=True)
            for line in lines:
                click.secho(f"\n$ geartwin {line}", fg="cyan")
                context.find_root().command.main(line.split(), "geartwin", standalone_mode=False)
        click.echo(f"\nThe simulated machine really has {true_rul_h:,.0f} h left. Open {folder / 'demo-report.html'}.")
    if as_json:
        print_json({"folder": folder, "simulated": True, "true_rul_h": true_rul_h})
