"""Training the filter: the twin's damage laws and signatures are tabulated, so that answering needs no simulator."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from geartwin.diagnosis.features.observation import Observation, Observations, observation_of
from geartwin.identification.calibration.sensors import without_curves
from geartwin.identification.resampling import PASSBAND
from geartwin.prognosis.particles.design import Design
from geartwin.prognosis.particles.families import Family, banded, mesh_family, sideband_family
from geartwin.prognosis.particles.filter import TwinFilter
from geartwin.prognosis.particles.loads import LoadLog
from geartwin.prognosis.particles.mechanism import LIMIT, Mechanism
from geartwin.prognosis.particles.readings import Probe, impacts_of
from geartwin.prognosis.particles.sweeps import TASK, sweep
from geartwin.prognosis.particles.tabulation import tabulate
from geartwin.prognosis.particles.variants import refined
from geartwin.simulation.aliases import Array, Progress, no_progress
from geartwin.simulation.damage.checks import check_life
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.scenario import Scenario

_REPEATS = 4
_UNSTEADY = 3.0  # times the median scatter of its band
_MOST_MESH_LINES = 10
_LEAST_IMPACTS, _IMPACT_MARGIN = 5.0, 2.5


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
    design = Design.of(scenario)
    progress(TASK, 0, 1)
    speeds = sorted({design.speeds[0], design.usual[0], design.speeds[-1]})
    task = partial(tabulate, gearbox, speeds, design.main_torques, design.usual)
    mechanisms = tuple(parallel_map(task, life.damage, workers))
    probe, damage = _probe(scenario, design, seed), list(zip(life.damage, mechanisms, strict=True))
    rate = scenario.recording.sample_rate
    signatures, likeness, shifts = sweep(probe, damage, design, rate, seed, workers, progress)
    mechanisms = tuple(replace(each, shifts=refined(shifts[:, at])) for at, each in enumerate(mechanisms))
    duty = scenario.operation.duty
    return TwinFilter(
        probe,
        tuple(_with_load_scatter(each, scenario, ensemble) for each in mechanisms),
        signatures,
        likeness,
        most_impacts=_most_impacts(scenario, design, mechanisms, healthy or (), seed),
        usual_torque=design.usual[1],
        cycle=LoadLog.of(duty, gearbox) if duty else None,
        horizon=float(life.horizon),
        fitted_loads=tuple(fitted_loads),
        seed=seed,
    )


def _probe(scenario: Scenario, design: Design, seed: int) -> Probe:
    """The mesh of each stage that ages, and the sidebands of each gear with damage that differs from tooth to tooth."""
    assert scenario.life is not None
    gearbox, motion = scenario.gearbox, kinematics(scenario.gearbox)
    band = 2 * math.pi * PASSBAND * scenario.recording.sample_rate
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
    repeats = zip(*(probe.lines(probe.fit(each)) for each in recordings), strict=True)
    # Damage passes each sensor's path, but not what calibration added to match healthy teeth.
    physical = without_curves(gearbox, ("mesh_gains", "mesh_levels", "floor"))
    return Probe(physical, tuple(_steady(*each) for each in zip(families, map(np.abs, repeats), strict=True)))


def _steady(family: Family, amplitudes: Array) -> Family:
    """A mesh's strongest lines; the sidebands into which no strong line of another order leaks."""
    amplitudes = np.nan_to_num(amplitudes)
    if not family.bands:
        strongest = np.argsort(-amplitudes.mean(axis=0).sum(axis=0), kind="stable")[:_MOST_MESH_LINES]
        return replace(family, harmonics=family.harmonics[np.sort(strongest)])
    scatter = amplitudes.std(axis=0).sum(axis=0)
    kept = np.concatenate([scatter[band] <= _UNSTEADY * np.median(scatter[band]) for band in family.bands])
    return banded(family, family.harmonics[kept])


def _most_impacts(
    scenario: Scenario, design: Design, mechanisms: Sequence[Mechanism], healthy: Iterable[Observation], seed: int
) -> float:
    """Well over those of the healthy machine, and over what the gears' own damage makes of the lines of two shafts."""
    assert scenario.life is not None
    gearbox, seen = scenario.gearbox, list(healthy)
    for growth, mechanism in zip(scenario.life.damage, mechanisms, strict=True):
        for speed in sorted({design.speeds[0], design.speeds[-1]}):
            faults = (growth.fault(mechanism.limit),)
            recording = simulator_of(gearbox).record(speed, design.usual[1], faults, scenario.recording, seed)
            seen.append(observation_of(recording, gearbox))
    return max(_LEAST_IMPACTS, _IMPACT_MARGIN * max(impacts_of(each, gearbox) for each in seen))


def _with_load_scatter(mechanism: Mechanism, scenario: Scenario, ensemble: Sequence[Gearbox]) -> Mechanism:
    """A torque that calibration left uncertain makes the growth rate uncertain too."""
    speed, scatter = np.full(len(ensemble), mechanism.speeds[-1]), 0.0
    for load in scenario.gearbox.loads if ensemble else ():
        torques = np.array([member.torque_of(load.name) for member in ensemble])
        scatter = max(scatter, float(np.log(mechanism.rates(speed, torques)[:, 2:LIMIT]).mean(axis=1).std()))
    onset, rate, *rest = mechanism.scatters
    return replace(mechanism, scatters=(onset, math.hypot(rate or 0.0, scatter), *rest))
