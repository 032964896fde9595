"""A strip of a tooth pair's face, cut into slices at each position of its pass.

A helical pair's line of contact is cut where it leaves the path of contact, and each part is sliced by itself. Slices
then grow and shrink with position and never jump in or out, so a few of them give a smooth curve.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.lanes import WIDTH
from geartwin.simulation.mesh.course import node_at

NODE, PART, SHARE, FACE, SLIDING, ARM = range(6)
"""What is known of a slice: its node on the course and the part of the way to the next, its share of the face, its
place on the face from −½ to ½, its direction of sliding, and its distance from the pitch point in mesh cycles."""

_OFF_PATH = 0.16  # mesh cycles of a helical line of contact, beyond the path, that can carry load


class Window(NamedTuple):
    """The positions at which a pair is looked at: `cycles` mesh cycles of `cells` rows each, from row `first`."""

    first: int
    cycles: int
    cells: int

    @classmethod
    def covering(cls, start: float, end: float, cells: int) -> "Window":
        first = math.floor(start * cells)
        return cls(first, math.ceil(end - first / cells), cells)

    @property
    def positions(self) -> Array:
        return (self.first + np.arange(self.cycles * self.cells)) / self.cells


@lru_cache(maxsize=64)
def cut(
    window: Window, lead: float, pitch_point: float, path: tuple[float, float], face: tuple[float, float], count: int
) -> Array:
    """Blocks of cells × slices × the window's cycles × the six values × lanes. `count` slices lie on the path."""
    positions, (start, end), (low, high) = window.positions, path, face
    steps = np.linspace(0.0, 1.0, count + 1)[:, None]
    if abs(lead) < 1e-6:
        edges = low + (high - low) * steps + 0 * positions
    else:
        nearest, furthest = (positions + pick(lead * low, lead * high) for pick in (min, max))
        enters, leaves = np.clip(start, nearest, furthest), np.clip(end, nearest, furthest)
        beyond = _OFF_PATH * np.linspace(0.0, 1.0, max(count // 2, 4) + 1)[1:, None] ** 1.5
        along = np.concatenate((enters - beyond[::-1], enters + (leaves - enters) * steps, leaves + beyond))
        edges = (np.clip(along, nearest, furthest) - positions) / lead
    middle, width = (edges[1:] + edges[:-1]) / 2, np.abs(edges[1:] - edges[:-1])
    place = positions + lead * middle
    sliding = np.clip((place - pitch_point) / np.maximum(abs(lead) * width / 2, 1 / window.cells), -1.0, 1.0)
    values = [
        *node_at(place, start, end),
        np.where(width > 1e-6, width, 0.0),
        middle,
        sliding,
        abs(place - pitch_point),
    ]
    shaped = in_lanes(np.array(values, np.float32).reshape(len(values), -1, window.cycles, window.cells))
    return np.ascontiguousarray(shaped.transpose(3, 1, 2, 0, 4))


def in_lanes(values: Array) -> Array:
    """With its last axis cut into blocks of lanes; the last value fills the last block."""
    if missing := -values.shape[-1] % WIDTH:
        values = np.concatenate([values, values[..., -1:].repeat(missing, axis=-1)], axis=-1)
    return values.reshape(*values.shape[:-1], -1, WIDTH)
