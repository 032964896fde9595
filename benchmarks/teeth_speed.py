"""The cost of mesh stiffness, of the solver's tables and of a life, in processor time on one core."""

import itertools
import time

from checks_damage import PARIS, aged, gearbox_of
from checks_teeth import pair_of

from geartwin.simulation.mesh.stiffness import mesh_stiffness
from geartwin.simulation.mesh.tabulate import mesh_table
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec.faults import Crack, Wear
from geartwin.simulation.spec.life import CrackGrowth, PittingGrowth, WearGrowth

FAULTS = (Crack(gear="pinion", depth=1e-3), Wear(gear="wheel", depth=1e-5))
_COUNT = itertools.count()


def fresh(**stage):
    """A pair of which nothing is cached."""
    nudge = 1e-6 * next(_COUNT)
    return pair_of((29, 44), 2e-3 * (1 + nudge), 0.02, shifts=(nudge, nudge), **stage)


def milliseconds(task, repeats):
    task()
    start = time.process_time()
    for _ in range(repeats):
        task()
    return 1e3 * (time.process_time() - start) / repeats


def tasks():
    yield "mesh stiffness of a new spur pair, 1,000 points", lambda: mesh_stiffness(fresh(), 1400.0), 30
    for name, helix in (("spur", 0.0), ("helical", 0.26)):
        perfect, real = fresh(helix_angle=helix), fresh(helix_angle=helix, accuracy_grade=5)
        yield f"{name} table, perfect teeth", lambda pair=perfect: mesh_table(pair, 1400.0), 50
        yield f"{name} table, errors and two faults", lambda pair=real: mesh_table(pair, 1400.0, FAULTS), 50
        yield (
            f"{name} table, the same of new gears",
            (lambda helix=helix: mesh_table(fresh(helix_angle=helix, accuracy_grade=5), 1400.0, FAULTS)),
            30,
        )
    rig = gearbox_of(helix_angle=0.26)
    for growth in (
        WearGrowth(gear="wheel", limit=13e-6),
        CrackGrowth(gear="pinion", initial=2e-4, **PARIS),
        PittingGrowth(gear="pinion", initial=1e-3),
    ):
        yield f"a life of {growth.kind}, helical", lambda g=growth: aged(rig, (g,), 40, Simulator(rig).mesh_forces), 3


if __name__ == "__main__":
    for name, task, repeats in tasks():
        print(f"{name:52}{milliseconds(task, repeats):8.2f} ms")
