"""The command line. Each command is `command` in the module of its name, which defers its heavy imports."""

import logging
import sys
from importlib import import_module
from typing import Any

import click

from geartwin.simulation.errors import InputError

COMMANDS = {
    "demo": "Run all three jobs on a simulated rig.",
    "init": "Copy a shipped scenario to edit.",
    "show": "Describe a gearbox, scenario, manifest, recording, data set or twin.",
    "simulate": "Simulate recordings of faults, or whole lives.",
    "analyze": "Order spectra, averages and indicators; needs no training.",
    "calibrate": "Fit a gearbox to healthy recordings.",
    "train": "Learn diagnosis and prognosis from the twin's own simulations.",
    "diagnose": "Say what is wrong with the machine.",
    "size": "Fit the size of a known fault, from physics.",
    "rul": "Estimate the remaining useful life.",
    "report": "Write the verdict and its evidence as one HTML page.",
    "evaluate": "Score diagnosis or RUL methods on labelled data.",
    "export": "Write recordings as CSV, WAV, MAT or UFF.",
}


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(record.getMessage(), file=sys.stderr)  # looked up now, since a progress bar redirects it


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"geartwin.commands.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            click.echo(str(error), err=True)
            sys.exit(2 if isinstance(error, InputError) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="geartwin")
def main() -> None:
    """A digital twin for gearboxes: simulate, calibrate, diagnose, and predict the remaining life."""
    log = logging.getLogger("geartwin")
    log.handlers, log.level = [_Notices()], logging.INFO
