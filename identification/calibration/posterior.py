"""How far the data determine the parameters: an interval for each, and a few plausible sets."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from geartwin.identification.calibration.freedom import PRIOR_SPREAD, Freedom, prior_costs
from geartwin.identification.calibration.result import Estimate
from geartwin.identification.calibration.search import DIFFERENCE, Search
from geartwin.simulation.aliases import Array
from geartwin.simulation.parallel import parallel_map

MEMBERS = 8
_NORMAL = NormalDist()
_REACH = _NORMAL.inv_cdf(0.95)
_UNDETERMINED = 0.45  # of the range; the range's own 90 % interval is twice as wide
_AT_BOUND = 0.02
_UNITS, _WIDENINGS, _SCANNED = 8, 3, 8
_LONGEST_STEP = 0.25
_TOGETHER = 1.5  # widens the variance of an exact fit: errors of tracking and time step are common to many levels


@dataclass(frozen=True, eq=False)
class Posterior:
    """Laplace's approximation about the best point, with the objective's tempered likelihood."""

    search: Search
    point: Array
    levels: Array
    covariance: Array

    @classmethod
    def at(cls, search: Search, point: Array, levels: Array) -> Self:
        objective, steps = search.objective, np.full(len(point), DIFFERENCE)
        left = np.square(objective.whitened(levels)).mean() + 1e-12
        # A notch in a line has a steep slope that holds over a short way only. So take slopes across the interval.
        for _ in range(1 if objective.exact else _WIDENINGS):
            # Rattle makes each slope noisy. The product of two taken apart does not count that as information.
            up, down = (search.slopes(point, levels, sign * steps) for sign in (1, -1))
            values, vectors = np.linalg.eigh((up @ down.T + down @ up.T) / 2)
            values = np.maximum(values, 0) / (objective.temper * left)
            covariance = vectors / (values + PRIOR_SPREAD**-2) @ vectors.T
            steps = np.clip(2 * np.sqrt(covariance.diagonal()), DIFFERENCE, _LONGEST_STEP)
        if objective.exact:
            return cls(search, point, levels, vectors / (values / _TOGETHER + PRIOR_SPREAD**-2) @ vectors.T)
        # A machine's own tooth errors move many levels together, as a parameter would. See how far they move the fit.
        changes = objective.whitened(_with_other_teeth(search, point, levels)) - objective.whitened(levels)
        shifts = covariance @ (up + down) @ changes.T / (2 * objective.temper * left)
        share = min(left / (np.square(changes).mean() + 1e-12), 1.0)
        search.evaluate(_scans(point, covariance))  # for other basins
        return cls(search, point, levels, covariance + share * shifts @ shifts.T / len(changes))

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
            bound, quantity = abs(at - 0.5) > 0.5 - _AT_BOUND, freedom.quantity(path)
            value, least, most = (float(given.quantile(place)) for place in (at, low, high))
            estimates[freedom.name(path)] = Estimate(
                value,
                least,
                most,
                status="undetermined" if high - low > _UNDETERMINED else "at bound" if bound else "determined",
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


def _scans(point: Array, covariance: Array) -> Array:
    """Each parameter over its whole range, with the others following as they are correlated with it."""
    ways = covariance / covariance.diagonal()[:, None]
    moves = (np.arange(_SCANNED)[:, None] + 0.5) / _SCANNED - point
    return np.clip(point + moves[:, :, None] * ways, 0, 1).reshape(-1, len(point))


def _with_other_teeth(search: Search, point: Array, levels: Array) -> Array:
    """The levels of a few other units of the same design."""
    model = search.objective.model
    gearbox = model.freedom.gearbox(point)
    units = [gearbox.model_copy(update={"serial": gearbox.serial + step}) for step in range(1, _UNITS + 1)]
    return np.array([levels if each is None else each for each in parallel_map(model.levels, units, search.workers)])
