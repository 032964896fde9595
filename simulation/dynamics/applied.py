"""Forces from outside the meshes: varying torque, run-ups, imbalance and bearing impacts."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import bearing_orders, kinematics
from geartwin.simulation.spec.faults import BearingDefect, Health, Imbalance, ShaftFault
from geartwin.simulation.spec.gearbox import BearingType, Gearbox

_USUAL_BEARING = BearingType(rollers=9, roller_diameter=7.94e-3, pitch_diameter=39.04e-3)  # a 6205 ball bearing
_SLIP = 0.01  # RMS of the time between impacts, as a share of it


def shaft_of(gearbox: Gearbox, gear: str) -> int:
    """The shaft that carries a gear, counted from 0 at the input."""
    shaft = kinematics(gearbox).gears[gear].shaft
    if shaft is None:
        raise InputError(f'"{gear}" is on no shaft of its own. Put imbalance or a bearing defect on a gear that is.')
    return shaft


def acceleration(motion: Motion, times: Array) -> Array:
    """Of the input shaft, in rad/s²."""
    middles = (np.arange(len(motion.speeds) - 1) + 0.5) * motion.interval
    return np.interp(times, middles, np.diff(motion.speeds) * 2 * np.pi / motion.interval**2)


def shaft_forces(
    gearbox: Gearbox, faults: Health, motion: Motion, times: Array, rng: np.random.Generator
) -> dict[tuple[Any, ...], Array]:
    """The forces of imbalance and bearing defects at evenly spaced times, by their keys for `solver.applied_port`."""
    forces: dict[tuple[Any, ...], Any] = defaultdict(float)
    for fault in faults:
        if isinstance(fault, ShaftFault):
            shaft = shaft_of(gearbox, fault.gear)
            angle = 2 * np.pi * float(kinematics(gearbox).shafts[shaft]) * motion.turns_at(times)
            if isinstance(fault, Imbalance):
                force = fault.moment * np.gradient(angle, times[1]) ** 2 * np.exp(1j * angle)
            else:
                force = _impacts(fault, _defect_order(gearbox, fault), angle, rng) / times[1]
            for axis, part in enumerate((force.real, force.imag)):
                forces["shaft", shaft, int(isinstance(fault, BearingDefect)), axis] += part
    return forces


def _defect_order(gearbox: Gearbox, fault: BearingDefect) -> float:
    def candidates() -> Iterator[BearingType]:
        gears, types = kinematics(gearbox).gears, gearbox.bearings.types
        yield from (kind for kind in types if kind.shaft and gears[kind.shaft].shaft == gears[fault.gear].shaft)
        yield from (kind for kind in types if not kind.shaft)
        yield _USUAL_BEARING

    return next(orders[fault.race] for orders in map(bearing_orders, candidates()) if fault.race in orders)


def _impacts(fault: BearingDefect, order: float, angle: Array, rng: np.random.Generator) -> Array:
    """Impulses as x + i y, each shared between its two samples. An inner race carries its defect round with it, in and
    out of the load zone, which lies along y.
    """
    passes = order * np.abs(angle - angle[0]) / (2 * np.pi)
    hits = np.cumsum(1 + _SLIP * rng.standard_normal(math.ceil(passes[-1]) + 1)) - rng.random()
    at = np.interp(hits[(hits > 0) & (hits < passes[-1])], passes, np.arange(len(angle)))
    before = at.astype(int)
    direction = np.exp(1j * angle[before]) if fault.race == "inner" else np.full(len(at), 1j)
    impulses = fault.impulse * direction * (1 + direction.imag) / 2
    train = np.zeros(len(angle), complex)
    np.add.at(train, before, impulses * (before + 1 - at))
    np.add.at(train, before + 1, impulses * (at - before))
    return train
