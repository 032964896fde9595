"""`geartwin size`."""

from pathlib import Path
from typing import Any

import click

from geartwin.commands.options import FILE, json_option, workers_option
from geartwin.commands.recording_options import further_recordings, recordings_argument
from geartwin.terminal import print_json, print_table, progress_bars


@click.command()
@click.argument("twin_file", metavar="TWIN", type=FILE)
@click.option("--kind", required=True, help="Of the fault, such as crack, spall, wear or eccentricity.")
@click.option("--gear", required=True, help="The gear that has it.")
@click.option("--baseline", type=FILE, metavar="MANIFEST", help="Healthy recordings. Default: calibration's.")
@workers_option
@json_option
@recordings_argument
def command(
    twin_file: Path, recordings: Any, kind: str, gear: str, baseline: Path | None, workers: int | None, as_json: bool
) -> None:
    """Fit the size of a known fault to each recording, with the healthy twin fixed. It needs no training."""
    from geartwin.recordings import check_gears
    from geartwin.twin import Twin

    twin, sizes = Twin.open(twin_file), []
    check_gears(recordings, twin.gearbox)
    healthy = further_recordings(baseline) if baseline else twin.healthy
    with progress_bars() as progress:
        for recording in recordings:
            sizes.append((recording.name, twin.fault_size(recording, kind, gear, baseline=healthy, workers=workers)))
            progress("Fitting", len(sizes), len(recordings))
    if as_json:
        keys = "size", "low", "high", "seen", "baseline"
        rows = [{"file": name} | {key: getattr(found, key) for key in keys} for name, found in sizes]
        print_json({"kind": kind, "gear": gear, "recordings": rows})
    else:
        table = [(name, found.text(), found.baseline) for name, found in sizes]
        print_table(["recording", f"{kind} on {gear} (90 %)", "healthy baseline"], table)
