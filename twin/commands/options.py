"""The options that several commands share."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from geartwin.file_checks import check_picture
from geartwin.simulation.errors import InputError

FILE = click.Path(path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
seed_option = click.option("--seed", type=click.IntRange(min=0), help="Repeats a run, whatever the number of workers.")
workers_option = click.option("--workers", type=click.IntRange(min=1), help="Threads. Default: one for each core.")
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler.")


def chance(value: str | float) -> float:
    """The type of an option that is a probability: 0.05, or "5 %"."""
    from geartwin.simulation.spec.quantities import FRACTION

    try:
        share = FRACTION.validate(value, units_required=False)
    except ValueError:
        share = math.nan
    if not 0 < share < 1:
        raise click.BadParameter(f'{value} is not between 0 and 1. Write it like 0.05, or "5 %".')
    return share


false_alarm_option = click.option(
    "--false-alarm-rate", type=chance, default=0.01, metavar="RATE", help="For each healthy recording. Default: 1 %."
)
risk_option = click.option(
    "--risk",
    type=chance,
    default=0.05,
    metavar="CHANCE",
    help="The chance of failure that sets the latest stop, and the order of units. Default: 5 %.",
)


def plot_option(text: str) -> Callable[..., Any]:
    """`--plot`, with this help. A name that cannot be written is refused before any work is done."""

    def checked(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
        if path:
            check_picture(path)
        return path

    return click.option("--plot", type=FILE, metavar="X.png", callback=checked, help=text)


@contextmanager
def workers_from(workers: int | None, scheduler: str | None) -> Iterator[Any]:
    """What `--workers` and `--scheduler` ask for: a number of threads, or a Dask client."""
    if scheduler is None:
        yield workers
        return
    if workers:
        raise InputError("--workers counts local threads, and --scheduler runs elsewhere. Give one of them.")
    if find_spec("distributed") is None:
        raise InputError('--scheduler needs Dask. Install it with: pip install "distributed>=2025.1"')
    from distributed import Client

    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}). Check the address.") from None
    with client:
        yield client
