"""Which few simulations to identify a surrogate from."""

from functools import partial

import numpy as np

from geartwin.identification.surrogate.range import Point, Range
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.simulation.truth import Truth

_PLASTIC = 1.324717957244746  # its powers step through a square most evenly (Roberts's R2 sequence)
_OVERHANG = 0.1  # of the range; points in the overhang are put on its edge, where nothing may be extrapolated


def design(span: Range, count: int) -> list[Point]:
    """Each at a speed of its own, since lines are steepest in speed, with load and severity spread evenly."""
    speeds = np.geomspace(span.lowest[0], span.highest[0], count)
    shares = (np.outer(np.arange(count), [_PLASTIC**-1, _PLASTIC**-2]) % 1) * (1 + 2 * _OVERHANG) - _OVERHANG
    shares[shares.argmax(axis=0), [0, 1]] = 1
    torques, sizes = (span.lowest[1:] + np.clip(shares, 0, 1) * np.subtract(span.highest, span.lowest)[1:]).T
    if span.fault and isinstance(getattr(span.fault[0], span.fault[0].size_key), int):
        sizes = sizes.round()
    return [Point(*point) for point in np.column_stack([speeds, torques, sizes]).tolist()]


def simulate_design(
    gearbox: Gearbox, span: Range, count: int, acquisition: Acquisition | None, seed: int, workers: Workers
) -> tuple[list[Recording], list[Truth]]:
    points = design(span, count)
    truths = [Truth(span.health(point.severity)) for point in points]
    jobs = zip(points, truths, np.random.SeedSequence(seed).spawn(count), strict=True)
    return list(parallel_map(partial(_simulate, gearbox, acquisition), jobs, workers)), truths


def _simulate(
    gearbox: Gearbox, acquisition: Acquisition | None, job: tuple[Point, Truth, np.random.SeedSequence]
) -> Recording:
    point, truth, seed = job
    return simulator_of(gearbox).record(point.speed, point.torque, truth.faults, acquisition, seed)
