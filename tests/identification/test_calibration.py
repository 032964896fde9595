"""Calibration and its parts. The expected values are those that the signals or the simulated rigs were made with."""

import math
import threading
from itertools import count

import calibration_recovery
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import geartwin as gt
from geartwin import scenarios
from geartwin.identification import calibrate, track
from geartwin.identification.calibration.discrepancy import Discrepancy, Points, Term
from geartwin.identification.calibration.levels import FINE, Grid, levels_of, split_lines
from geartwin.identification.calibration.search import Search
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.simulation.spec.uncertain import Between

DRAWING = gt.read_gearbox(scenarios.path("helical-rig")).with_values({"bearings.damping": 0.05})
STIFFNESS = "bearings.radial_stiffness"
SHORT = Acquisition(duration=1.5, snr=30.0)


def record(values, speeds=(600,), torque=40.0):
    rig = gt.Simulator(DRAWING.with_values(values))
    return [rig.record(rpm * math.pi / 30, torque, (), SHORT, rpm, name=f"{rpm} rpm") for rpm in speeds]


@pytest.fixture(scope="module")
def healthy():
    return record({STIFFNESS: 1.3e8, "sensors[0].gain": 2.0}, (500, 650, 800))


@pytest.fixture(scope="module")
def found(healthy):
    return calibrate(DRAWING.with_values({"stages[0].backlash": Between(6e-5, 2e-4)}), healthy, workers=1)


@given(st.floats(20, 200), st.floats(0, 2 * math.pi), st.floats(0.1, 10))
def test_a_line_has_its_mean_square_at_any_order_and_phase(order, phase, amplitude):
    sine = amplitude * np.cos(2 * np.pi * order * np.arange(8192) / 1024 + phase)
    lines, rest = split_lines(sine[None], 8, np.array([order]))
    assert lines[0, 0] == pytest.approx(amplitude**2 / 2, rel=1e-3)
    assert rest.sum() < 1e-4 * amplitude**2


def test_the_floor_is_the_density_of_white_noise_whatever_lines_stand_on_it():
    times, rng = np.arange(51200) / 5120, np.random.default_rng(0)
    signal = sum(np.sin(2 * np.pi * 10 * order * times) for order in (28, 29, 30, 58)) + rng.normal(0, 0.1, len(times))
    recording = gt.Recording(signal[None], 5120.0, tacho=gt.Tacho(np.arange(100) / 10))
    levels = levels_of(track(recording, DRAWING), Grid.of(DRAWING))
    assert levels.floor[0, (FINE > 200) & (FINE < 1500)].mean() == pytest.approx(0.1**2 / 2560, rel=0.1)
    assert levels.features[0, :2] == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("conditions", [1, 2])
def test_what_the_conditions_share_goes_to_the_curve_and_not_to_scatter(conditions):
    at, condition = np.tile(np.linspace(7, 12, 60), conditions), np.repeat(np.arange(conditions), 60)
    points = Points(0 * condition, condition, at, at, at < 0, 0 * at, condition - 0.5, 0 * at)
    terms = Term("by_frequency", "frequency", 2.0, 1.0), Term(None, "frequency", 1.0, 10.0, "beyond trends")
    path = 10 * np.sin(at)
    process = Discrepancy.fit(terms, points, np.full(len(at), 0.01), path)
    assert process.predict(process.weights(path), points, ["by_frequency"], [None]) == pytest.approx(path, abs=0.5)


def test_a_stiffness_comes_back_and_what_cannot_be_heard_is_undetermined(found):
    stiffness = found.parameters[STIFFNESS]
    assert stiffness.status == "determined"
    assert stiffness.value == pytest.approx(1.3e8, rel=0.02)
    assert stiffness.low < stiffness.value < stiffness.high < 1.1 * stiffness.low
    assert found.parameters["stages[0].backlash"].status == "undetermined"  # loaded teeth never cross it
    backlashes = [member.stages[0].backlash for member in found.ensemble]
    assert found.ensemble[0] == found.gearbox
    assert max(backlashes) > 1.3 * min(backlashes)


def test_the_middle_condition_is_kept_out_and_predicted(found):
    assert found.validation.recordings == ("650 rpm",)
    assert found.validation.after_db < 1 < 3 < found.validation.before_db


