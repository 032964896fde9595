"""`geartwin rul`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geartwin.inputs import optional_recordings_argument
from geartwin.simulation.errors import InputError
from geartwin.terminal import FILE, json_option, print_json

if TYPE_CHECKING:
    from geartwin.prognosis.rul import Rul
    from geartwin.simulation.recording import Recording


@click.command("rul")
@click.argument("twin", type=FILE, required=False)
@click.option("--model", metavar="M", help="wiener or paris. For a table the default is the one that predicts best.")
@click.option("--history", type=FILE, metavar="TABLE", help="A health index against time, in place of a twin.")
@click.option("--threshold", type=float, help="The value at which the unit counts as failed.")
@click.option("--fleet", type=FILE, metavar="TABLE", help="Histories of like units, failed or not.")
@click.option("--time-column", metavar="NAME", help="Default: time.")
@click.option("--value-column", metavar="NAME", help="Default: value.")
@click.option("--unit-column", metavar="NAME", help="Default: unit.")
@click.option("--at", type=float, metavar="TIME", help="Use the history only up to this time.")
@click.option("--shape", type=float, help="Fix the Wiener model's power of time, or Paris's exponent.")
@click.option("--falling", is_flag=True, help="The index falls towards its threshold.")
@click.option("--plot", type=FILE, metavar="X.png", help="Draw the history and its forecast.")
@json_option
@optional_recordings_argument
def command(
    twin: Path | None,
    recordings: "Sequence[Recording] | None",
    model: str | None,
    plot: Path | None,
    as_json: bool,
    **table: Any,
) -> None:
    """Estimate the remaining useful life: from TWIN and MANIFEST, or from --history and --threshold.

    With --history, --unit ID picks one unit of a table of several, and the others serve as its fleet.
    """
    if plot:
        from geartwin.recordings import check_not_input

        check_not_input(plot, (), *filter(None, (twin, table["history"], table["fleet"])))
    if twin is None:
        answer = _from_table(model, **table)
    else:
        if stray := next((name for name, value in table.items() if value is not None and value is not False), None):
            raise InputError(f"--{stray.replace('_', '-')} is for a table, not for a twin. Give one or the other.")
        if recordings is None:
            raise InputError("The recordings are missing. Write: geartwin rul TWIN MANIFEST.")
        from geartwin.twin import Twin

        answer = Twin.load(twin).rul(recordings, model=model)
    if plot:
        from geartwin.plots.style import save

        save(answer.plot(), plot)
    if as_json:
        print_json(answer.to_json())
    else:
        click.echo("\n".join([answer.summary(), *[f"Model: {answer.model}."] * bool(answer.model), *answer.notes]))


def _from_table(model: str | None, history: Path | None, threshold: float | None, **options: Any) -> "Rul":
    if history is None or threshold is None:
        raise InputError("Give TWIN and MANIFEST, or --history TABLE and --threshold X.")
    from geartwin.histories import Columns, table_rul

    columns = Columns(**{role: options.pop(f"{role}_column") or role for role in ("time", "value", "unit")})
    unit_id = click.get_current_context().params["unit"]  # for recordings, the same option is their unit of measure
    return table_rul(history, threshold, model=model, unit_id=unit_id, columns=columns, **options)
