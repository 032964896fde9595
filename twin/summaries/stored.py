"""What a data set or a twin holds besides its gearbox."""

from typing import TYPE_CHECKING, Any

import click

from geartwin.simulation.spec.units import HOUR
from geartwin.summaries.calibration import print_calibration
from geartwin.terminal import print_table, shortened

if TYPE_CHECKING:
    from geartwin.store.dataset import DataSet
    from geartwin.twin import Twin


def summarise_data_set(data_set: "DataSet") -> dict[str, Any]:
    """No signal is read."""
    scenario = data_set.scenario
    lives = data_set.lives().to_dict("records") if scenario.life else []
    return {
        "recordings": len(data_set),
        "channels": [sensor.name for sensor in data_set.gearbox.accelerometers],
        "sample_rate": scenario.recording.sample_rate,
        "simulated_seconds": len(data_set) * scenario.recording.duration,
        "features": data_set.feature_names,
        "lives_h": [unit["life"] / HOUR for unit in lives],
        "lives": lives,
    }


def print_data_set(summary: dict[str, Any]) -> None:
    """Its size, and how long each unit lasted."""
    click.secho(f"Simulated data set of {summary['recordings']:,} recordings", bold=True)
    kept = f"{len(summary['features'])} features of each are kept" if summary["features"] else "the signals are kept"
    click.echo(f"{summary['simulated_seconds']:,.7g} s of {', '.join(summary['channels'])}; {kept}.\n")
    if summary["lives"]:
        print_lives([(unit["unit_id"], unit["life"], unit["status"]) for unit in summary["lives"]], "Lives")


def print_lives(lives: list[tuple[str, float, str]], title: str | None = None) -> None:
    """Each unit's name, its life in s, and how that ended."""
    rows = [(unit_id, f"{life / HOUR:,.5g}", status) for unit_id, life, status in lives]
    print_table(["unit", "life, h", "end"], shortened(rows), title)


def summarise_twin(twin: "Twin") -> dict[str, Any]:
    """Its calibration, if it has one, and the names of what it is trained in."""
    return {
        "calibration": twin.calibration.summary() if twin.calibration else None,
        "diagnosis_methods": list(twin.diagnosers),
        "rul_models": list(twin.prognosers),
    }


def print_twin(twin: "Twin") -> None:
    """What it can do, and what calibration found."""
    click.secho(f"Twin of {twin.design.name}", bold=True)
    for task, models in (("diagnosis", twin.diagnosers), ("RUL", twin.prognosers)):
        click.echo(f"Trained for {task} by: {', '.join(models)}." if models else f"Not trained for {task}.")
    click.echo("Calibrated:" if twin.calibration else "Not calibrated.")
    if twin.calibration:
        print_calibration(twin.calibration)
    click.echo()
