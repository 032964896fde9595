"""Each check in benchmarks/checks_dynamics.py names the closed form or the publication that it is held against."""

import math

import checks_dynamics as checks
import numpy as np
import pytest
from reference_solver import solver_error

import geartwin as gt
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec.sensors import Acquisition


@pytest.mark.parametrize("health", checks.HEALTH)
@pytest.mark.parametrize("spur", [True, False])
def test_the_solver_agrees_with_solve_ivp(spur, health):
    assert checks.against_solve_ivp(spur, health) < 0.01


def test_coupled_meshes_agree_with_solve_ivp():
    gears = [{"name": name, "teeth": teeth} for name, teeth in zip("abcd", (23, 47, 19, 53), strict=True)]
    stages = [{"module": 2e-3, "face_width": 0.02, "driver": gears[i], "driven": gears[i + 1]} for i in (0, 2)]
    assert solver_error(Simulator(gt.Gearbox(stages=stages)), 120.0, 25.0, samples=192) < 0.01


def test_the_error_falls_with_the_square_of_the_step():
    simulator, acquisition = Simulator(checks.rig(spur=True)), Acquisition(duration=0.3, snr=None)
    coarse, fine, finest = (simulator.record(60.0, 40.0, (), acquisition, 0, n).signals for n in (12, 24, 192))
    assert 3 < checks.relative_rms(coarse, finest) / checks.relative_rms(fine, finest) < 6


@pytest.mark.parametrize("check", [checks.static_deflection, checks.mesh_frequency, checks.power_balance])
def test_closed_forms(check):
    assert check() < 1e-3


def test_friction_loses_what_ohlendorf_gives():
    assert checks.friction_loss() < 0.15


@pytest.mark.parametrize("planets", checks.LIN_PARKER)
def test_planetary_modes_are_lin_and_parkers(planets):
    assert checks.lin_parker(planets) < 0.005


@pytest.mark.parametrize("teeth", [(27, 36, 3), (28, 32, 4), (28, 32, 5), (27, 36, 4)])
def test_planetary_sidebands_follow_the_phasing_rule(teeth):
    assert checks.wrong_sidebands(*teeth) == 0


@pytest.mark.parametrize(("start", "frequency", "amplitude"), checks.BACKLASH)
def test_the_backlash_oscillator(start, frequency, amplitude):
    assert checks.backlash_amplitude(start, frequency) == pytest.approx(amplitude, rel=0.02)


@pytest.mark.parametrize(
    ("fixed", "driving"), [("ring", "sun"), ("ring", "carrier"), ("sun", "ring"), ("carrier", "sun")]
)
def test_planets_share_the_torque_whichever_member_is_held(fixed, driving):
    """The torques on sun, ring and carrier stand as zs : zr : zs + zr."""
    stage = checks.planetary(28, 32, 4, fixed=fixed, input=driving, accuracy_grade=None, friction=0)
    meshes = Simulator(gt.Gearbox(stages=[stage])).mesh_forces(30.0, 400.0, cycles=8)
    sun_torque = 400 * 28 / {"sun": 28, "ring": 92, "carrier": 120}[driving]
    expected = sun_torque / (4 * 1.5e-3 * 28 * math.cos(math.radians(20)))
    assert [forces.mean() for _, forces in meshes] == pytest.approx([expected] * 8, rel=0.01)


def test_planets_that_collide_are_refused():
    with pytest.raises(gt.InputError, match="planets collide"):
        Simulator(gt.Gearbox(stages=[checks.planetary(20, 40, 5)]))


def test_the_transient_has_died_before_the_recording_starts():
    simulator = Simulator(checks.rig(**{"stages[0].accuracy_grade": None}))
    speed = 2 * math.pi * 320 / 29  # the mesh period is 16 samples
    signals = simulator.record(speed, 40.0, (), Acquisition(duration=1.0, snr=None, wander=0)).signals
    assert checks.relative_rms(signals[:, :160], signals[:, -160:]) < 0.01
    assert np.isfinite(signals).all()
