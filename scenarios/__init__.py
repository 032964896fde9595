"""Ready YAML files, shipped in the package."""

from pathlib import Path

from geartwin.simulation.errors import InputError, suggest

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    """Of every shipped file."""
    return sorted(file.stem for file in _FOLDER.glob("*.yaml"))


def path(name: str) -> Path:
    """Where a shipped file is."""
    if (stem := name.removesuffix(".yaml")) not in names():
        raise InputError(f'"{name}" is not a shipped scenario. {suggest(stem, names())}')
    return _FOLDER / f"{stem}.yaml"
