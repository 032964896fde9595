"""Draws of the ranges and distributions in a scenario."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.model import Spec
from geartwin.simulation.spec.operation import Block
from geartwin.simulation.spec.scenario import Sampling


class Setting(Spec):
    """All that a draw can change."""

    gearbox: Gearbox
    speed: Any = None
    torque: Any = None
    faults: Health = ()
    duty: tuple[Block, ...] = ()


class Draw(NamedTuple):
    """A setting with no range left in it, and the values drawn, by path."""

    setting: Setting
    values: dict[str, float]


@lru_cache(maxsize=4)
def _probabilities(sampling: Sampling, dimensions: int, seed: int, stream: tuple[int, ...]) -> Array:
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
    uniform = rng.random((dimensions, sampling.count))
    if sampling.method == "random":
        return uniform
    return (rng.permuted(np.tile(np.arange(sampling.count), (dimensions, 1)), axis=1) + uniform) / sampling.count


def draw(setting: Setting, sampling: Sampling | None, number: int, seed: int, stream: tuple[int, ...]) -> Draw:
    """One of a grid point's draws. `stream` tells the points apart. Without `sampling`, ranges keep their medians."""
    if sampling is None:
        return Draw(setting, {})
    ranges = setting.uncertain()
    probabilities = _probabilities(sampling, len(ranges), seed, stream)[:, number].tolist()
    values = {path: value.quantile(p) for (path, value), p in zip(ranges.items(), probabilities, strict=True)}
    return Draw(setting.with_values(values), values)
