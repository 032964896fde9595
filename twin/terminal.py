"""What the commands share: results on standard output, progress on standard error, and common options."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geartwin.simulation.errors import InputError

if TYPE_CHECKING:
    from geartwin.simulation.aliases import Progress

_ROWS_SHOWN = 20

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


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Puts a file's name before a complaint that was found only when its content was used."""
    try:
        yield
    except InputError as error:
        raise error if str(file) in str(error) else InputError(f"{file}: {error}") from None


def print_json(result: Any) -> None:
    """Print strict JSON: arrays become lists, and what is not finite becomes null."""
    click.echo(json.dumps(_plain(result), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return str(value) if isinstance(value, Path) else value


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> None:
    """Print a table. Floats get four significant digits, None is a dash, and text is never taken as markup."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in columns), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(
            *("-" if cell is None else f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row)
        )
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200
    if title:
        console.print(title, style="bold")
    console.print(table)


def shortened(rows: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """The first rows of a long table, and a count of the rest."""
    more = len(rows) - _ROWS_SHOWN
    return rows if more < 2 else [*rows[:_ROWS_SHOWN], (f"and {more:,} more", *[""] * (len(rows[0]) - 1))]


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """A progress callback that draws one bar for each task."""
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), *progress.Progress.get_default_columns()[1:]
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def update(task: str, done: float, total: float) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        yield update
