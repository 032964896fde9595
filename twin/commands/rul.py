"""`geartwin rul`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geartwin.commands.options import (
    FILE,
    json_option,
    plot_option,
    risk_option,
    scheduler_option,
    workers_from,
    workers_option,
)
from geartwin.commands.recording_options import optional_recordings_argument
from geartwin.simulation.errors import InputError

if TYPE_CHECKING:
    from geartwin.prognosis.rul import Rul
    from geartwin.simulation.recording import Recording


@click.command()
@click.argument("twin", type=FILE, required=False)
@click.option(
    "--model", metavar="M", help="twin, wiener or paris. Default: twin; for a table, the one that predicts best."
)
@click.option(
    "--future", type=FILE, metavar="PLAN.yaml", multiple=True, help="The planned duty. Repeat it to compare plans."
)
@click.option(
    "--load-log", type=FILE, metavar="LOG", help="How it was run: a table of age, speed and torque, or blocks."
)
@risk_option
@click.option("--survive", metavar="TIME", help='Give the chance of lasting this much longer, such as "200 h".')
@click.option("--each", is_flag=True, help="Answer after each measurement, not only the last.")
@click.option("--history", type=FILE, metavar="TABLE", help="A health index against time, in place of a twin.")
@click.option("--threshold", type=float, help="The value at which the unit counts as failed.")
@click.option("--fleet", type=FILE, metavar="TABLE", help="Histories of like units, failed or not.")
@click.option("--time-column", metavar="NAME", help="Default: time.")
@click.option("--value-column", metavar="NAME", help="Default: value.")
@click.option("--unit-column", metavar="NAME", help="Default: unit.")
@click.option("--at", type=float, metavar="TIME", help="Use the history only up to this time.")
@click.option("--shape", type=float, help="Fix the Wiener model's power of time, or Paris's exponent.")
@click.option("--falling", is_flag=True, help="The index falls towards its threshold.")
@plot_option("Draw the history and its forecast.")
@workers_option
@scheduler_option
@json_option
@optional_recordings_argument
def command(
    twin: Path | None,
    recordings: "Sequence[Recording] | None",
    model: str | None,
    future: tuple[Path, ...],
    load_log: Path | None,
    risk: float,
    survive: str | None,
    each: bool,
    plot: Path | None,
    workers: int | None,
    scheduler: str | None,
    as_json: bool,
    **table: Any,
) -> None:
    """Estimate the remaining useful life: from TWIN and MANIFEST, or from --history and --threshold.

    Recordings of several units give a table, with the unit at most risk first.
    With --history, --unit ID picks one unit of a table of several, and the others serve as its fleet.
    """
    from geartwin.summaries.rul import Question, show_answers

    if plot:
        from geartwin.recordings import check_not_input

        check_not_input(plot, (), *filter(None, (twin, table["history"], table["fleet"], load_log, *future)))
    question = Question.of(risk, survive, in_seconds=twin is not None)
    if twin is None:
        _refuse({"future": future, "load_log": load_log, "each": each, "scheduler": scheduler}, "a twin", "a table")
        show_answers({"": [[_from_table(model, **table)]]}, question, as_json, plot)
        return
    _refuse(table, "a table", "a twin")
    if recordings is None:
        raise InputError("The recordings are missing. Write: geartwin rul TWIN MANIFEST.")
    from geartwin.fleet import fleet_answers
    from geartwin.twin import Twin

    prognoser = Twin.load(twin).prognoser(model)
    plans: dict[str, Path | None] = {str(path): path for path in future} or {"": None}
    with workers_from(workers, scheduler) as pool:
        answers = fleet_answers(prognoser, recordings, list(plans.values()), load_log, each, pool)
    latest = [own[-1] for own in answers[0]]
    if all(answer.status == "unusable" for answer in latest):
        raise InputError("\n".join(note for answer in latest for note in answer.notes))
    show_answers(dict(zip(plans, answers, strict=True)), question, as_json, plot, each)


def _refuse(options: dict[str, Any], theirs: str, ours: str) -> None:
    if stray := next((name for name, value in options.items() if value not in (None, ()) and value is not False), None):
        raise InputError(f"--{stray.replace('_', '-')} is for {theirs}, not for {ours}. Give one or the other.")


def _from_table(model: str | None, history: Path | None, threshold: float | None, **options: Any) -> "Rul":
    if history is None or threshold is None:
        raise InputError("Give TWIN and MANIFEST, or --history TABLE and --threshold X.")
    from geartwin.histories import Columns, table_rul

    columns = Columns(**{role: options.pop(f"{role}_column") or role for role in ("time", "value", "unit")})
    unit_id = click.get_current_context().params["unit"]  # for recordings, the same option is their unit of measure
    return table_rul(history, threshold, model=model, unit_id=unit_id, columns=columns, **options)
