"""What a path must be before it is read or written. Light, so that a mistake is answered before any work is done."""

from os import PathLike
from pathlib import Path

from geartwin.simulation.errors import InputError

_YAML = (".yaml", ".yml", ".json")
_PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg", ".eps", ".tif", ".tiff", ".webp")


def is_yaml(path: str | PathLike[str]) -> bool:
    """By its ending. JSON is YAML too."""
    return Path(path).suffix.lower() in _YAML


def check_file(path: Path) -> None:
    """Refuse an input that is not there."""
    if not path.is_file():
        raise InputError(f"{path} is not a file. Check the path.")


def check_parent(path: Path) -> None:
    """Refuse an output in a folder that is not there."""
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Make it, or write somewhere else.")


def check_output(path: Path) -> None:
    """Refuse a place where no file can be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file name.")
    check_parent(path)


def check_picture(path: Path) -> None:
    """Refuse a picture that cannot be written. matplotlib also takes .raw, a usual ending of measurements, and .pgf,
    which needs LaTeX.
    """
    if path.suffix.lower() not in _PICTURES:
        raise InputError(f"{path} is not the name of a picture. End it in .png, .svg or .pdf.")
    check_output(path)