def test_a_sensors_gain_goes_to_its_path(found):
    for sensor, gain in zip(found.gearbox.sensors, (20 * math.log10(2), 0), strict=True):
        curve = sensor.path.by_frequency
        assert np.interp([400, 800, 1600], curve.at, curve.levels) == pytest.approx(gain, abs=0.7)


def test_recordings_to_validate_on_do_not_reach_the_fit_nor_do_the_workers(healthy):
    louder = [healthy[1].replace(signals=10 * healthy[1].signals)]
    one, other = (
        calibrate(DRAWING, healthy[::2], validate=unseen, evaluations=40, workers=workers)
        for unseen, workers in ((healthy[1:2], 1), (louder, 2))
    )
    assert one.gearbox == other.gearbox
    assert other.validation.after_db == pytest.approx(20, abs=2)


def test_restarts_side_by_side_give_the_fit_of_one_thread(healthy, monkeypatch):
    threads, restart, wrong = set(), Search.restart, DRAWING.with_values({STIFFNESS: Between(3e8, 9e8)})
    monkeypatch.setattr(Search, "restart", lambda *given: threads.add(threading.get_ident()) or restart(*given))
    alone, many = (calibrate(wrong, healthy[:2], evaluations=150, workers=workers) for workers in (1, 32))
    assert len(threads) > 2
    assert (many.gearbox, many.parameters, many.evaluations) == (alone.gearbox, alone.parameters, alone.evaluations)


def test_a_ridge_beside_the_best_point_does_not_hold_the_search():
    """On this rig a notch in one line leaves a false minimum, 8 % below the true mesh stiffness."""
    truth, _, recordings = calibration_recovery.built(103)
    found = calibrate(calibration_recovery.drawing(), recordings, seed=103, workers=1)
    assert {path: each.value for path, each in found.parameters.items()} == pytest.approx(truth, rel=0.03)


def test_a_value_beyond_its_range_is_said_to_be_at_the_bound(healthy):
    found = calibrate(DRAWING.with_values({STIFFNESS: Between(1.4e8, 2e8)}), healthy[:1], evaluations=60, workers=1)
    assert found.parameters[STIFFNESS].status == "at bound"
    assert any("Widen" in note for note in found.notes)


def test_an_unknown_torque_is_fitted_without_a_tacho():
    (recording,) = record({STIFFNESS: 2e8}, torque=25.0)
    unknown = recording.replace(torque=None, load="heavy", tacho=None, speed=1.01 * recording.speed)
    found = calibrate(DRAWING.with_values({STIFFNESS: Between(1.9e8, 2.1e8)}), [unknown], workers=1)
    assert found.fitted_loads == ("heavy",)
    assert found.gearbox.torque_of("heavy") == pytest.approx(25.0, rel=0.1)


def test_with_no_ranges_the_usual_parameters_are_freed_and_a_wrong_tooth_count_is_named(healthy):
    wrong = DRAWING.with_values({STIFFNESS: 2e8, "stages[0].driver.teeth": 31})
    found = calibrate(wrong, healthy[:1], evaluations=1, workers=1)
    assert {STIFFNESS, "housing.bolt_stiffness", "stages[0].stiffness_factor"} < set(found.parameters)
    assert any("as if pinion had 29 teeth" in note for note in found.notes)


def test_an_interrupt_keeps_the_best_so_far(healthy):
    calls = count()

    def interrupt(task, done, total):
        if task == "Searching" and next(calls) == 2:
            raise KeyboardInterrupt

    found = calibrate(DRAWING, healthy[:1], evaluations=1000, workers=1, progress=interrupt)
    assert found.evaluations < 150
    assert any("interrupted" in note for note in found.notes)
    assert found.fit.after_db < found.fit.before_db


def test_a_budget_in_seconds_ends_the_search(healthy):
    assert calibrate(DRAWING, healthy[:1], evaluations=10**6, seconds=1e-9, workers=1).evaluations < 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda each: [], "no recordings"),
        (lambda each: [each.replace(signals=each.signals[:1], channels=("top",))], "Name the channels"),
        (lambda each: [each, each.replace(channels=("input_side", "top"))], 'no channel "output_side"'),
    ],
)
def test_unfit_recordings_are_refused(healthy, change, message):
    with pytest.raises(gt.InputError, match=message):
        calibrate(DRAWING, change(healthy[0]), workers=1)
