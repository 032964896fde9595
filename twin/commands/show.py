"""`geartwin show`."""

from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from geartwin.commands.options import FILE, json_option
from geartwin.file_checks import check_picture
from geartwin.readers.failures import blaming
from geartwin.simulation.errors import InputError
from geartwin.terminal import print_json

if TYPE_CHECKING:
    from geartwin.summaries.subjects import Subject

_ANY_NAME = "*"


@click.command()
@click.argument("file", type=FILE, required=False, metavar="FILE")
@click.option("--torque", help='At the input, such as "40 N*m". Default: the scenario\'s highest, or 100 N/mm of face.')
@click.option(
    "--speed", help='At the input, such as "1800 rpm", for frequencies in Hz. Default: the scenario\'s highest.'
)
@click.option("--equations", is_flag=True, help="Derive and print the equations of motion.")
@click.option(
    "--plot", is_flag=False, flag_value=_ANY_NAME, metavar="[PICTURE]", help="Draw it, as .png, .svg or .pdf."
)
@click.option("--gear", help="The gear whose tooth and mesh --plot draws. Default: a damaged one, or the first.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark of a file that can be read both ways.")
@json_option
def command(
    file: Path | None,
    torque: str | None,
    speed: str | None,
    equations: bool,
    plot: str | None,
    gear: str | None,
    decimal: str | None,
    as_json: bool,
) -> None:
    """Describe a gearbox, scenario, manifest, recording file, data set or twin."""
    if file is None:
        if plot in (None, _ANY_NAME):
            raise InputError("Name the file to show, as in: geartwin show rig.yaml")
        file, plot = Path(str(plot)), _ANY_NAME  # `show --plot rig.yaml`
    from geartwin.summaries.subjects import open_subject

    subject = open_subject(file, decimal)
    if subject.gearbox is None and (torque or speed or gear or equations):
        raise InputError(f"{file} is a {subject.kind}, but --torque, --speed, --gear and --equations need a gearbox.")
    picture = _picture_path(plot, file, subject) if plot else None
    from geartwin.summaries.showing import Showing

    with blaming(file):
        showing = Showing(subject, torque, speed, gear, equations)
        summary: dict[str, Any] = {"file": file, **showing.summary(), "plot": picture}
        if picture:
            showing.draw(picture)
    if as_json:
        print_json(summary)
        return
    showing.print()
    if picture:
        click.echo(f"Drew {picture}.")


def _picture_path(name: str, file: Path, subject: "Subject") -> Path:
    """The name given, or else the first that is free of rig.png, rig-2.png, …, in the present folder."""
    from geartwin.recordings import check_not_input

    if name == _ANY_NAME:
        names = chain([f"{file.stem}.png"], (f"{file.stem}-{number}.png" for number in count(2)))
        return next(path for path in map(Path, names) if not path.exists())
    check_not_input(name, subject.recordings, file)
    check_picture(Path(name))
    return Path(name)
