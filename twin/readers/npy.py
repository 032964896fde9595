"""NumPy files: .npy is read part by part, .npz whole. Nothing is unpickled."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from geartwin.readers.arrays import Stored, channels_of
from geartwin.readers.channel import Channel, LastPart
from geartwin.simulation.aliases import Array


def read(path: Path) -> list[Channel]:
    loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return channels_of({"channel": Stored(loaded.shape, loaded.dtype, LastPart(partial(_part, path)))})
    with loaded:
        return channels_of(dict(loaded))


def _part(path: Path, index: Any) -> Array:
    """The map is dropped each time, because pages that stay mapped count as resident memory."""
    return np.array(np.load(path, mmap_mode="r")[index])
