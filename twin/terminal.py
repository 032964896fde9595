"""Results on standard output, and progress on standard error."""

import json
import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from geartwin.simulation.aliases import Progress

_ROWS_SHOWN = 20
_LOG_EVERY = 30.0  # s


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
    """A progress callback that draws one bar for each task. A log file gets a line now and then in its place."""
    from rich import progress
    from rich.console import Console

    columns = progress.TextColumn("{task.description}", markup=False), *progress.Progress.get_default_columns()[1:]
    with progress.Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bars:
        tasks: dict[str, progress.TaskID] = {}
        logged = time.monotonic()

        def update(task: str, done: float, total: float) -> None:
            nonlocal logged
            if not bars.console.is_terminal and time.monotonic() - logged >= _LOG_EVERY:
                click.echo(f"{task}: {done:,.0f} of {total:,.0f}", err=True)
                logged = time.monotonic()
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        yield update
