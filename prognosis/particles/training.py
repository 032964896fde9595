"""Training the filter: the twin's damage laws and signatures are tabulated, so that answering needs no simulator."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from geartwin.diagnosis.features import Observation, Observations, observation_of
from geartwin.identification.resampling import PASSBAND
from geartwin.prognosis.particles.design import Design
from geartwin.prognosis.particles.evidence import Likeness
from geartwin.prognosis.particles.families import Family, banded, mesh_family, sideband_family
from geartwin.prognosis.particles.filter import TwinFilter
from geartwin.prognosis.particles.loads import LoadLog
from geartwin.prognosis.particles.mechanism import LIMIT, Mechanism
from geartwin.prognosis.particles.readings import Probe, impacts_of
from geartwin.prognosis.particles.signatures import Signatures, signature
from geartwin.prognosis.particles.tabulation import faults_along, tabulate
from geartwin.simulation.aliases import Array, Progress, no_progress
from geartwin.simulation.damage.checks import check_life
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import Damage
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.spec.sensors import Acquisition

_TASK = "Learning how it ages"
_TURNS = 6  # of the slowest gear that matters
_SIBLINGS, _REPEATS = 4, 4
_UNSTEADY = 3.0  # times the median scatter of its band
_MOST_MESH_LINES = 10
_LEAST_IMPACTS, _IMPACT_MARGIN = 5.0, 2.5


class _Path(NamedTuple):
    """One mechanism on one unit, at one torque."""

    serial: int
    growth: Damage
    mechanism: Mechanism
    torque: float
    speeds: list[float]


def train_filter(
    gearbox: Gearbox,
    scenario: Scenario,
    *,
    ensemble: Sequence[Gearbox] = (),
    healthy: Observations | None = None,
    fitted_loads: Sequence[str] = (),
    seed: int = 0,
    workers: Workers = None,
    progress: Progress = no_progress,
) -> TwinFilter:
    """The twin's own RUL model, for the mechanisms of `scenario.life` on this gearbox. No failed machine is needed.

    `ensemble` holds other calibrations that fit as well, and `fitted_loads` names the torques that were only fitted.
    `healthy` recordings of the machine tell which impacts are normal for it.
    """
    if (life := scenario.life) is None:
        raise InputError("The scenario has no `life`. Add one, which says what damage grows and when it has failed.")
    check_life(gearbox, life)
    scenario = scenario.model_copy(update={"gearbox": gearbox})
    design, count = Design.of(scenario), len(life.damage)
    speed, torque = design.usual
    torques, serials = design.all_torques, np.random.default_rng(seed).integers(2**31, size=_SIBLINGS)
    total = count * (2 + len(torques) + _SIBLINGS)

    speeds = sorted({design.speeds[0], speed, design.speeds[-1]})
    task = partial(tabulate, gearbox, speeds, (torques[1], torque, torques[-2]), design.usual)
    progress(_TASK, 0, total)
    mechanisms = tuple(parallel_map(task, life.damage, workers))
    probe = _probe(scenario, design, seed)
    units = [(gearbox.serial, each, design.speeds_at(each)) for each in torques]
    units += [(int(serial), torque, [speed]) for serial in serials]
    paths = [
        _Path(serial, *both, *rest) for serial, *rest in units for both in zip(life.damage, mechanisms, strict=True)
    ]  # type: ignore[call-arg]
    results = []
    for result in parallel_map(
        partial(_simulate, probe, scenario.recording.sample_rate, design.usual[0], seed), paths, workers
    ):
        results.append(result)
        progress(_TASK, 2 * count + len(results), total)

    # For each family: conditions × mechanisms × nodes × channels × values.
    tables = [
        np.concatenate(
            [np.stack([each[index] for each in results[at : at + count]], axis=1) for at in range(0, len(paths), count)]
        )
        for index in range(len(probe.families))
    ]
    conditions = np.array([(each, load) for _, load, some in units[: len(torques)] for each in some])
    order, usual = np.lexsort(conditions.T[::-1]), int(np.flatnonzero((conditions == design.usual).all(axis=1))[0])
    likeness = Likeness.between(
        probe.families, [each[usual, :, :LIMIT] for each in tables], [each[-_SIBLINGS:, :, :LIMIT] for each in tables]
    )
    duty = scenario.operation.duty
    return TwinFilter(
        probe,
        tuple(_with_load_scatter(each, scenario, ensemble) for each in mechanisms),
        Signatures(*conditions[order].T, tuple(each[order] for each in tables)),
        likeness,
        most_impacts=_most_impacts(scenario, design, mechanisms, healthy or (), seed),
        usual_torque=torque,
        cycle=LoadLog.of(duty, gearbox) if duty else None,
        horizon=float(life.horizon),
        fitted_loads=tuple(fitted_loads),
        seed=seed,
    )


def _probe(scenario: Scenario, design: Design, seed: int) -> Probe:
    """The mesh of each stage that ages, and the sidebands of each gear with damage that differs from tooth to tooth."""
    assert scenario.life is not None
    gearbox, motion, band = (
        scenario.gearbox,
        kinematics(scenario.gearbox),
        2 * math.pi * PASSBAND * scenario.recording.sample_rate,
    )
    meshes = {motion.gears[each.gear].stage: each.gear for each in scenario.life.damage}
    families = [mesh_family(gearbox, gear, band / design.speeds[0]) for gear in meshes.values()]
    if not all(len(family.harmonics) for family in families):
        raise InputError("A mesh of a gear that ages lies above the recorded band. Raise the scenario's sample_rate.")
    spread = {motion.gears[each.gear].order for each in scenario.life.damage if each.kind == "pitting"}
    gears = {motion.gears[each.gear].order: each.gear for each in scenario.life.damage if each.kind != "wear"}
    families += [
        sideband_family(gearbox, gear, 0.98 * band / design.usual[0], order not in spread)
        for order, gear in gears.items()
    ]
    probe, simulator = Probe(gearbox, tuple(families)), simulator_of(gearbox)
    acquisition = scenario.recording.model_copy(update={"remounting": 0.0})
    recordings = [simulator.record(*design.usual, (), acquisition, seed + each) for each in range(_REPEATS)]
    repeats = zip(*(probe.lines(each) for each in recordings), strict=True)
    return Probe(gearbox, tuple(_steady(*each) for each in zip(families, map(np.abs, repeats), strict=True)))


def _steady(family: Family, amplitudes: Array) -> Family:
    """A mesh's strongest lines; the sidebands into which no strong line of another order leaks."""
    amplitudes = np.nan_to_num(amplitudes)
    if not family.bands:
        strongest = np.argsort(-amplitudes.mean(axis=0).sum(axis=0), kind="stable")[:_MOST_MESH_LINES]
        return replace(family, harmonics=family.harmonics[np.sort(strongest)])
    scatter = amplitudes.std(axis=0).sum(axis=0)
    kept = np.concatenate([scatter[band] <= _UNSTEADY * np.median(scatter[band]) for band in family.bands])
    return banded(family, family.harmonics[kept])


