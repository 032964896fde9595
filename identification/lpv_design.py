"""Which few simulations to identify a surrogate from."""

from functools import partial

import numpy as np

from geartwin.identification.lpv_range import Point, Range
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.simulation.truth import Truth

_TORQUES, _SEVERITIES = 3, 4  # levels; with no common factor, every twelve speeds in a row hold every pair


def design(span: Range, count: int) -> list[Point]:
    """Each at a speed of its own: lines are steep in speed, but smooth in load and severity."""
    speeds = np.geomspace(span.lowest[0], span.highest[0], count)
    torques = np.linspace(span.lowest[1], span.highest[1], _TORQUES)
    sizes = np.linspace(span.lowest[2], span.highest[2], _SEVERITIES)[[0, 2, 1, 3]]
    if span.fault and isinstance(getattr(span.fault[0], span.fault[0].size_key), int):
        sizes = sizes.round()
    return [Point(speed, torques[n % _TORQUES], sizes[n % _SEVERITIES]) for n, speed in enumerate(speeds.tolist())]


def simulate_design(
    gearbox: Gearbox, span: Range, count: int, acquisition: Acquisition | None, seed: int, workers: Workers
) -> tuple[list[Recording], list[Truth]]:
    points = design(span, count)
    truths = [Truth(span.health(float(point.severity))) for point in points]
    jobs = zip(points, truths, np.random.SeedSequence(seed).spawn(count), strict=True)
    return list(parallel_map(partial(_simulate, gearbox, acquisition), jobs, workers)), truths


def _simulate(
    gearbox: Gearbox, acquisition: Acquisition | None, job: tuple[Point, Truth, np.random.SeedSequence]
) -> Recording:
    point, truth, seed = job
    return simulator_of(gearbox).record(point.speed, float(point.torque), truth.faults, acquisition, seed)
