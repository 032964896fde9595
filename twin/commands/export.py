"""`geartwin export`."""

from pathlib import Path
from typing import Any

import click

from geartwin.commands.options import FILE, json_option
from geartwin.commands.recording_options import recordings_argument
from geartwin.terminal import print_json, progress_bars


@click.command()
@click.option("-o", "--output", type=FILE, required=True, metavar="DIR", help="A new or empty folder.")
@click.option("--format", "format_", type=click.Choice(["csv", "wav", "mat", "uff"]), default="csv", show_default=True)
@json_option
@recordings_argument
def command(recordings: Any, output: Path, format_: str, as_json: bool) -> None:
    """Write recordings in m/s² as CSV, WAV, MAT or UFF 58, with a manifest that reads them back.

    MANIFEST may also be a simulated data set or recording files.
    """
    from geartwin.writers.folder import export_recordings

    with progress_bars() as progress:
        manifest = export_recordings(recordings, output, format_, progress)
    if as_json:
        print_json({"recordings": len(recordings), "manifest": manifest})
    else:
        click.echo(f"Recordings written: {len(recordings)}. Their manifest is {manifest}.")
