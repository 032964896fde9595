"""`geartwin analyze`."""

from pathlib import Path
from typing import Any

import click

from geartwin.inputs import further_recordings, recordings_argument
from geartwin.simulation.errors import InputError
from geartwin.terminal import FILE, json_option, print_json, progress_bars, workers_option

_PICTURES = (".png", ".pdf", ".svg")


@click.command("analyze")
@click.argument("gearbox_file", metavar="GEARBOX", type=FILE)
@click.option("--baseline", type=FILE, multiple=True, metavar="MANIFEST", help="Healthy recordings, for a verdict.")
@click.option("--plot", type=FILE, metavar="X.png", help="Draw each recording: X.png, or X-1.png, X-2.png, …")
@click.option("--table", "-o", type=FILE, metavar="X.csv", help="Write all indicators, by recording, channel and gear.")
@click.option("--band", type=(float, float), metavar="LOW HIGH", help="Of the envelope, in orders of the input shaft.")
@click.option("--details", is_flag=True, help="Print each recording's lines and indicators, however many there are.")
@workers_option
@json_option
@recordings_argument
def command(
    gearbox_file: Path,
    recordings: Any,
    baseline: tuple[Path, ...],
    plot: Path | None,
    table: Path | None,
    band: tuple[float, float] | None,
    details: bool,
    workers: int | None,
    as_json: bool,
) -> None:
    """Order and envelope spectra with named lines, sidebands and indicators. Tooth counts are enough.

    MANIFEST may also be a simulated data set or recording files. A recording that is unfit is named and left out; the
    others are analysed, and the exit status is 2. --baseline may be repeated; the reading options hold for it too,
    unless it is YAML.
    """
    from geartwin.descriptions import read_gearbox
    from geartwin.store.atomic import check_output

    gearbox = read_gearbox(gearbox_file)
    known = further_recordings(*baseline) if baseline else None
    for output, suffixes in ((plot, _PICTURES), (table, (".csv",))):
        if output:
            check_output(output)
            if output.suffix.lower() not in suffixes:
                raise InputError(f"{output} cannot be written. End its name in {' or '.join(suffixes)}.")

    from geartwin.analysis_output import print_summaries, summary
    from geartwin.analysis_runs import analyze_each, healthy_baseline, save_plot
    from geartwin.diagnosis.baseline import compare

    summaries, indicators, failures = [], [], []
    with progress_bars() as progress:
        healthy = healthy_baseline(known, gearbox, band, workers, progress) if known else []
        for number, (name, result) in enumerate(analyze_each(recordings, gearbox, band, workers, progress), 1):
            if isinstance(result, InputError):
                failures.append(str(result))
                summaries.append({"file": name, "speed_rpm": None, "rms": None, "error": str(result)})
                continue
            summaries.append(summary(result, compare(result, healthy) if healthy else None))
            indicators.append(result.indicators)
            if plot:
                save_plot(result, plot, number, len(recordings))
    if indicators and table:
        from geartwin.diagnosis.indicators import tabulate
        from geartwin.export import write_table

        write_table(tabulate(indicators, [each.indicators for each in healthy]), table)
    if indicators and as_json:
        print_json({"recordings": summaries})
    elif indicators:
        print_summaries([each for each in summaries if "error" not in each], details)
    if failures:
        raise InputError("\n".join(dict.fromkeys(failures)))
