"""geartwin init"""

from pathlib import Path

import click

from geartwin import terminal


@click.command()
@click.argument("name", required=False)
@click.option("-o", "--output", "folder", type=terminal.FILE, default=Path(), help="The folder. Default: this one.")
@terminal.json_option
def command(name: str | None, folder: Path, as_json: bool) -> None:
    """Copy a shipped scenario, with its gearbox, to edit. Without NAME, list them."""
    from geartwin import scenarios, shipped

    if name is None:
        summaries = {name: shipped.summary(name) for name in scenarios.names()}
        if as_json:
            terminal.print_json(summaries)
        else:
            terminal.print_table(["name", "what it is"], summaries.items())
        return
    files = shipped.copy(name, folder)
    if as_json:
        terminal.print_json({"files": files})
    else:
        click.echo("\n".join(f"Wrote {file}" for file in files))
