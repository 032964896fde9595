"""The course of a fit: the search, and between its restarts a new look at what the model cannot explain."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geartwin.identification.calibration.conditions import Measured
from geartwin.identification.calibration.curves import GAINS
from geartwin.identification.calibration.freedom import Freedom
from geartwin.identification.calibration.objective import Objective
from geartwin.identification.calibration.restarts import scouted
from geartwin.identification.calibration.search import STEPS, BudgetSpentError, Search, Start
from geartwin.simulation.aliases import Array

_EVALUATIONS = 120  # for each parameter, and once more
_EXPLORING = 0.15  # of the budget, in one start of G3PCX
_PLAIN_EVALUATIONS = 8  # for each parameter, in a start that allows each sensor only a gain


def usual_evaluations(freedom: Freedom) -> int:
    """The budget, if none is given."""
    return _EVALUATIONS * (len(freedom.ranges) + 1)


@dataclass(eq=False)
class Rounds:
    """A search over some of its model's conditions, and the point at which its objective was last anchored."""

    search: Search
    measured: Sequence[Measured]
    seed: int
    anchored: tuple[Array, Array] | None = None
    interrupted: bool = False

    def anchor(self) -> tuple[Array, Array]:
        """Simulate the best point in full, and estimate the discrepancy's variances from what it leaves."""
        search, (point, levels) = self.search, self.search.best()
        before = search.objective
        if self.anchored is None or self.anchored[0] is not point or before.layout.measured is not self.measured:
            gearbox = before.model.freedom.gearbox(point)
            full = before.model.full_levels(gearbox, self.measured, self.seed, search.workers)
            search.objective = Objective.of(before.model, self.measured, gearbox, (levels, full), before)
            self.anchored = point, levels
        return point, levels

    def run(self, evaluations: int, deadline: float, rng: np.random.Generator) -> None:
        """Search until the budget is spent, the fit is exact, or Ctrl-C is pressed."""
        search = self.search
        search.budget, search.deadline = evaluations, deadline
        freedom = search.objective.model.freedom
        plain = Objective.of(search.objective.model, self.measured, freedom.gearbox(freedom.start), terms=GAINS)
        short, long = _PLAIN_EVALUATIONS * len(freedom.ranges), int(_EXPLORING * evaluations)
        # A free path hides the resonances that lead to the basin; with none, a real housing misleads. Try both.
        wave = [(plain, short)] * 2
        try:
            while not self._ends_in([Start(*each, int(rng.integers(2**63))) for each in wave]):
                wave = [(search.objective, long), (plain, short)] * 2
        except BudgetSpentError:
            pass
        except KeyboardInterrupt:
            self.interrupted = True
        search.progress("Searching", evaluations, evaluations)
        search.budget = math.inf

    def _ends_in(self, wave: Sequence[Start]) -> bool:
        """Whether one of these restarts leads to an exact fit."""
        search = self.search
        with scouted(search, wave) as starts:
            for start in starts:
                search.restart(start)
                if self._follow_best():
                    return True
        search.look_around(self.anchor()[0])
        return self._follow_best()

    def _follow_best(self) -> bool:
        """Descend from the best point, if it is new. Returns whether the fit is exact."""
        if self.anchored is None or self.search.best()[0] is not self.anchored[0]:
            self.search.polish(*self.anchor(), STEPS)
            self.anchor()
        return self.search.objective.exact

    def settle(self) -> tuple[Array, Array]:
        """A last descent on the present conditions, if there is time. Returns the point that is anchored."""
        search, anchored = self.search, self.anchor()
        late, search.deadline = time.monotonic() > search.deadline, math.inf
        if late or self.interrupted:
            return anchored
        if not search.objective.exact:
            search.look_around(anchored[0])
        search.polish(*self.anchor(), STEPS // 2)
        return self.anchor()
