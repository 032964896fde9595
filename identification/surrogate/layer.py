"""Levels of lines and background over the operating range. A surrogate adds layers: simulations, then measurements."""

import math
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from geartwin.identification.surrogate.lines import Lines
from geartwin.identification.surrogate.path import fit_path, source_terms, with_minimum_phase
from geartwin.identification.surrogate.schedule import Schedule
from geartwin.simulation.aliases import Array

_COMMON_SIZE, _GROUP_SIZE = 10.0, 1.0  # nepers: of the path of all lines, and of a group's departure from it
_FIRST_MISFIT, _LEAST_MISFIT = 0.3, 0.05  # nepers, of a level from source plus path
_OWN_SCHEDULES, _ENOUGH_POINTS = 8, 40  # how many lines get a schedule to themselves, and from how many points on


@dataclass(frozen=True, eq=False)
class Layer:
    """`paths` is ln H, groups × channels × `grid` (ln f). What it leaves of line i follows `sources[schedules[i]]`."""

    grid: Array = field(repr=False)
    paths: Array = field(repr=False)
    schedules: Array = field(repr=False)
    sources: tuple[Schedule, ...] = field(repr=False)
    background: Schedule = field(repr=False)

    @classmethod
    def fit(
        cls, lines: Lines, grid: Array, points: Array, speeds: Array, levels: Array, errors: Array, floors: Array
    ) -> Self:
        """From points × channels × lines of ln amplitude and its variance, and the log of each point's background."""
        places, terms = np.log(np.outer(speeds / (2 * math.pi), lines.orders)), source_terms(points[:, 1:])
        groups = [lines.groups == group for group in range(lines.groups.max() + 1)]
        paths, rest = np.zeros((len(groups), levels.shape[1], len(grid))), np.zeros_like(levels)
        for channel in range(levels.shape[1]):
            level, error = levels[:, channel], errors[:, channel]
            weights = 1 / (_FIRST_MISFIT**2 + error)
            common, source = fit_path(grid, places, level, weights, terms, _COMMON_SIZE)
            level = level - np.interp(places, grid, common)
            for group, own in enumerate(groups):
                weight, seen = weights[:, own], np.isfinite(error[:, own])
                mean, square = (
                    np.sum(each * weight) / max(weight.sum(), 1e-300)
                    for each in (level[:, own], (level - source)[:, own] ** 2)
                )
                weight = 1 / (max(square, _LEAST_MISFIT**2) + error[:, own])
                path, fitted = fit_path(grid, places[:, own], level[:, own] - mean, weight, terms, _GROUP_SIZE)
                paths[group, channel] = common + mean + path
                observed = level[:, own] - mean - np.interp(places[:, own], grid, path)
                rest[:, channel, own] = np.where(seen, observed, fitted)
        schedules = _schedules(lines, len(points))
        sources = tuple(Schedule.fit(points, rest[..., schedules == each]) for each in range(schedules.max() + 1))
        return cls(grid, with_minimum_phase(grid, paths), schedules, sources, Schedule.fit(points, floors))

    def path(self, lines: Lines, speed: float) -> Array:
        """ln H at each line, channels × lines."""
        position = np.interp(np.log(lines.orders * speed / (2 * math.pi)), self.grid, np.arange(len(self.grid)))
        cell = np.minimum(position.astype(int), len(self.grid) - 2)
        below, above = (self.paths[lines.groups, :, each].T for each in (cell, cell + 1))
        return below + (above - below) * (position - cell)

    def source(self, point: Array) -> Array:
        """ln of each line's source, channels × lines."""
        levels = np.empty((self.paths.shape[1], len(self.schedules)))
        for number, schedule in enumerate(self.sources):
            levels[:, self.schedules == number] = schedule(point)
        return levels


def _schedules(lines: Lines, points: int) -> Array:
    """A group shares one, but for the lowest mesh harmonics: each dips at a load and a size of fault of its own."""
    numbers = lines.groups.copy()
    if points >= _ENOUGH_POINTS:
        meshes = np.flatnonzero(lines.harmonics)
        lowest = meshes[np.argsort(lines.harmonics[meshes], kind="stable")[:_OWN_SCHEDULES]]
        numbers[lowest] = -1 - lowest
    return np.unique(numbers, return_inverse=True)[1]
