"""LabVIEW measurement files. Segments with the same channels are joined."""

from itertools import pairwise
from pathlib import Path
from typing import Any

import lvm_read
import numpy as np

from geartwin.readers.channel import NOT_TIME, Channel, held, name_and_unit, unrounded_rate
from geartwin.simulation.errors import InputError


def read(path: Path) -> list[Channel]:
    # lvm_read.read() would unpickle a file that lies beside this one, whatever its options say.
    file = lvm_read.read_str(path.read_text(encoding="utf-8-sig", errors="replace"))
    segments = [file[index] for index in range(file["Segments"]) if len(file[index].get("data", ()))]
    if not segments:
        raise InputError("it has no rows of values.")
    for number, (earlier, later) in enumerate(pairwise(segments), 2):
        _check_follows(number, earlier, later)
    header, table = segments[0], np.concatenate([segment["data"] for segment in segments])
    names = [name for name in header["Channel names"] if name != "Comment"][: table.shape[1]]
    shift = names[0] == "X_Value"  # the header has no cell above the first X column
    return [
        held(name, table[:, index], "s")
        if name == "X_Value"
        else _channel(name, table[:, index], header, index - shift)
        for index, name in enumerate(names)
    ]


def _channel(name: str, values: np.ndarray, header: dict[str, Any], index: int) -> Channel:
    unit, interval, dimension = (
        dict(enumerate(header.get(key, ()))).get(index) for key in ("Y_Unit_Label", "Delta_X", "X_Dimension")
    )
    rate = None
    if interval and 0 < interval < 1:  # LabVIEW writes 1 where it does not know
        rate = unrounded_rate(interval, 1e-6 if interval == round(interval, 6) else interval * 1e-6)
    return held(name, values, unit or name_and_unit(name)[1], rate, NOT_TIME if dimension == "Frequency" else None)


def _check_follows(number: int, earlier: dict[str, Any], later: dict[str, Any]) -> None:
    if later["Channel names"] != earlier["Channel names"]:
        raise InputError(f"segment {number} has other channels than the one before it. Save one segment per file.")
    duration = len(earlier["data"]) * earlier["Delta_X"][0]
    if abs(later["X0"][0] - earlier["X0"][0] - duration) > 0.005 * duration + earlier["Delta_X"][0] / 2:
        raise InputError(
            f"there is a gap in time before segment {number}: the one before starts at {earlier['X0'][0]:g} s and "
            f"lasts {duration:g} s, but it starts at {later['X0'][0]:g} s. Save one segment per file."
        )
