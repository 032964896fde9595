"""How soon calibration reaches a given cost, beside pymoo's stock G3PCX with a compiled RK4 solver.

The rigs are those of calibration_recovery.py, with three recordings of 5 s at 5,120 Hz. The cost is the RMS difference
in dB of the clear mesh harmonics and sideband bands, and is reached within 0.1 dB of the true parameters' own. Our time
is CPU time, from the recordings. The stock search's evaluations are counted on our solver, and each is charged with
simulating the recordings at the yardstick's rate. Usage: calibration_speed.py YARDSTICK [SEEDS]
"""

import math
import runpy
import sys
import time

import numpy as np
from calibration_recovery import built, drawing
from pymoo.algorithms.soo.nonconvex.g3pcx import G3PCX
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem

from geartwin.identification.calibration.conditions import measure_conditions
from geartwin.identification.calibration.freedom import Freedom
from geartwin.identification.calibration.model import Model
from geartwin.identification.calibration.objective import Objective
from geartwin.identification.calibration.rounds import Rounds, usual_evaluations
from geartwin.identification.calibration.search import Search
from geartwin.simulation.aliases import no_progress
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.terminal import print_table

MARGIN, MOST_EVALUATIONS = 0.1, 2000


class ReachedError(Exception):
    pass


def ours(recordings, seed):
    """The steps of `calibrate` up to the end of its search. Returns that, and (runs so far, seconds) along the way."""
    start, gearbox, channels, clock = time.process_time(), drawing(), recordings[0].channels, []
    measured = measure_conditions(recordings, range(len(recordings)), gearbox, channels, 1, no_progress, "")
    freedom = Freedom.of(gearbox, ())
    objective = Objective.of(Model.of(freedom, channels, measured), measured, freedom.gearbox(freedom.start))
    search = Search(objective, 1, lambda *_: clock.append((len(search.runs), time.process_time() - start)))
    Rounds(search, measured, seed).run(usual_evaluations(freedom), math.inf, np.random.default_rng(seed))
    return search, clock


def judge(model, measured, rig):
    """Whether a short run's levels reach the cost."""
    own = model.levels(rig)
    objective = Objective.of(model, measured, rig, (own, model.full_levels(rig, measured, 0, 1)))
    clear = np.array([each.levels.variances < 1 for each in measured]) & model.compared[:, None]

    def cost(levels):
        return math.sqrt(np.nanmean(objective.residuals(levels)[clear] ** 2))

    return cost, cost(own) + MARGIN


def stock_evaluations(model, cost, goal, seed):
    costs = []

    def evaluate(point):
        costs.append(cost(model(point)))
        if costs[-1] <= goal:
            raise ReachedError
        return costs[-1]

    problem = FunctionalProblem(len(model.freedom.ranges), evaluate, xl=0.0, xu=1.0)
    try:
        minimize(problem, G3PCX(), ("n_eval", MOST_EVALUATIONS), seed=seed, copy_algorithm=False)
    except ReachedError:
        return len(costs), True
    return len(costs), False


def row(seed, rate):
    _, rig, recordings = built(seed, acquisition=Acquisition())
    search, clock = ours(recordings, seed)
    model = search.objective.model
    cost, goal = judge(model, search.objective.layout.measured, rig.gearbox)
    first = next((count for count, (_, levels) in enumerate(search.runs, 1) if cost(levels) <= goal), math.inf)
    seconds = next((seconds for count, seconds in clock if count >= first), math.inf)
    evaluations, reached = stock_evaluations(model, cost, goal, seed)
    theirs = evaluations * sum(each.duration for each in recordings) / rate
    return seed, goal, first, seconds, evaluations, "yes" if reached else "no", theirs, theirs / seconds


if __name__ == "__main__":
    ours(built(100, acquisition=Acquisition())[2], 0)  # compiles
    rate = runpy.run_path(sys.argv[1])["real_time_factor"](seconds=0.1, tries=300)  # short tries suit a busy machine
    rows = [row(seed, rate) for seed in range(int(sys.argv[2]) if len(sys.argv) > 2 else 5)]
    print_table(["seed", "cost, dB", "our runs", "s", "stock's runs", "reached", "s", "ratio"], rows)
    print(
        f"The median ratio is {np.median([each[-1] for each in rows]):.0f}; the yardstick ran at {rate:.0f}× real time."
    )
