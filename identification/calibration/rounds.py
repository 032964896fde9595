"""The course of a fit: the search, and between its restarts a new look at what the model cannot explain."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np

from geartwin.identification.calibration.conditions import Measured
from geartwin.identification.calibration.curves import GAINS
from geartwin.identification.calibration.freedom import Freedom
from geartwin.identification.calibration.objective import Objective
from geartwin.identification.calibration.search import BudgetSpentError, Search
from geartwin.simulation.aliases import Array

_EVALUATIONS = 120  # for each parameter, and once more
_EXPLORING = 0.15  # of the budget, in one start of G3PCX
_PLAIN_EVALUATIONS = 8  # for each parameter, in a start that allows each sensor only a gain
_STEPS = 8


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
        try:
            for restart in count():
                # A free path hides the resonances that lead to the basin; with none, a real housing misleads. Try both.
                if restart < 2 or restart % 2:
                    self._restart(plain, _PLAIN_EVALUATIONS * len(freedom.ranges), rng)
                else:
                    self._restart(search.objective, int(_EXPLORING * evaluations), rng)
                if self.anchored is None or search.best()[0] is not self.anchored[0]:
                    search.polish(*self.anchor(), _STEPS)
                    self.anchor()
                if search.objective.exact:
                    break
        except BudgetSpentError:
            pass
        except KeyboardInterrupt:
            self.interrupted = True
        search.progress("Searching", evaluations, evaluations)
        search.budget = math.inf

    def _restart(self, objective: Objective, evaluations: int, rng: np.random.Generator) -> None:
        search, first = self.search, len(self.search.runs)
        usual, search.objective = search.objective, objective
        try:
            search.explore(evaluations, rng)
            search.polish(*search.best(first), _STEPS)
        finally:
            search.objective = usual

    def settle(self) -> tuple[Array, Array]:
        """A last descent on the present conditions, if there is time. Returns the point that is anchored."""
        search, anchored = self.search, self.anchor()
        late, search.deadline = time.monotonic() > search.deadline, math.inf
        if late or self.interrupted:
            return anchored
        search.polish(*anchored, _STEPS // 2)
        return self.anchor()
