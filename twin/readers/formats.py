"""Which reader a file needs. A reader is a module here with `read(path) -> list[Channel]`."""

from importlib import import_module
from pathlib import Path

from geartwin.file_checks import is_yaml
from geartwin.readers.channel import Channel
from geartwin.simulation.errors import InputError

_READERS = {
    "wav": (".wav", ".wave", ".w64", ".flac"),
    "matlab": (".mat",),
    "hdf5": (".h5", ".hdf5", ".hdf", ".he5"),
    "npy": (".npy", ".npz"),
    "tdms": (".tdms",),
    "uff": (".uff", ".unv", ".uff58"),
    "lvm": (".lvm",),
}
_TEXT = (".csv", ".txt", ".tsv", ".zip")
_SPREADSHEETS = (".xlsx", ".xls", ".ods")


def format_of(path: Path) -> str:
    """The reader's name, by the file's ending. Any other ending is taken as delimited text."""
    return next((name for name, endings in _READERS.items() if path.suffix.lower() in endings), "delimited")


def read_channels(path: Path, decimal: str | None = None) -> list[Channel]:
    """Every column of a recording file."""
    if path.suffix.lower() in _SPREADSHEETS:
        raise InputError("it is a spreadsheet. Save it as CSV.")
    reader = import_module(f"geartwin.readers.{format_of(path)}")
    channels: list[Channel] = reader.read(path, decimal) if format_of(path) == "delimited" else reader.read(path)
    if not channels:
        raise InputError("it holds no signal.")
    return channels


def may_be_stored(path: Path) -> bool:
    """Whether its ending could be that of a twin or a data set: it names no other format."""
    is_text = is_yaml(path) or path.suffix.lower() in _TEXT
    return not is_text and format_of(path) in ("hdf5", "delimited")
