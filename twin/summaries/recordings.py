"""Manifests and plain recording files, as text."""

from typing import Any

import click

from geartwin.recordings import Recordings
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.quantities import SPEED, TIME, TORQUE
from geartwin.summaries.overview import describe_manifest
from geartwin.summaries.values import written
from geartwin.terminal import print_table, shortened

_KNOWN = {"unit_id": None, "age": TIME, "speed": SPEED, "torque": TORQUE, "load": None, "case": None}


def summarise_manifest(recordings: Recordings) -> dict[str, Any]:
    """What it says, and what its `first` file turns out to hold, or the `problem` with that. No other file is read."""
    try:
        recording = recordings[0]
    except InputError as error:
        return describe_manifest(recordings) | {"first": None, "problem": str(error)}
    first = {key: getattr(recording, key) for key in ("name", "channels", "samples", "sample_rate", "duration")}
    first["tacho_pulses"] = len(recording.tacho.times) if recording.tacho else None
    return describe_manifest(recordings) | {"first": first, "problem": None}


def print_manifest(summary: dict[str, Any], recordings: Recordings) -> None:
    """A row for each recording, with the columns that say something."""
    listed, first = summary["recordings"], summary["first"]
    click.secho(f"Manifest of {len(listed):,} recording{'s' * (len(listed) != 1)}", bold=True)
    if first:
        tacho = "no tacho" if first["tacho_pulses"] is None else f"{first['tacho_pulses']:,} tacho pulses"
        click.echo(
            f"The first has {', '.join(first['channels'])}: {first['samples']:,} samples{_span(first)}; {tacho}."
        )
    else:
        click.echo(f"The first cannot be read: {summary['problem']}")
    if recordings.loads:
        click.echo("Loads: " + ", ".join(f"{load.name} {written(load.torque, TORQUE)}" for load in recordings.loads))
    keys = [key for key in _KNOWN if any(row[key] is not None for row in listed)]
    rows = [
        (row["file"], *(None if row[key] is None else written(row[key], _KNOWN[key]) for key in keys)) for row in listed
    ]
    print_table(["file", *keys], shortened(rows))
    if len(summary["cases"]) > 1:
        print_table(["case", "recordings"], shortened(list(summary["cases"].items())))


def print_file(summary: dict[str, Any]) -> None:
    """Its channels, and a manifest to start from."""
    click.secho(f"Recording file {summary['file']} ({summary['format']}){_span(summary)}", bold=True)
    rows = []
    for row in summary["channels"]:
        sizes = f"{row['samples']:,}", row["sample_rate"] and f"{row['sample_rate']:,.7g}"
        rows.append((row["column"], row["name"], row["role"], *sizes, row["unit"], row["problem"] or ""))
    print_table(["column", "name", "looks like", "samples", "rate, Hz", "unit", ""], rows)
    if summary["problem"]:
        click.echo(f"It cannot be used as it is: {summary['problem']}\n")
    if summary["manifest"]:
        click.secho("A manifest to start from:\n", bold=True)
        click.echo(summary["manifest"], nl=False)


def _span(signal: dict[str, Any]) -> str:
    return f", {signal['duration']:.4g} s at {signal['sample_rate']:,.7g} Hz" if signal["sample_rate"] else ""
