"""A fault's size from physics, against the size that was seeded."""

import math

import pytest

import geartwin as gt
from geartwin import scenarios
from geartwin.diagnosis import fit_fault_size
from geartwin.simulation.spec.faults import Crack, Eccentricity, Wear
from geartwin.simulation.spec.sensors import Acquisition

GEARBOX = gt.read_gearbox(scenarios.path("helical-rig")).with_values({"bearings.radial_stiffness": 2e8})
RIG = gt.Simulator(GEARBOX)


def record(*faults, speed="700 rpm", torque=40.0, seed=1):
    return RIG.record(speed, torque, faults, Acquisition(duration=4.0), seed, name=f"no. {seed}")


@pytest.mark.parametrize(
    "fault",
    [
        Crack(gear="pinion", depth=1.5e-3, tooth=9),
        Crack(gear="wheel", depth=2.5e-3, tooth=31),
        Wear(gear="wheel", depth=8e-6),
        Eccentricity(gear="wheel", offset=6e-5),
    ],
    ids=lambda fault: f"{fault.kind} on {fault.gear}",
)
def test_the_seeded_size_comes_back(fault):
    found = fit_fault_size(GEARBOX, record(fault), fault.kind, fault.gear, baseline=record(seed=2), workers=1)
    assert found.seen
    assert found.size == pytest.approx(fault.severity, rel=0.1)
    assert found.fault.severity == found.size


def test_a_machine_with_teeth_of_its_own_gets_an_interval_that_holds_the_depth():
    baselines = [record(speed="600 rpm", seed=2), record(torque=20.0, seed=3), record(seed=4)]
    cracked, twin = record(Crack(gear="pinion", depth=2e-3, tooth=5)), GEARBOX.with_values({"serial": 7})
    found = fit_fault_size(twin, cracked, "crack", "pinion", baseline=baselines, workers=1)
    assert found.baseline == "no. 4"
    assert 0 < found.low < 2e-3 < found.high
    assert found.size == pytest.approx(2e-3, rel=0.3)
    assert found.plot().axes[0].get_xlabel() == "depth, mm"


def test_a_healthy_gear_gets_no_size():
    found = fit_fault_size(GEARBOX, record(), "crack", "wheel", baseline=record(seed=2), workers=1)
    assert not found.seen
    assert math.isnan(found.size)
    assert found.high < 1.5e-3
    assert found.text().startswith("not seen")


@pytest.mark.parametrize(
    ("kind", "gear", "keys", "message"),
    [
        ("crak", "wheel", {}, 'Did you mean "crack"'),
        ("missing_tooth", "wheel", {}, "cannot be fitted"),
        ("crack", "whel", {}, 'Did you mean "wheel"'),
        ("crack", "wheel", {"depth": "1 mm"}, "give a range"),
        ("crack", "wheel", {"widht": 0.5}, 'Did you mean "width"'),
    ],
)
def test_a_wrong_fault_is_refused(kind, gear, keys, message):
    with pytest.raises(gt.InputError, match=message):
        fit_fault_size(GEARBOX, record(), kind, gear, **keys)


def test_a_baseline_at_another_load_is_refused():
    with pytest.raises(gt.InputError, match="No baseline"):
        fit_fault_size(GEARBOX, record(), "crack", "wheel", baseline=record(torque=20.0))


def test_a_recording_without_a_torque_is_refused_by_name():
    with pytest.raises(gt.InputError, match="1: it gives no torque"):
        fit_fault_size(GEARBOX, record().replace(torque=None), "crack", "wheel")
