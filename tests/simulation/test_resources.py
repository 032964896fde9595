"""How work is cut up for workers, and that memory is given back."""

import gc
import weakref

from hypothesis import given
from hypothesis import strategies as st

import geartwin as gt
from geartwin import scenarios
from geartwin.simulation.parallel import stretches


class Cluster:
    def __init__(self, cores):
        self.nthreads = lambda: {"worker": cores}


@given(st.integers(0, 50), st.integers(0, 3000), st.floats(1e-4, 10), st.integers(1, 2000), st.integers(1, 10**5))
def test_stretches_hold_each_item_once_and_keep_within_the_limit(first, count, seconds, cores, most):
    parts = list(stretches(range(first, first + count), seconds, Cluster(cores), most))
    assert [item for part in parts for item in part] == list(range(first, first + count))
    assert all(1 <= len(part) <= max(most / cores, 1) for part in parts)
    assert len(parts) >= min(count, cores)


def test_a_scheduler_gets_no_more_tasks_a_second_from_a_larger_cluster():
    for cores in (100, 1000):
        task = next(stretches(range(10**7), 0.005, Cluster(cores)))
        assert cores / (0.005 * len(task)) < 130


def test_a_simulator_and_its_tables_go_without_the_garbage_collector():
    simulator = gt.Simulator(gt.read_gearbox(scenarios.path("helical-rig")))
    gt.Simulator(simulator.gearbox).record(60.0, 40.0)  # a first compilation keeps its callers' frames
    gc.disable()
    try:
        simulator.record(60.0, 40.0)
        solver = weakref.ref(simulator.solver(40.0))
        del simulator
        assert solver() is None
    finally:
        gc.enable()