def _simulate(probe: Probe, sample_rate: float, usual_speed: float, seed: int, path: _Path) -> list[Array]:
    """For each family, speeds × nodes × channels × values. All start at one angle, with no noise, so they subtract."""
    gearbox, motion = probe.gearbox.model_copy(update={"serial": path.serial}), kinematics(probe.gearbox)
    simulator, stage = simulator_of(gearbox), motion.stages[motion.gears[path.growth.gear].stage]
    slowest = min(1, *(motion.gears[gear].order for gear in stage.gears), *(each.order for each in probe.families))
    states = faults_along(probe.gearbox, path.growth, path.mechanism, usual_speed, path.torque)
    steps = [
        simulator.step(each, path.torque, states[LIMIT - 1], float(sample_rate), (each,)).per_sample
        for each in path.speeds
    ]

    def lines(faults: Health) -> list[tuple[Array, ...]]:
        found = []
        for speed, per_sample in zip(path.speeds, steps, strict=True):
            duration = 2 * math.pi * (_TURNS / float(slowest) + 3) / speed
            acquisition = Acquisition(sample_rate=sample_rate, duration=duration, snr=None, wander=0.0)
            found.append(probe.lines(simulator.record(speed, path.torque, faults, acquisition, seed, per_sample)))
        return found

    table = {faults: lines(faults) for faults in dict.fromkeys(states)}
    return [
        np.stack(
            [signature(family, np.stack([table[faults][at][index] for faults in states])) for at in range(len(steps))]
        )
        for index, family in enumerate(probe.families)
    ]


def _most_impacts(
    scenario: Scenario, design: Design, mechanisms: Sequence[Mechanism], healthy: Iterable[Observation], seed: int
) -> float:
    """Well over those of the healthy machine, and over what the gears' own damage makes of the lines of two shafts."""
    assert scenario.life is not None
    gearbox, seen = scenario.gearbox, list(healthy)
    for growth, mechanism in zip(scenario.life.damage, mechanisms, strict=True):
        for speed in sorted({design.speeds[0], design.speeds[-1]}):
            faults = (growth.fault(mechanism.limit),)
            seen.append(
                observation_of(
                    simulator_of(gearbox).record(speed, design.usual[1], faults, scenario.recording, seed), gearbox
                )
            )
    return max(_LEAST_IMPACTS, _IMPACT_MARGIN * max(impacts_of(each, gearbox) for each in seen))


def _with_load_scatter(mechanism: Mechanism, scenario: Scenario, ensemble: Sequence[Gearbox]) -> Mechanism:
    """A torque that calibration left uncertain makes the growth rate uncertain too."""
    speed, scatter = np.full(len(ensemble), mechanism.speeds[-1]), 0.0
    for load in scenario.gearbox.loads if ensemble else ():
        torques = np.array([member.torque_of(load.name) for member in ensemble])
        scatter = max(scatter, float(np.log(mechanism.rates(speed, torques)[:, 2:LIMIT]).mean(axis=1).std()))
    onset, rate, *rest = mechanism.scatters
    return replace(mechanism, scatters=(onset, math.hypot(rate or 0.0, scatter), *rest))
