"""Gearboxes and scenarios from their files."""

from pathlib import Path

from geartwin.file_checks import is_yaml
from geartwin.readers.documents import read_document
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.scenario import Scenario


def read_gearbox(path: str | Path) -> Gearbox:
    """The gearbox of a gearbox file, a scenario, a twin or a data set."""
    if not is_yaml(path):
        from geartwin.store.container import read_stored_gearbox

        return read_stored_gearbox(Path(path))
    return read_scenario(path).gearbox if is_scenario(path) else read_document(path).validate(Gearbox)


def is_scenario(path: str | Path) -> bool:
    """Whether a YAML file is a scenario, and not a gearbox."""
    return "gearbox" in read_document(path).content


def stored_gearbox_file(path: str | Path) -> Path | None:
    """The twin or data set that a scenario names as its gearbox, if it does."""
    named = read_document(path).content.get("gearbox")
    file = Path(path).parent / named if isinstance(named, str) else None
    return file if file and file.is_file() and not is_yaml(file) else None


def read_scenario(path: str | Path, gearbox: Gearbox | None = None) -> Scenario:
    """A scenario, on its own gearbox or on the one given."""
    document = read_document(path)
    if "stages" in document.content and "gearbox" not in document.content:
        raise InputError(f"{path} describes a gearbox, but a scenario is needed here. Name it in one, as `gearbox:`.")
    named = document.content.get("gearbox")
    if gearbox is None and isinstance(named, str):
        file = document.path.parent / named
        if not file.is_file():
            raise document.error(("gearbox",), f"{file} is not a file. Paths are relative to the scenario.")
        gearbox = read_document(file).validate(Gearbox) if is_yaml(file) else read_gearbox(file)
    return document.validate(Scenario, **({"gearbox": gearbox} if gearbox else {}))
