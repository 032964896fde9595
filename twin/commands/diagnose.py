"""`geartwin diagnose`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geartwin.commands.options import FILE, json_option, plot_option, workers_option
from geartwin.commands.recording_options import recordings_argument
from geartwin.readers.failures import blaming
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.units import HOUR
from geartwin.terminal import print_json, print_table, progress_bars

if TYPE_CHECKING:
    from geartwin.diagnosis.series import Alarm, Entry, Series

_FINDING = ("gear", "rival", "kind", "severity", "severity_interval", "tooth")
_FIELDS = ("state", *_FINDING, "case", "score", "probabilities", "evidence", "notes")


@click.command()
@click.argument("twin_file", metavar="TWIN", type=FILE)
@click.option("--method", help="One that the twin was trained in. Default: twin.")
@plot_option("Draw the series, or a single recording's evidence.")
@workers_option
@json_option
@recordings_argument
def command(
    twin_file: Path, recordings: Any, method: str | None, plot: Path | None, workers: int | None, as_json: bool
) -> None:
    """Say whether each recording is healthy, and if not: which gear, what kind of fault, and how large.

    An alarm rises when three of a unit's last four recordings are faulty. A recording that is unfit is named and left
    out; the others are judged, and the exit status is 2.
    """
    from geartwin.recordings import check_gears
    from geartwin.twin import Twin

    twin = Twin.open(twin_file)
    with blaming(twin_file):
        caution = getattr(twin.diagnoser(method), "caution", None)
    check_gears(recordings, twin.gearbox)
    with progress_bars() as progress:
        series = twin.diagnose_series(recordings, method, workers=workers, progress=progress)
    if judged := [entry.diagnosis for entry in series.entries if entry.diagnosis]:
        if plot:
            from geartwin.plots.style import save

            save((series if len(judged) > 1 else judged[0]).plot(), plot)
        if as_json:
            rows, alarms = list(map(_row, series.entries)), list(map(_alarm, series.alarms))
            print_json({"recordings": rows, "alarms": alarms, "caution": caution})
        else:
            _print(series, caution)
    if errors := dict.fromkeys(entry.error for entry in series.entries if entry.error):
        raise InputError("\n".join(errors))


def _place(entry: "Entry") -> dict[str, Any]:
    return {"file": entry.name, "unit_id": entry.unit_id, "age_h": None if entry.age is None else entry.age / HOUR}


def _row(entry: "Entry") -> dict[str, Any]:
    row = _place(entry) | {key: getattr(entry.diagnosis, key, None) for key in _FIELDS}
    row |= {"alarm": entry.alarm, "in_baseline": entry.in_baseline}
    return row | ({"error": entry.error} if entry.error else {})


def _alarm(alarm: "Alarm") -> dict[str, Any]:
    finding = {key: getattr(alarm.diagnosis, key) for key in _FINDING}
    return _place(alarm.raised) | finding | {"stands": alarm.stands}


def _print(series: "Series", caution: str | None) -> None:
    from geartwin.diagnosis.series import NEEDED, WINDOW

    rows, notes = [], dict[str, list[str]]()
    for entry in series.entries:
        if (found := entry.diagnosis) is None:
            continue
        chance = found.probabilities.get(found.case or "", found.probabilities.get(found.verdict))
        mark = "ALARM" if entry.alarm else "new baseline" if entry.in_baseline else None
        percent = None if chance is None else f"{100 * chance:.0f}"
        gear, size = " or ".join(filter(None, (found.gear, found.rival))) or None, found.size_text() or None
        rows.append([*_place(entry).values(), found.state, gear, found.kind, size, percent, mark])
        for note in filter(None, (*found.notes, found.doubt)):
            notes.setdefault(note, []).append(entry.name)
    columns = ["recording", "unit", "age, h", "state", "gear", "kind", "size (90 % interval)", "probability, %", ""]
    used = [index for index in range(len(columns)) if any(row[index] is not None for row in rows)]
    print_table([columns[index] for index in used], ([row[index] for index in used] for row in rows))
    standing = [alarm for alarm in series.alarms if alarm.stands]
    for alarm in standing:
        found, unit = alarm.diagnosis, f" on {alarm.raised.unit_id}" * bool(alarm.raised.unit_id)
        verdict = ", ".join(
            filter(None, [found.hedged_verdict if found.gear else "a fault of no known gear", found.size_text()])
        )
        click.secho(f"Alarm{unit} since {alarm.raised.name}: {verdict}.", bold=True)
    if not standing:
        click.echo(f"No alarm stands. One takes {NEEDED} faulty recordings among a unit's last {WINDOW}.")
    faulty = [entry.diagnosis for entry in series.entries if entry.diagnosis and entry.diagnosis.state == "faulty"]
    for found in [alarm.diagnosis for alarm in standing] or faulty[-1:]:
        if found.evidence:
            click.echo("\n  ".join([f"Evidence in {found.name}:", *found.evidence]))
    for note, names in notes.items():
        click.echo(f"Note on {names[0]}{f' and {len(names) - 1} more' * (len(names) > 1)}: {note}.")
    if caution:
        click.echo(caution)
