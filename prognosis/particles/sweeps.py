"""Simulating the signatures.

The gearbox as drawn is simulated at every speed, torque and size. Its variants and its siblings with other tooth errors
are simulated at one speed: how they differ lies in the teeth, and reaches the sensors by the same path.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from geartwin.prognosis.particles.design import Design
from geartwin.prognosis.particles.families import Family
from geartwin.prognosis.particles.flanks import variants
from geartwin.prognosis.particles.likeness import Likeness
from geartwin.prognosis.particles.mechanism import LIMIT, NODES, Mechanism
from geartwin.prognosis.particles.readings import Probe
from geartwin.prognosis.particles.signatures import Signatures, signature
from geartwin.prognosis.particles.tabulation import faults_along
from geartwin.simulation.aliases import Array, Progress
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import Damage
from geartwin.simulation.spec.sensors import Acquisition

TASK = "Learning how it ages"
_TURNS = 6  # of the slowest gear that matters
_SIBLINGS = 5
_ALL = tuple(range(len(NODES) - 1))
_SOME = {"wear": (0, 3, 6, 10, LIMIT - 1, _ALL[-1])}
_ENDS = (0, LIMIT - 1)


class _Job(NamedTuple):
    gearbox: Gearbox
    torque: float
    speeds: Sequence[float]
    whole: bool


class _Result(NamedTuple):
    """For each family, speeds × mechanisms × nodes × channels × values; and mechanisms × intervals of log time."""

    values: list[Array]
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
    gearbox, torques, slowest, usual = probe.gearbox, design.all_torques, design.speeds[0], design.usual[1]
    others = variants(gearbox, [growth.gear for growth, _ in damage], usual)[1:]
    serials = np.random.default_rng(seed).integers(2**31, size=_SIBLINGS)
    jobs = [_Job(gearbox, torque, design.speeds_at(torque), True) for torque in torques]
    jobs += [_Job(gearbox.with_values({"serial": int(serial)}), usual, [slowest], True) for serial in serials]
    jobs += [_Job(other, torque, [slowest], False) for other in others for torque in design.main_torques]
    results: list[_Result] = []
    for result in parallel_map(partial(_simulate, probe, damage, design, sample_rate, seed), jobs, workers):
        results.append(result)
        progress(TASK, len(results), len(jobs))
    drawn = dict(zip(torques, results, strict=False))
    siblings, varied = results[len(torques) :][:_SIBLINGS], results[len(torques) + _SIBLINGS :]
    mains = {torque: varied[index :: len(design.main_torques)] for index, torque in enumerate(design.main_torques)}
    nodes = [_SOME.get(growth.kind, _ENDS) for growth, _ in damage]

    def at_slowest(torque: float, family: int) -> Array:
        return drawn[torque].values[family][design.speeds_at(torque).index(slowest)]

    tables, units = [], []
    for index, family in enumerate(probe.families):
        units.append(np.stack([at_slowest(usual, index), *(each.values[index][0] for each in siblings)]))
        rows = []
        for torque in torques:
            main = min(mains, key=lambda each: abs(math.log(each / torque)))
            base, own = at_slowest(main, index), drawn[torque].values[index]
            typical = _moved(family, own, units[-1][0], units[-1].mean(axis=0), [_ALL] * len(damage))
            flanked = [_moved(family, typical, base, each.values[index][0], nodes) for each in mains[main]]
            rows.append(np.stack([typical, *flanked], axis=1).astype(np.float32 if family.bands else np.complex64))
        tables.append(np.concatenate(rows))
    conditions = np.array([(speed, torque) for torque in torques for speed in design.speeds_at(torque)])
    order = np.lexsort(conditions.T[::-1])
    signatures = Signatures(conditions[order, 0], conditions[order, 1], tuple(each[order] for each in tables))
    shifts = drawn[usual].times - np.array([each.times for each in (drawn[usual], *mains[usual])])
    return signatures, Likeness.among(probe.families, [each[:, :, :LIMIT] for each in units]), shifts


def _moved(family: Family, values: Array, base: Array, other: Array, nodes: Sequence[Sequence[int]]) -> Array:
    """`values` at several speeds, changed as `other` differs from `base`, which is known at some `nodes` only."""
    with np.errstate(invalid="ignore"):
        changes = other / base if family.bands else other - base
    if family.bands:  # health has not changed from itself
        changes[:, 0] = np.where(np.isnan(changes[:, 0]), changes[:, LIMIT - 1], changes[:, 0])
    for own, known in zip(changes, nodes, strict=True):
        weights = np.array([np.interp(_ALL, known, row) for row in np.eye(len(known))])
        own[:] = np.tensordot(weights.T, np.nan_to_num(own[list(known)], nan=bool(family.bands), posinf=1.0), 1)
    if family.bands:
        return np.asarray(values * changes)
    paths = (values * base.conj()).sum(axis=(1, 2), keepdims=True) / np.square(np.abs(base)).sum(axis=(0, 1))
    return np.asarray(values + np.nan_to_num(paths) * changes)


def _simulate(
    probe: Probe, damage: Sequence[tuple[Damage, Mechanism]], design: Design, sample_rate: float, seed: int, job: _Job
) -> _Result:
    """All recordings start at one angle and have no noise, so that they subtract. Nodes left out hold health."""
    motion, simulator = kinematics(job.gearbox), simulator_of(job.gearbox)
    gears = [gear for growth, _ in damage for gear in motion.stages[motion.gears[growth.gear].stage].gears]
    turns = _TURNS / float(min(1, *(motion.gears[gear].order for gear in gears))) + 3
    worst = tuple(growth.fault(mechanism.limit) for growth, mechanism in damage[:1])
    step = partial(simulator_of(probe.gearbox).step, torque=job.torque, faults=worst, sample_rate=float(sample_rate))
    steps = [step(speed, speeds=(speed,)).per_sample for speed in job.speeds]
    found: dict[Health, list[tuple[Array, ...]]] = {}

    def lines(faults: Health) -> list[tuple[Array, ...]]:
        for speed, count in zip(job.speeds, steps, strict=True) if faults not in found else ():
            taken = Acquisition(sample_rate=sample_rate, duration=2 * math.pi * turns / speed, snr=None, wander=0.0)
            recording = simulator.record(speed, job.torque, faults, taken, seed, count)
            found.setdefault(faults, []).append(probe.lines(recording))
        return found[faults]

    paths, times = [], []
    for growth, mechanism in damage:
        states, seconds = faults_along(job.gearbox, growth, mechanism, design.usual[0], job.torque)
        wanted = _ALL if job.whole else _SOME.get(growth.kind, _ENDS)
        paths.append([lines(faults if node in wanted else ()) for node, faults in enumerate(states)])
        times.append(np.log(seconds))
    values = [
        np.array(
            [
                [signature(family, np.array([node[at][index] for node in path])) for path in paths]
                for at in range(len(steps))
            ]
        )
        for index, family in enumerate(probe.families)
    ]
    return _Result(values, np.array(times))
