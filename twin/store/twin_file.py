"""A twin as one HDF5 file: a group for each of its parts."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py

from geartwin.diagnosis.registry import model_type
from geartwin.prognosis.registry import prognoser_type
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.store.atomic import whole_file
from geartwin.store.container import HDF5_VERSIONS, check_replaceable, open_stored, read_tree, write_header, write_tree

if TYPE_CHECKING:
    from geartwin.twin import Twin

_MODELS = {"diagnosers": model_type, "prognosers": prognoser_type}


def write_twin(twin: "Twin", path: Path) -> None:
    """Replace `path` once the new file is whole."""
    check_replaceable(path, "twin")
    parts = {"design": twin.design, "calibration": twin.calibration, "healthy": twin.healthy}
    parts |= {f"{task}/{name}": model for task in _MODELS for name, model in getattr(twin, task).items()}
    with whole_file(path) as new, h5py.File(new, "w", libver=HDF5_VERSIONS) as file:
        for name, part in parts.items():
            if part is not None:
                write_tree(file.create_group(name), type(part), part)
        write_header(file, "twin", twin.gearbox)


def read_twin(path: Path) -> dict[str, Any]:
    """The fields of a `Twin`. The file picks types only by name, from the registries."""
    with open_stored(path, "twin") as file:
        parts = {"design": read_tree(file["design"], Gearbox)}
        if "calibration" in file:
            from geartwin.identification.calibration import Calibration

            parts["calibration"] = read_tree(file["calibration"], Calibration)
        if "healthy" in file:
            from geartwin.diagnosis.features.observation import Observations

            parts["healthy"] = read_tree(file["healthy"], Observations)
        for task, type_of in _MODELS.items():
            parts[task] = {name: read_tree(group, type_of(name)) for name, group in file.get(task, {}).items()}
        return parts
