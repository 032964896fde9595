"""How far the data determine the parameters: an interval for each, and a few plausible sets."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from geartwin.identification.calibration.freedom import PRIOR_SPREAD, Freedom, prior_costs
from geartwin.identification.calibration.result import Estimate
from geartwin.identification.calibration.search import Search
from geartwin.simulation.aliases import Array

MEMBERS = 8
_NORMAL = NormalDist()
_REACH = _NORMAL.inv_cdf(0.95)
_UNDETERMINED = 0.45  # of the range; the range's own 90 % interval is twice as wide
_AT_BOUND = 0.02


@dataclass(frozen=True, eq=False)
class Posterior:
    """Laplace's approximation about the best point, with the objective's tempered likelihood."""

    search: Search
    point: Array
    levels: Array
    covariance: Array

    @classmethod
    def at(cls, search: Search, point: Array, levels: Array) -> Self:
        objective = search.objective
        # Rattle makes each slope noisy. The product of two that were taken apart does not count that as information.
        product = search.slopes(point, levels, 1) @ search.slopes(point, levels, -1).T
        values, vectors = np.linalg.eigh((product + product.T) / 2)
        values = np.maximum(values, 0) / (objective.temper * np.square(objective.whitened(levels)).mean() + 1e-12)
        return cls(search, point, levels, vectors / (values + PRIOR_SPREAD**-2) @ vectors.T)

    def _rivals(self) -> Array:
        """The points of all runs that the likelihood cannot tell from the best one, at 90 %."""
        objective, points = self.search.objective, np.array([point for point, _ in self.search.runs])
        costs = self.search.all_costs() - prior_costs(points) - objective.costs(self.point, self.levels)
        return points[(costs + prior_costs(self.point)) / (objective.weight * objective.temper) <= _REACH**2 / 2]

    def estimates(self, freedom: Freedom) -> dict[str, Estimate]:
        """With 90 % intervals, which also take in any other basin that the search found to be as good."""
        rivals, estimates = self._rivals(), {}
        for index, (path, given) in enumerate(freedom.ranges.items()):
            at = float(self.point[index])
            normal = NormalDist(at, self.covariance[index, index] ** 0.5)
            ends = [normal.inv_cdf(normal.cdf(0) + p * (normal.cdf(1) - normal.cdf(0))) for p in (0.05, 0.95)]
            low, high = min(ends[0], rivals[:, index].min(initial=at)), max(ends[1], rivals[:, index].max(initial=at))
            status = "at bound" if abs(at - 0.5) > 0.5 - _AT_BOUND else "determined"
            quantity = freedom.quantity(path)
            estimates[freedom.name(path)] = Estimate(
                *(float(given.quantile(place)) for place in (at, low, high)),
                status="undetermined" if high - low > _UNDETERMINED else status,
                unit=quantity.si,
                usual_unit=quantity.usual,
            )
        return estimates

    def members(self, fixed: Array, rng: np.random.Generator) -> list[tuple[Array, Array]]:
        """Draws with their levels, the best point first. Those that fit too badly are drawn in towards it.

        The `fixed` coordinates stay as they are.
        """
        steps = rng.multivariate_normal(0 * self.point, self.covariance, MEMBERS - 1) * ~fixed
        best, members = self.search.objective.costs(self.point, self.levels), [(self.point, self.levels)]
        for share in (1.0, 0.5, 0.2):
            points = np.clip(self.point + share * steps, 0, 1)
            runs = zip(points, self.search.evaluate(points), strict=True)
            good = [
                (index, point, levels)
                for index, (point, levels) in enumerate(runs)
                if levels is not None and self.search.objective.costs(point, levels) - best < len(point) + 3
            ]
            members += [(point, levels) for _, point, levels in good]
            steps = np.delete(steps, [index for index, *_ in good], axis=0)
        return members
