"""`geartwin analyze`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geartwin.commands.options import FILE, json_option, plot_option, workers_option
from geartwin.commands.recording_options import further_recordings, recordings_argument
from geartwin.file_checks import check_output
from geartwin.simulation.errors import InputError
from geartwin.terminal import print_json, progress_bars

if TYPE_CHECKING:
    from geartwin.diagnosis.analysis.recording import Analysis


@click.command()
@click.argument("gearbox_file", metavar="GEARBOX", type=FILE)
@click.option("--baseline", type=FILE, multiple=True, metavar="MANIFEST", help="Healthy recordings, for a verdict.")
@plot_option("Draw each recording: X.png, or X-1.png, X-2.png, …")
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

    gearbox = read_gearbox(gearbox_file)
    known = further_recordings(*baseline) if baseline else None
    if table:
        check_output(table)
        if table.suffix.lower() != ".csv":
            raise InputError(f"{table} is not the name of a table. End it in .csv.")

    from geartwin.analyses import analyze_each, healthy_baseline
    from geartwin.diagnosis.analysis.verdict import compare
    from geartwin.summaries.analysis import print_analyses, summarise_analysis

    summaries, indicators, failures = [], [], []
    with progress_bars() as progress:
        healthy = healthy_baseline(known, gearbox, band, workers, progress) if known else []
        for number, (name, result) in enumerate(analyze_each(recordings, gearbox, band, workers, progress), 1):
            if isinstance(result, InputError):
                failures.append(str(result))
                summaries.append({"file": name, "speed_rpm": None, "rms": None, "error": str(result)})
                continue
            summaries.append(summarise_analysis(result, compare(result, healthy) if healthy else None))
            indicators.append(result.indicators)
            if plot:
                _draw(result, plot, number, len(recordings))
    if indicators and table:
        from geartwin.diagnosis.analysis.indicators import tabulate
        from geartwin.writers.table import write_table

        write_table(tabulate(indicators, [each.indicators for each in healthy]), table)
    if indicators and as_json:
        print_json({"recordings": summaries})
    elif indicators:
        print_analyses([each for each in summaries if "error" not in each], details)
    if failures:
        raise InputError("\n".join(dict.fromkeys(failures)))


def _draw(analysis: "Analysis", path: Path, number: int, count: int) -> None:
    """To `path`, or beside it with the recording's number if there are several."""
    from geartwin.plots.style import save

    save(analysis.plot(), path.with_stem(f"{path.stem}-{number:0{len(str(count))}}") if count > 1 else path)
