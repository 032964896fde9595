from dataclasses import replace

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter, welch
from scipy.stats import kurtosis
from surrogate import band_levels, mesh_levels

from geartwin import read_gearbox, scenarios
from geartwin.identification.surrogate.model import Surrogate
from geartwin.simulation.errors import InputError
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.faults import Crack, MissingTooth, Wear
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.simulation.truth import Truth
from geartwin.store.container import read_tree, write_tree

GEARBOX = read_gearbox(scenarios.path("helical-rig"))


def simulated(speed, torque, faults=(), **acquisition):
    return simulator_of(GEARBOX).record(speed, torque, faults, Acquisition(**acquisition), seed=99)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


@pytest.fixture(scope="module")
def surrogate():
    crack = Crack(gear="wheel", depth="2 mm")
    return Surrogate.simulate(GEARBOX, ["500 rpm", "700 rpm"], [20, 60], crack, simulations=48, workers=1)


@pytest.mark.parametrize(("speed", "torque", "depth"), [("537 rpm", 30, "1 mm"), ("663 rpm", 50, 0)])
def test_between_its_points_it_follows_the_simulator(surrogate, speed, torque, depth):
    ours, theirs = surrogate.record(speed, torque, depth), simulated(speed, torque, surrogate.truth(depth).faults)
    assert rms(mesh_levels(ours, GEARBOX, 29, 5) - mesh_levels(theirs, GEARBOX, 29, 5)) < 1.5
    assert rms(band_levels(ours, 125, 2000) - band_levels(theirs, 125, 2000)) < 1


def test_impacts_stay_impacts():
    tooth = MissingTooth(gear="wheel", count=3)
    model = Surrogate.simulate(GEARBOX, ["550 rpm", "650 rpm"], [40], tooth, simulations=12, workers=1)
    expected = kurtosis(simulated("590 rpm", 40, (tooth,)).signals, axis=1)
    assert expected.min() > 5
    assert kurtosis(model.record("590 rpm", 40, 3).signals, axis=1) == pytest.approx(expected, rel=0.3)


@given(st.floats(53, 73), st.floats(20, 60), st.sampled_from([0, 3e-4, 1.1e-3, 2e-3]))
def test_the_ar_part_is_stable_everywhere(surrogate, speed, torque, depth):
    assert np.abs(np.roots(np.append(1, -surrogate.at(speed, torque, depth).ar[0]))).max() < 1


def test_the_background_is_that_of_its_ar_recursion(surrogate):
    model = surrogate.at("600 rpm", 40)
    ours = replace(model, amplitudes=0 * model.amplitudes).record(20).signals[0]
    errors = np.random.default_rng(0).normal(0, np.sqrt(model.variances[0]), len(ours))
    theirs = lfilter([1], np.append(1, -model.ar[0]), errors)
    assert rms(np.log(welch(ours)[1] / welch(theirs)[1])) < 0.1


def test_fine_tuning_learns_another_path(surrogate):
    """The machine is the simulated one behind a known filter, of +9 dB at low and −4 dB at high frequencies."""

    def measured(speed, faults=()):
        recording = simulated(speed, 40, faults)
        return recording.replace(signals=lfilter([1.7, 1.1], [1], recording.signals))

    tuned = surrogate.fine_tune([measured("510 rpm"), measured("690 rpm")], workers=1)
    target = mesh_levels(measured("600 rpm", surrogate.truth("2 mm").faults), GEARBOX, 29, 5)
    before, after = (mesh_levels(each.record("600 rpm", 40, "2 mm"), GEARBOX, 29, 5) for each in (surrogate, tuned))
    assert rms(after - target) < 1.5 < 5 < rms(before - target)


def test_it_is_stored_drawn_and_repeatable(surrogate, tmp_path):
    with h5py.File(tmp_path / "surrogate.h5", "w") as file:
        write_tree(file, Surrogate, surrogate)
        loaded = read_tree(file, Surrogate)
    ours, again, other = (
        each.record(60, 30, 1e-3, 1, seed) for each, seed in ((surrogate, 1), (loaded, 1), (loaded, 2))
    )
    assert np.array_equal(ours.signals, again.signals)
    assert not np.allclose(ours.signals, other.signals)
    assert len(loaded.plot().axes) == 4


@pytest.mark.parametrize(
    ("point", "message"),
    [
        (("800 rpm", 40), "speed of 800 rpm, outside the"),
        (("600 rpm", 70), "torque of 70 N·m, outside the 20 to 60"),
        (("600 rpm", 40, "2.1 mm"), "severity of 0.0021"),
        (("600 rpm", 40, "-1 mm"), "must be above"),
        (("600 rpm", 40, 0, "1000 h"), "duration"),
    ],
)
def test_it_refuses_to_leave_its_range(surrogate, point, message):
    with pytest.raises(InputError, match=message):
        surrogate.record(*point)


def test_measurements_that_do_not_belong_are_refused(surrogate):
    with pytest.raises(InputError, match="one surrogate for each fault"):
        surrogate.fine_tune([simulated("600 rpm", 40)], [Truth((Wear(gear="wheel", depth="5 um"),))])
    with pytest.raises(InputError, match="at 2560 Hz"):
        surrogate.fine_tune([simulated("600 rpm", 40, sample_rate=2560.0)])
    with pytest.raises(InputError, match="outside"):
        surrogate.fine_tune([simulated("900 rpm", 40)])
