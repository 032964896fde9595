"""`geartwin init`."""

from pathlib import Path

import click

from geartwin.commands.options import FILE, json_option
from geartwin.terminal import print_json, print_table


@click.command()
@click.argument("name", required=False)
@click.option("-o", "--output", "folder", type=FILE, default=Path(), help="The folder. Default: this one.")
@json_option
def command(name: str | None, folder: Path, as_json: bool) -> None:
    """Copy a shipped scenario, with its gearbox, to edit. Without NAME, list them."""
    from geartwin import scenarios, shipped

    if name is None:
        summaries = {name: shipped.summary(name) for name in scenarios.names()}
        if as_json:
            print_json(summaries)
        else:
            print_table(["name", "what it is"], summaries.items())
        return
    files = shipped.copy(name, folder)
    if as_json:
        print_json({"files": files})
    else:
        click.echo("\n".join(f"Wrote {file}" for file in files))
