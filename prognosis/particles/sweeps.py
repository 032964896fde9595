"""Simulating the signatures.

The twin is simulated at every speed and torque. Its variants, and its siblings with other tooth errors, are simulated
at one speed, and are taken to reach the sensors as strongly as it does at the others.
"""

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator

from geartwin.diagnosis.features.comb_fit import CombFit
from geartwin.prognosis.particles.design import Design
from geartwin.prognosis.particles.families import Family
from geartwin.prognosis.particles.likeness import Likeness
from geartwin.prognosis.particles.mechanism import LIMIT, NODES, Mechanism
from geartwin.prognosis.particles.readings import Probe
from geartwin.prognosis.particles.signatures import Signatures, signature
from geartwin.prognosis.particles.tabulation import faults_along
from geartwin.prognosis.particles.variants import corrected, flexible
from geartwin.simulation.aliases import Array, Progress
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.parallel import Workers, collect, parallel_map
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import Damage
from geartwin.simulation.spec.sensors import Acquisition

TASK = "Learning how it ages"
_TURNS = 4  # of the slowest gear that matters
_SIBLINGS = 5
_ALL = np.arange(len(NODES) - 1)
_SOME = (0, 1, 3, 6, 10, LIMIT - 1, len(NODES) - 2)  # only wear turns the lines too sharply to be drawn through these


class _Job(NamedTuple):
    """The damage grows in `gearbox`, and is heard in that at `speeds` and in its flexible variant if it `flexes`."""

    gearbox: Gearbox
    torque: float
    speeds: Sequence[float]
    flexes: bool


class _Heard(NamedTuple):
    """One family's `values`, speeds × mechanisms × nodes × channels × values, and the `level` of the healthy sidebands
    about each, which calibration has matched to the machine's.
    """

    values: Array
    level: Array


class _Result(NamedTuple):
    """For each family, as heard in the `own` gearbox and in the `flexed` one; mechanisms × intervals of log time."""

    own: list[_Heard]
    flexed: list[_Heard]
    times: Array


def sweep(
    probe: Probe,
    damage: Sequence[tuple[Damage, Mechanism]],
    design: Design,
    sample_rate: float,
    seed: int,
    workers: Workers,
    progress: Progress,
) -> tuple[Signatures, Likeness, Array]:
    """The signatures, how units differ, and by what logarithm each variant (× mechanisms × intervals) grows faster."""
    gearbox, torques, (speed, usual) = probe.gearbox, design.all_torques, design.usual
    others = corrected(gearbox, [growth.gear for growth, _ in damage if growth.kind == "wear"], usual)
    serials = np.random.default_rng(seed).integers(2**31, size=_SIBLINGS)
    jobs = [_Job(gearbox, torque, design.speeds_at(torque), True) for torque in torques]
    jobs += [_Job(gearbox.with_values({"serial": int(serial)}), usual, [speed], False) for serial in serials]
    jobs += [_Job(other, torque, [], True) for other in others for torque in design.main_torques]
    simulate = partial(_simulate, probe, damage, design, sample_rate, seed)
    results = collect(parallel_map(simulate, jobs, workers), progress, TASK, len(jobs))
    drawn = dict(zip(torques, results, strict=False))
    siblings, varied = results[len(torques) :][:_SIBLINGS], results[len(torques) + _SIBLINGS :]
    mains = {torque: varied[index :: len(design.main_torques)] for index, torque in enumerate(design.main_torques)}

    tables, units = [], []
    for index, family in enumerate(probe.families):
        first = drawn[usual].own[index].values[design.speeds_at(usual).index(speed)]
        units.append(np.stack([first, *(each.own[index].values[0] for each in siblings)]))
        rows = []
        for torque in torques:
            main = min(mains, key=lambda each: abs(math.log(each / torque)))
            base, *grid = (each.flexed[index].values[0] for each in (drawn[main], *mains[main]))
            own, flexed = drawn[torque].own[index], drawn[torque].flexed[index]
            rows.append(_all_variants(family, own, flexed, [(base, each) for each in grid], units[-1]))
        tables.append(np.concatenate(rows).astype(np.float32 if family.bands else np.complex64))
    conditions = np.array([(speed, torque) for torque in torques for speed in design.speeds_at(torque)])
    order = np.lexsort(conditions.T[::-1])
    calibrated = any(sensor.path for sensor in gearbox.sensors)
    signatures = Signatures(
        conditions[order, 0], conditions[order, 1], tuple(each[order] for each in tables), calibrated
    )
    shifts = drawn[usual].times - np.array([each.times for each in (drawn[usual], drawn[usual], *mains[usual])])
    return signatures, Likeness.among(probe.families, [each[:, :, :LIMIT] for each in units]), shifts


