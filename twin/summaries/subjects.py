"""Tells what kind of file was given, and how to describe, print and draw it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from geartwin.descriptions import read_gearbox, read_scenario
from geartwin.file_checks import check_file, is_yaml
from geartwin.readers.documents import read_document
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.manifest import Manifest
from geartwin.simulation.spec.model import Spec
from geartwin.simulation.spec.scenario import Scenario
from geartwin.summaries import stored

_YAML_KINDS: dict[str, type[Spec]] = {"gearbox": Gearbox, "scenario": Scenario, "manifest": Manifest}


@dataclass(frozen=True)
class Subject:
    """A file that was opened. `summary`, `print` and `plot` cover what it holds besides a gearbox and a scenario;
    without a `plot` of its own, its gearbox is drawn.
    """

    kind: str
    gearbox: Gearbox | None = None
    scenario: Scenario | None = None
    summary: dict[str, Any] = field(default_factory=dict)
    print: Callable[[], None] | None = None
    plot: Callable[[], Any] | None = None
    recordings: Any = ()


def open_subject(path: Path, decimal: str | None = None) -> Subject:
    """Raises `InputError` for a file that cannot be read."""
    kind = _kind(path)
    if kind == "gearbox":
        return Subject(kind, read_gearbox(path))
    if kind == "scenario":
        scenario = read_scenario(path)
        return Subject(kind, scenario.gearbox, scenario)
    if kind == "twin":
        from geartwin.twin import Twin

        twin = Twin.load(path)
        return Subject(kind, twin.gearbox, None, stored.summarise_twin(twin), partial(stored.print_twin, twin))
    if kind == "data set":
        from geartwin.store.dataset import DataSet

        data = DataSet(path)
        summary, plot = stored.summarise_data_set(data), partial(_plot, "plot_data_set", data)
        return Subject(kind, data.gearbox, data.scenario, summary, partial(stored.print_data_set, summary), plot)
    return _measured(kind, path, decimal)


def _measured(kind: str, path: Path, decimal: str | None) -> Subject:
    from geartwin.recordings import read_recordings
    from geartwin.summaries.overview import describe_file
    from geartwin.summaries.recordings import print_file, print_manifest, summarise_manifest

    if kind == "recording file":
        summary = describe_file(path, decimal)
        plot = partial(_plot, "plot_file", path, summary, decimal)
        return Subject(kind, summary=summary, print=partial(print_file, summary), plot=plot)
    recordings: Any = read_recordings(path, **({"decimal": decimal} if decimal else {}))
    summary, plot = summarise_manifest(recordings), partial(_plot, "plot_recordings", recordings)
    return Subject(kind, None, None, summary, partial(print_manifest, summary, recordings), plot, recordings)


def _plot(name: str, *arguments: Any) -> Any:
    return getattr(import_module("geartwin.plots.data"), name)(*arguments)


def _kind(path: Path) -> str:
    check_file(path)
    if is_yaml(path):
        # By the most keys in common, so that a misspelt key is reported against the kind of file that was meant.
        keys = read_document(path).content.keys()
        return max(_YAML_KINDS, key=lambda kind: len(keys & _YAML_KINDS[kind].model_fields.keys()))
    from geartwin.readers.manifest_table import is_table_manifest
    from geartwin.store.container import stored_kind

    if path.suffix.lower() == ".twin":
        return stored_kind(path) or "twin"
    return stored_kind(path) or ("manifest" if is_table_manifest(path) else "recording file")
