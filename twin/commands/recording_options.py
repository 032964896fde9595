"""The MANIFEST argument and its options, for every command that takes recordings."""

from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from geartwin.file_checks import is_yaml
from geartwin.simulation.errors import InputError

_OPTIONS = {
    "--sample-rate": ("RATE", 'Such as "25.6 kHz", for files that do not give it.'),
    "--unit": ("UNIT", "Of the stored values, such as g or m/s^2."),
    "--sensitivity": ("S", 'Such as "10 mV/g", for values in volts.'),
    "--channel": ("[NAME=]COLUMN", "A sensor's column, by number from 1 or by name. May be repeated."),
    "--tacho": ("COLUMN", "The tacho's column."),
    "--tacho-unit": ("UNIT", "V for a waveform, rpm for a speed, s for pulse times."),
    "--tacho-shaft": ("GEAR", "A gear on the tacho's shaft. Default: the input shaft."),
    "--pulses-per-rev": ("N", "Of the tacho. Default: 1."),
    "--speed": ("SPEED", 'Of the input shaft, roughly, such as "1800 rpm".'),
    "--torque": ("TORQUE", 'At the input shaft, such as "40 N*m", or a named load.'),
    "--samples-per-rev": ("N", "For synchronous averages."),
    "--shaft": ("GEAR", "A gear on the shaft of those averages."),
    "--decimal": ("MARK", "The decimal mark of a text file that can be read both ways."),
}
_OUTPUTS = {"-o", "--output", "--plot", "--table"}
_TACHO_KEYS = {"tacho": "column", "tacho_unit": "unit", "tacho_shaft": "shaft", "pulses_per_rev": "pulses_per_rev"}


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options that say how plain files are read. The command gets none: `further_recordings` applies them."""

    @wraps(command)
    def without_them(**arguments: Any) -> Any:
        return command(**{name: value for name, value in arguments.items() if name not in map(_name, _OPTIONS)})

    for flag, (metavar, text) in reversed(_OPTIONS.items()):
        click.option(flag, metavar=metavar, help=text, multiple=flag == "--channel")(without_them)
    return without_them


def recordings_argument(command: Callable[..., Any], required: bool = True) -> Callable[..., Any]:
    """Adds MANIFEST and the reading options. The command gets `recordings`, a sequence that reads on demand.

    An output option of the command that names one of the inputs is refused.
    """

    @wraps(command)
    def with_recordings(manifest: tuple[Path, ...], **arguments: Any) -> Any:
        return command(recordings=_read(manifest, _reading_keys()) if manifest else None, **arguments)

    argument = click.argument("manifest", nargs=-1, required=required, type=click.Path(path_type=Path))
    return argument(reading_options(with_recordings))


optional_recordings_argument = partial(recordings_argument, required=False)
"""The same, but `recordings` is None if no MANIFEST is given."""


def further_recordings(*paths: Path) -> Any:
    """Those that an option names. The reading options hold for them too, but YAML and data sets describe themselves."""
    from geartwin.store.container import stored_kind

    described = all(is_yaml(path) or stored_kind(path) for path in paths)
    return _read(paths, {} if described else _reading_keys())


def _reading_keys() -> dict[str, Any]:
    """The reading options of the running command, as manifest keys."""
    given = click.get_current_context().params
    return _manifest_keys({name: given[name] for name in map(_name, _OPTIONS) if given[name]})


def _read(paths: tuple[Path, ...], keys: dict[str, Any]) -> Any:
    from geartwin.recordings import check_not_input, read_recordings

    recordings, context = read_recordings(paths, **keys), click.get_current_context()
    for option in context.command.params:
        if not _OUTPUTS.isdisjoint(option.opts) and (output := context.params.get(str(option.name))):
            check_not_input(output, recordings, *paths)
    return recordings


def _name(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


def _column(text: str) -> int | str:
    return int(text) if text.isdecimal() else text


def _manifest_keys(given: dict[str, Any]) -> dict[str, Any]:
    keys = {name: value for name, value in given.items() if name not in (*_TACHO_KEYS, "channel")}
    if keys.get("sample_rate", "")[-1:].isdigit():  # a sample rate can only be in Hz
        keys["sample_rate"] += " Hz"
    if tacho := {key: _column(given[name]) for name, key in _TACHO_KEYS.items() if name in given}:
        keys["tacho"] = tacho
    for text in given.get("channel", ()):
        name, _, column = text.rpartition("=")
        name = name or (f"channel_{column}" if column.isdecimal() else column)
        if name in keys.setdefault("channels", {}):
            raise InputError(f'--channel names "{name}" twice. Give each sensor once.')
        keys["channels"][name] = _column(column)
    return keys
