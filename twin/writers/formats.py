"""One recording as CSV, WAV, MAT or UFF."""

import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np

from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.manifest import ACCELERATION
from geartwin.store.atomic import whole_file
from geartwin.writers.table import as_text

_MAT_BYTES = 2**31  # the most that MATLAB reads in one variable of version 5


def export_recording(recording: Recording, path: str | Path) -> None:
    """Write the signals, in m/s², as CSV, WAV, MAT or UFF 58, by the file's ending.

    A file that exists is refused: it may be the measurement itself, with columns that the recording does not keep.
    """
    if Path(path).exists():
        raise InputError(f"{path} already exists. Delete it, or name a new file.")
    if (writer := WRITERS.get(Path(path).suffix.lower()[1:])) is None:
        raise InputError(f"{path} does not end in one of {', '.join(f'.{name}' for name in WRITERS)}. Rename it.")
    with whole_file(path) as temporary:
        writer(recording, temporary)


def _rate(recording: Recording) -> float:
    """Samples in a second or, for a synchronous average, in a turn."""
    return float(recording.sample_rate or recording.samples_per_rev or 0)


def _one_line(name: str) -> str:
    return " ".join(name.split())


def _write_csv(recording: Recording, path: Path) -> None:
    names = [as_text(f"{_one_line(name)} ({ACCELERATION})") for name in recording.channels]
    with path.open("w", encoding="utf-8", newline="") as file:
        axis = "time (s)" if recording.sample_rate else "angle (rev)"
        csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow([axis, *names])
        start = 0
        for block in recording.blocks(1 << 16):
            rows = np.vstack([(start + np.arange(block.shape[1])) / _rate(recording), block]).T
            # One format call for the block is three times as fast as np.savetxt.
            file.write(("%.14g" + ",%.9g" * len(names) + "\n") * len(rows) % tuple(rows.ravel().tolist()))
            start += len(rows)


def _write_wav(recording: Recording, path: Path) -> None:
    import soundfile

    kind = "RF64" if 4 * len(recording.channels) * recording.samples > 4e9 else "WAV"
    with soundfile.SoundFile(path, "w", round(_rate(recording)), len(recording.channels), "FLOAT", format=kind) as file:
        for block in recording.blocks():
            file.write(np.asarray(block.T, np.float32))


def _write_mat(recording: Recording, path: Path) -> None:
    from scipy.io import savemat

    if 8 * len(recording.channels) * recording.samples >= _MAT_BYTES:
        raise InputError(f"{recording.name} is larger than the 2 GB that a MAT variable holds. Export it as WAV.")
    known = {key: value for key in ("sample_rate", "samples_per_rev") if (value := getattr(recording, key))}
    names = np.array(recording.channels, object)
    savemat(path, {"signals": np.asarray(recording.signals, float).T, "channels": names, "unit": ACCELERATION, **known})


def _write_uff(recording: Recording, path: Path) -> None:
    from pyuff import UFF

    timed = bool(recording.sample_rate)
    for index, name in enumerate(recording.channels):
        function = {
            "type": 58,
            "id1": _one_line(name)[:80],
            "func_type": 1,  # time response
            "rsp_node": index + 1,
            "abscissa_spacing": 1,  # even
            "abscissa_spec_data_type": 17 if timed else 0,
            "abscissa_axis_units_lab": "s" if timed else "rev",
            "ordinate_spec_data_type": 12,  # acceleration
            "ordinate_len_unit_exp": 1,
            "ordinate_axis_units_lab": ACCELERATION,
            "x": np.arange(2) / _rate(recording),
            "data": np.asarray(recording.source[index : index + 1, :][0], float),
        }
        unused = dict.fromkeys(("rsp_dir", "ref_node", "ref_dir", "orddenom_spec_data_type"), 0)
        UFF(str(path)).write_sets(function | unused, mode="add")


WRITERS: dict[str, Callable[[Recording, Path], None]] = {
    "csv": _write_csv,
    "wav": _write_wav,
    "mat": _write_mat,
    "uff": _write_uff,
}
