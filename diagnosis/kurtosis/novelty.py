"""Novelty of single numbers: k-means clusters of healthy values, each as wide as its nearest-neighbour distances."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel

_CLUSTERS = 6
_NEIGHBOURS = 5
_MOST_ROUNDS = 200


@dataclass(frozen=True, eq=False)
class Novelty:
    """Sorted healthy `values`; cluster c is values[edges[c] : edges[c + 1]].

    Its size is the greatest mean distance from a member to its five nearest fellows. A value is novel if its own mean
    distance to the five nearest members passes the size of every cluster.
    """

    values: Array = field(repr=False)
    edges: Array
    sizes: Array

    @classmethod
    def fit(cls, healthy: Array) -> Self:
        """The centres start evenly spaced, not at random, so that a fit repeats."""
        values = np.sort(healthy, axis=None).astype(float)
        return cls(values, *_clusters(values))

    def __call__(self, values: Array) -> Array:
        """Which are novel."""
        return _novel(self.values, self.edges, self.sizes, values.astype(float).ravel()).reshape(values.shape)


@kernel
def _distance(values: Array, start: int, stop: int, left: int, right: int, value: float) -> float:
    """The mean distance to the nearest of values[start:stop], looking outwards from `left` and `right`."""
    total, count = 0.0, 0
    while count < _NEIGHBOURS and (left >= start or right < stop):
        if right >= stop or (left >= start and value - values[left] <= values[right] - value):
            total += value - values[left]
            left -= 1
        else:
            total += values[right] - value
            right += 1
        count += 1
    return total / max(count, 1)


@kernel
def _rank(values: Array, value: float) -> int:
    """How many of the sorted values are no greater. numba's own searchsorted takes seconds to compile."""
    low, high = 0, len(values)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if values[middle] <= value else (low, middle)
    return low


@kernel
def _clusters(values: Array) -> tuple[Array, Array]:
    """Lloyd's rounds. On a line a cluster is a run of the sorted values, and running sums give its mean."""
    sums, centres, sizes = np.zeros(len(values) + 1), np.zeros(_CLUSTERS), np.zeros(_CLUSTERS)
    edges = np.zeros(_CLUSTERS + 1, np.int64)
    edges[-1] = len(values)
    for index in range(len(values)):
        sums[index + 1] = sums[index] + values[index]
    for cluster in range(_CLUSTERS):
        centres[cluster] = values[0] + (values[-1] - values[0]) * cluster / (_CLUSTERS - 1)
    for _ in range(_MOST_ROUNDS):
        moved = False
        for cluster in range(1, _CLUSTERS):
            edge = _rank(values, (centres[cluster - 1] + centres[cluster]) / 2)
            moved, edges[cluster] = moved or edge != edges[cluster], edge
        if not moved:
            break
        for cluster in range(_CLUSTERS):
            start, stop = edges[cluster], edges[cluster + 1]
            if start < stop:
                centres[cluster] = (sums[stop] - sums[start]) / (stop - start)
    for cluster in range(_CLUSTERS):
        start, stop = edges[cluster], edges[cluster + 1]
        for index in range(start, stop):
            sizes[cluster] = max(sizes[cluster], _distance(values, start, stop, index - 1, index + 1, values[index]))
    return edges, sizes


@kernel
def _novel(values: Array, edges: Array, sizes: Array, tests: Array) -> Array:
    novel = np.ones(len(tests), np.bool_)
    for index in range(len(tests)):
        value = tests[index]
        for cluster in range(_CLUSTERS):
            start, stop, size = edges[cluster], edges[cluster + 1], sizes[cluster]
            if start < stop and values[start] - size <= value <= values[stop - 1] + size:
                right = start + _rank(values[start:stop], value)
                if _distance(values, start, stop, right - 1, right, value) <= size:
                    novel[index] = False
                    break
    return novel
