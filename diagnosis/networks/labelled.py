"""Recordings for a user's own network."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from geartwin.simulation.aliases import Array


class LabelledValues(torch.utils.data.Dataset):
    """Pairs of tensors, read on demand. A text target becomes its place in `classes`; a number stays a number."""

    def __init__(self, values: Callable[[int], Array], targets: Array) -> None:
        self.values, self.classes = values, None
        if targets.dtype.kind == "O":
            classes, targets = np.unique(targets, return_inverse=True)
            self.classes = classes.tolist()
        self.targets = torch.tensor(targets, dtype=torch.float32 if self.classes is None else torch.int64)

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, index: int) -> tuple[Any, Any]:
        return torch.from_numpy(self.values(index)), self.targets[index]
