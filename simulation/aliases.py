"""Type names shared by all layers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Seed = int | np.random.SeedSequence | np.random.Generator

Progress = Callable[[str, float, float], None]
"""Called with what is being done, how much is done and how much there is."""


def no_progress(task: str, done: float, total: float) -> None:
    """The default `Progress`."""
