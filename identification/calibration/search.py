"""The search of the unit cube: G3PCX in batches to find a basin, and Levenberg-Marquardt steps to reach its bottom."""

import math
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from geartwin.identification.calibration.freedom import PRIOR_SPREAD
from geartwin.identification.calibration.objective import Objective
from geartwin.simulation.aliases import Array, Progress
from geartwin.simulation.parallel import Workers, parallel_map

BATCH, STEPS = 8, 8
"""Candidates that are simulated side by side, and the most steps in a descent."""

_POPULATION = 16
_DAMPINGS = np.array([0.0, 0.03, 0.3, 3.0])
_HOPS = 0.075 * np.array([-4, -3, -2, -1, 1, 2, 3, 4])  # of a range
_SETTLED = 0.3  # a fall in cost that is not worth another step
_IMPOSSIBLE = 1e12

DIFFERENCE = 0.01
"""Of a range, for a slope; well above the jumps that a change of time step makes."""


class BudgetSpentError(Exception):
    """The evaluations or the seconds are used up."""


class Start(NamedTuple):
    """A restart: what it minimises, with how many evaluations before its descent, and its seed."""

    objective: Objective
    evaluations: int
    seed: int


@dataclass(eq=False)
class Search:
    """Keeps every run, so that all can be costed anew when the objective changes.

    `ready` has the model's levels by point, for all that this search or another has simulated.
    """

    objective: Objective
    workers: Workers
    progress: Progress
    budget: float = math.inf
    deadline: float = math.inf
    evaluations: int = 0
    runs: list[tuple[Array, Array]] = field(default_factory=list)
    ready: dict[bytes, Array | None] = field(default_factory=dict)

    def evaluate(self, points: Array) -> list[Array | None]:
        """The model's levels at each point."""
        new = {key: point for point in points if (key := point.tobytes()) not in self.ready}
        if self.runs and (self.evaluations + len(points) > self.budget or (new and time.monotonic() > self.deadline)):
            raise BudgetSpentError
        self.ready.update(zip(new, parallel_map(self.objective.model, new.values(), self.workers), strict=True))
        results = [self.ready[point.tobytes()] for point in points]
        self.runs += [(point, levels) for point, levels in zip(points, results, strict=True) if levels is not None]
        self.evaluations += len(points)
        if self.budget < math.inf:
            self.progress("Searching", min(self.evaluations, self.budget), self.budget)
        return results

    def costs(self, points: Array) -> Array:
        pairs = zip(points, self.evaluate(points), strict=True)
        return np.array(
            [_IMPOSSIBLE if levels is None else self.objective.costs(point, levels) for point, levels in pairs]
        )

    def all_costs(self) -> Array:
        """Of every run so far."""
        parts = (zip(*self.runs[start : start + 256], strict=True) for start in range(0, len(self.runs), 256))
        return np.concatenate([self.objective.costs(np.array(points), np.array(levels)) for points, levels in parts])

    def best(self, first: int = 0) -> tuple[Array, Array]:
        """The best point of the runs from the `first` on, with its levels."""
        first = min(first, len(self.runs) - 1)
        return self.runs[first + int(self.all_costs()[first:].argmin())]

    def restart(self, start: Start) -> None:
        """Explore, and descend from the best point found. It depends on no earlier run."""
        usual, self.objective, first = self.objective, start.objective, len(self.runs)
        try:
            self._explore(start.evaluations, np.random.default_rng(start.seed))
            self.polish(*self.best(first), STEPS)
        finally:
            self.objective = usual

    def _explore(self, evaluations: int, rng: np.random.Generator) -> None:
        """One start of G3PCX (Deb, Anand and Joshi, 2002), from the best of a Latin hypercube."""
        from pymoo.algorithms.soo.nonconvex.g3pcx import G3PCX
        from pymoo.core.population import Population
        from pymoo.core.problem import Problem
        from pymoo.core.termination import NoTermination

        size, count = len(self.objective.model.freedom.ranges), max(evaluations // 2, _POPULATION)
        points = (rng.permuted(np.tile(np.arange(count), (size, 1)), axis=1).T + rng.random((count, size))) / count
        costs = np.concatenate([self.costs(part) for part in np.array_split(points, count // BATCH)])
        kept = costs.argsort()[:_POPULATION]
        algorithm = G3PCX(_POPULATION, Population.new(X=points[kept]), n_offsprings=BATCH)
        algorithm.setup(Problem(n_var=size, xl=0.0, xu=1.0), termination=NoTermination(), seed=int(rng.integers(2**31)))
        algorithm.tell(algorithm.ask().set("F", costs[kept, None]))
        for _ in range((evaluations - count) // BATCH):
            while (children := algorithm.ask()) is None:  # it marks the end of a generation so
                algorithm.tell()
            algorithm.tell(children.set("F", self.costs(children.get("X"))[:, None]))

    def look_around(self, point: Array) -> None:
        """Try each parameter some way to either side. A notch in one line makes a ridge that no descent crosses."""
        points = (point + _HOPS[:, None, None] * np.eye(len(point))).reshape(-1, len(point))
        self.evaluate(points[(np.abs(points - 0.5) <= 0.5).all(axis=1)])

    def slopes(self, point: Array, levels: Array, step: Array | float = DIFFERENCE) -> Array:
        """Of the whitened residuals, as parameters × levels; by this step, or the other way at a bound."""
        steps = np.where(np.abs(point + step - 0.5) <= 0.5, step, -step)
        moved = np.array([levels if each is None else each for each in self.evaluate(point + np.diag(steps))])
        return (self.objective.whitened(moved) - self.objective.whitened(levels)) / steps[:, None]

    def polish(self, point: Array, levels: Array, steps: int) -> None:
        """Descend from a point, trying several dampings side by side."""
        cost = self.objective.costs(point, levels)
        for _ in range(steps):
            residuals, slopes = self.objective.whitened(levels), self.slopes(point, levels)
            variance = np.square(residuals).mean() / self.objective.weight + 1e-12
            gradient = slopes @ residuals / variance + (point - 0.5) / PRIOR_SPREAD**2
            slopes[((point <= 0) & (gradient > 0)) | ((point >= 1) & (gradient < 0))] = 0
            curvature = slopes @ slopes.T / variance + np.eye(len(point)) / PRIOR_SPREAD**2
            damped = curvature + _DAMPINGS[:, None, None] * np.diag(curvature.diagonal())
            first = len(self.runs)
            self.evaluate(np.clip(point - np.linalg.solve(damped, gradient), 0, 1))
            point, levels = self.best(first)
            cost, before = self.objective.costs(point, levels), cost
            if cost > before - _SETTLED:
                return