def _all_variants(family: Family, own: _Heard, flexed: _Heard, corrections: list[Any], units: Array) -> Array:
    """Speeds × variants × …, at one torque. A correction is a pair of values, without it and with it.

    The twin's own tooth errors give way to the mean of the `units`, of which it is the first.
    """
    grid = np.concatenate([flexed.values, *(_moved(family, flexed.values, *each) for each in corrections)])
    grid = np.nan_to_num(grid * (own.level / (flexed.level + np.finfo(np.float32).tiny))[:, None])
    typical = partial(_moved, family, base=units[0], other=units.mean(axis=0))
    every = np.concatenate([typical(own.values)[:, None], typical(grid) if family.bands else grid], axis=1)
    return np.where(np.isnan(own.values[:, None]), np.nan, every)


def _moved(family: Family, values: Array, base: Array, other: Array) -> Array:
    """`values` at several speeds, changed as `other` differs from `base`."""
    with np.errstate(invalid="ignore", divide="ignore"):
        if family.bands:
            return np.asarray(values * np.nan_to_num(other / base, nan=1.0, posinf=1.0))
        paths = (values * base.conj()).sum(axis=(1, 2), keepdims=True) / np.square(np.abs(base)).sum(axis=(0, 1))
    return np.asarray(values + np.nan_to_num(paths * (other - base)))


def _simulate(
    probe: Probe, damage: Sequence[tuple[Damage, Mechanism]], design: Design, sample_rate: float, seed: int, job: _Job
) -> _Result:
    motion = kinematics(job.gearbox)
    gears = [gear for growth, _ in damage for gear in motion.stages[motion.gears[growth.gear].stage].gears]
    turns = _TURNS / min(1.0, *(float(motion.gears[gear].order) for gear in gears)) + 3
    worst = tuple(growth.fault(mechanism.limit) for growth, mechanism in damage[:1])
    courses = [faults_along(job.gearbox, *each, design.usual[0], job.torque) for each in damage]
    nodes = [_ALL if growth.kind == "wear" and job.speeds else _SOME for growth, _ in damage]

    def heard(gearbox: Gearbox, usual: Gearbox, speeds: Sequence[float]) -> list[_Heard]:
        """All recordings start at one angle, take the `usual` gearbox's step and have no noise, so they subtract."""
        steps = [simulator_of(usual).step(each, job.torque, worst, sample_rate, (each,)).per_sample for each in speeds]

        @cache
        def fits(faults: Health) -> list[CombFit]:
            found = []
            for speed, count in zip(speeds, steps, strict=True):
                taken = Acquisition(sample_rate=sample_rate, duration=2 * math.pi * turns / speed, snr=None, wander=0.0)
                found.append(probe.fit(simulator_of(gearbox).record(speed, job.torque, faults, taken, seed, count)))
            return found

        def of(family: Family) -> _Heard:
            paths = []
            for (states, _), known in zip(courses, nodes, strict=True):
                picked = np.array([[family.pick(gearbox, fit) for fit in fits(states[node])] for node in known])
                paths.append(_at_all_nodes(known, signature(family, picked[:, :, 0], picked[0, :, 1].real)))
            values = np.moveaxis(np.stack(paths), 2, 0)
            if family.bands:
                return _Heard(values, np.tile(values[:, :1, :1, :, len(family.bands) :], 2))
            if gearbox.stage_of(family.gear).accuracy_grade is None:  # perfect teeth have no sidebands
                return _Heard(values, np.abs(values - values[:, :, :1]).max(axis=(1, 2), keepdims=True))
            return _Heard(values, np.array([family.surroundings(gearbox, fit) for fit in fits(())])[:, None, None])

        return [of(family) for family in probe.families]

    own = heard(job.gearbox, probe.gearbox, job.speeds) if job.speeds else []
    variant, usual = (flexible(each, sample_rate) for each in (job.gearbox, probe.gearbox))
    flexed = heard(variant, usual, design.speeds[:1]) if job.flexes else []
    return _Result(own, flexed, np.log([seconds for _, seconds in courses]))


def _at_all_nodes(known: Sequence[int] | Array, values: Array) -> Array:
    """Along the first axis. Health stands apart from the sizes, of which the first need not be small."""
    curve = (CubicSpline if np.iscomplexobj(values) else PchipInterpolator)(known[1:], np.nan_to_num(values[1:]))
    return np.asarray(np.concatenate([values[:1], curve(_ALL[1:]) + 0 * values[0]]))
