"""`geartwin evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from geartwin.commands.options import (
    FILE,
    false_alarm_option,
    json_option,
    plot_option,
    scheduler_option,
    seed_option,
    workers_from,
    workers_option,
)
from geartwin.commands.recording_options import further_recordings, optional_recordings_argument
from geartwin.diagnosis.registry import DEFAULT_METHOD, METHODS
from geartwin.simulation.errors import InputError
from geartwin.terminal import print_json, print_table, progress_bars

if TYPE_CHECKING:
    from geartwin.simulation.recording import Recording

_OF_DIAGNOSIS = (
    "methods",
    "split",
    "folds",
    "test",
    "synthetic",
    "healthy_only",
    "shuffle_labels",
    "false_alarm_rate",
    "seeds",
    "seed",
)


@click.command(epilog=f"\b\nMethods:\n{click.wrap_text(', '.join(METHODS))}")
@click.argument("gearbox", type=FILE)
@click.option(
    "-m", "--method", "methods", metavar="M", multiple=True, help=f"May be repeated; or all. Default: {DEFAULT_METHOD}."
)
@click.option(
    "--split",
    metavar="BY",
    help="unit, condition, recording, speed, load or fault. Default: the first of these that differs.",
)
@click.option("--folds", type=click.IntRange(min=2), default=5, help="At most so many. Default: 5.")
@click.option("--test", type=FILE, metavar="MANIFEST", help="Train on all recordings, and test on these.")
@click.option(
    "--synthetic", type=FILE, metavar="X.h5", multiple=True, help="Simulated or surrogate recordings to train on too."
)
@click.option("--healthy-only", is_flag=True, help="Train without the machine's faulty recordings.")
@click.option("--shuffle-labels", is_flag=True, help="A check for leaks: every method must then score chance.")
@false_alarm_option
@click.option("--seeds", type=click.IntRange(1, 1000), default=1, help="Repeat with so many seeds. Default: 1.")
@click.option(
    "--model",
    "models",
    metavar="M",
    multiple=True,
    help="Score a twin's RUL model on lives: twin, wiener, paris or all.",
)
@click.option("--start", type=float, help="With --model: the share of life from which estimates count. Default: 0.2.")
@plot_option("Draw accuracies, ROC curves, calibration and confusion; or RULs.")
@seed_option
@workers_option
@scheduler_option
@json_option
@optional_recordings_argument
def command(
    gearbox: Path,
    recordings: "Sequence[Recording] | None",
    test: Path | None,
    synthetic: tuple[Path, ...],
    models: tuple[str, ...],
    start: float | None,
    plot: Path | None,
    as_json: bool,
    workers: int | None,
    scheduler: str | None,
    seed: int | None,
    seeds: int,
    **design: Any,
) -> None:
    """Score diagnosis methods on labelled recordings, by cross-validation or on --test.

    GEARBOX is a gearbox, a scenario, a twin or a data set. A data set needs no MANIFEST: it is its own.
    With --model, GEARBOX is a trained twin, and MANIFEST holds units that ran to failure.
    """
    from geartwin.evaluation import evaluate
    from geartwin.recordings import check_not_input

    _check_task(bool(models), start, recordings)
    tested = further_recordings(test) if test else None
    borrowed = [further_recordings(path) for path in synthetic]
    if plot:
        check_not_input(plot, (), gearbox)
    design |= {"test": tested, "synthetic": borrowed}
    with workers_from(workers, scheduler) as pool, progress_bars() as progress:
        first = seed or 0
        if models:
            from geartwin.rul_evaluation import evaluate_rul

            comparison: Any = evaluate_rul(gearbox, recordings, models, 0.2 if start is None else start, pool, progress)
        else:
            comparison = evaluate(
                gearbox, recordings, seeds=range(first, first + seeds), workers=pool, progress=progress, **design
            )
    if as_json:
        print_json(comparison.to_json())
    else:
        headings, rows = comparison.table()
        print_table(headings, rows, comparison.title)
        for method, reason in () if models else comparison.refusals.items():
            click.echo(f"{method} is left out: {reason}")
    if plot:
        from geartwin.plots.style import save

        save(comparison.plot(), plot)


def _check_task(of_rul: bool, start: float | None, recordings: object) -> None:
    """Diagnosis and RUL each have options of their own."""
    if not of_rul:
        if start is not None:
            raise InputError("--start is for RUL. Add --model, such as --model all.")
        return
    if recordings is None:
        raise InputError("The lives are missing. Write: geartwin evaluate TWIN LIVES --model all.")
    context = click.get_current_context()
    for option in context.command.params:
        if option.name in _OF_DIAGNOSIS and context.get_parameter_source(option.name) != ParameterSource.DEFAULT:
            raise InputError(f"{option.opts[-1]} is for diagnosis, and --model is for RUL. Give one or the other.")
