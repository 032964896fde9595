"""Copies of the shipped scenarios, for a user to edit."""

from pathlib import Path

from geartwin import scenarios
from geartwin.readers.documents import read_document
from geartwin.simulation.errors import InputError
from geartwin.store.atomic import whole_file


def summary(name: str) -> str:
    """The sentence on a shipped file's first line."""
    return scenarios.path(name).read_text("utf-8").splitlines()[0].lstrip("# ").rstrip(".")


def copy(name: str, folder: Path) -> list[Path]:
    """Copy a file, and the gearbox file that it names, into a folder. An edited file there is never replaced."""
    sources = [scenarios.path(name)]
    if isinstance(gearbox := read_document(sources[0]).content.get("gearbox"), str):
        sources.append(scenarios.path(gearbox))
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder.")
    contents = {folder / source.name: source.read_bytes() for source in sources}
    for path, content in contents.items():
        if path.exists() and (path.is_dir() or path.read_bytes() != content):
            raise InputError(f"{path} exists and differs from the shipped file. Choose another folder with -o.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        with whole_file(path) as new:
            new.write_bytes(content)
    return list(contents)
