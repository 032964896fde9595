"""The twin's own RUL model. Truths come from the simulator's lives, and ratios from Paris's law."""

import pickle
from dataclasses import replace
from functools import cache

import ageing
import numpy as np
import pytest
from ageing import HOUR, life, record
from hypothesis import given, settings
from hypothesis import strategies as st

from geartwin import InputError, Twin
from geartwin.prognosis import LoadLog, by_risk, metrics, train_filter
from geartwin.prognosis.particles.sampler import sample
from geartwin.prognosis.rul import Distribution, Rul
from geartwin.simulation.campaign import scenario_recordings
from geartwin.simulation.spec.faults import BearingDefect, Crack, Pitting
from geartwin.simulation.spec.gearbox import HousingMode
from geartwin.simulation.spec.operation import Block

SPEED = 20 * np.pi


@pytest.fixture(scope="module")
def model():
    return ageing.twin().prognoser()


@cache
def all_answers():
    return [answer.to_json() for answer in ageing.twin().prognoser().ruls(life()[0])]


def crack(millimetres):
    return (Crack(gear="wheel", depth=1e-3 * millimetres),)


def steady(speed=SPEED, torque=130.0):
    return [Block(duration=1e4 * HOUR, speed=speed, torque=torque)]


def test_a_change_of_named_load_is_no_damage_though_the_fitted_torques_are_alike(model):
    monitor = model.monitor()
    for hour in range(8):
        sound = record(hour).replace(age=hour * HOUR, load="light" if hour < 4 else "heavy")
        monitor.add(model.probe.read(sound.replace(signals=sound.signals * (1 if hour < 4 else 3))))
    assert [(run.load, run.count) for run in monitor._summary.runs] == [("light", 4), ("heavy", 4)]
    assert monitor.rul().status in ("prior_only", "no_degradation")


def test_the_sampler_finds_a_narrow_normal_posterior():
    """A standard normal prior, and the sum of two coordinates measured as 2 ± 0.05: the conjugate result."""

    def densities(points):
        return -0.5 * np.square(points).sum(axis=1), -0.5 * ((points.sum(axis=1) - 2) / 0.05) ** 2

    points = sample(lambda rng, count: rng.standard_normal((count, 2)), densities, np.random.default_rng(0))
    total, difference = points.sum(axis=1), points[:, 0] - points[:, 1]
    assert total.mean() == pytest.approx(2 * 2 / (2 + 0.05**2), abs=0.015)
    assert total.std() == pytest.approx(0.05, rel=0.2)
    assert difference.std() == pytest.approx(np.sqrt(2), rel=0.25)


def test_before_any_change_the_answer_is_the_simulators_median_life(model):
    median = scenario_recordings(ageing.scenario(ageing.CRACK | {"pivot_growth": "100 nm"}), workers=1).lives[0].life
    for count in (1, 2):
        answer = model.rul([record(0.01 * index, crack(0.2)) for index in range(count)])
        assert answer.status == "prior_only"
        assert answer.median == pytest.approx(median, rel=0.12)


def test_it_learns_that_a_unit_ages_faster_than_stated(model):
    """One tooth's own errors scatter its signature by 15 %, which bounds how well a crack can be sized."""
    recordings, truths, end = life()
    at = round(0.7 * len(recordings))
    first, later = model.rul(recordings[:1]), model.rul(recordings[: at + 1])
    assert metrics.life_error(first, end) > 0.4
    assert metrics.life_error(later, end) < 0.2
    assert later.status == "degrading"
    assert metrics.covers(later, end, 0.98)
    assert later.damage[0].sizes[1] == pytest.approx(truths[at].severity, rel=0.2)


@settings(max_examples=8)
@given(st.data())
def test_later_measurements_never_change_an_earlier_answer(data):
    """Nor does the order in which the earlier ones are given."""
    count = data.draw(st.integers(1, len(life()[0])))
    earlier = data.draw(st.permutations(life()[0][:count]))
    assert ageing.twin().prognoser().rul(earlier).to_json() == all_answers()[count - 1]


def test_what_a_monitor_holds_stops_growing(model):
    """The cost of an answer follows the count of epochs and stretches, which is all that it goes through."""
    monitor, rng, sizes = model.monitor(), np.random.default_rng(0), {}
    reading = model.probe.read(record(0))
    for count in range(1, 601):
        monitor.add(replace(reading, age=count * HOUR, torque=float(rng.choice([90, 110, 130]))))
        if count in (100, 600):
            sizes[count] = len(pickle.dumps({key: value for key, value in vars(monitor).items() if key != "model"}))
    assert sizes[600] <= 1.2 * sizes[100]


def test_a_flat_history_shows_no_degradation(model):
    answer = model.rul([record(hours) for hours in range(0, 120, 8)])
    assert answer.status == "no_degradation"
    assert answer.median is None or answer.median_h > 100


def test_it_says_when_noise_would_hide_the_damage(model):
    quiet, rng = [record(hours) for hours in range(0, 40, 8)], np.random.default_rng(0)
    noisy = [
        each.replace(signals=each.signals + rng.normal(0, 3 * each.signals.std(), each.signals.shape)) for each in quiet
    ]
    answers = [model.rul(each) for each in (quiet, noisy)]
    assert [any("under the noise" in note for note in each.notes) for each in answers] == [False, True]
    assert (answers[1].status, answers[1].details["hidden"]) == ("prior_only", ["crack on wheel"])


def test_an_improving_history_invents_no_end(model):
    answer = model.rul([record(8 * index, crack(size)) for index, size in enumerate(np.linspace(0.6, 0.2, 10))])
    assert answer.status == "no_degradation"
    assert answer.median is None or answer.median_h > 60


def test_past_the_limit_the_rul_is_zero(model):
    recordings, _, end = life()
    later = [record(end / HOUR + hours, crack(size)) for hours, size in ((3, 2.4), (5, 2.7), (7, 3.0))]
    answer = model.rul([*recordings, *later])
    assert (answer.status, answer.median) == ("past_threshold", 0)


def test_repeated_and_sparse_readings_give_nearly_the_same_interval(model):
    recordings = life()[0][:9]
    once, *others = (np.array(model.rul(each).interval(0.8)) for each in (recordings, recordings * 3, recordings[::2]))
    for other in others:
        assert other == pytest.approx(once, abs=0.15 * life()[2])


def test_monitoring_may_start_in_mid_life(model):
    recordings, _, end = life()
    late = recordings[len(recordings) // 2 : -2]
    answer, prior = model.rul(late), model.rul(late[-1:])
    assert answer.status == "degrading"
    assert metrics.covers(answer, end, 0.98)
    assert metrics.life_error(answer, end) < metrics.life_error(prior, end) / 2


def test_a_plan_scales_the_rul_as_paris_law_does(model):
    monitor = model.follow(life()[0][:7])
    usual, slower, lighter = (monitor.rul(each).median for each in (steady(), steady(SPEED / 2), steady(torque=104)))
    assert usual == pytest.approx(monitor.rul().median, rel=0.01)
    assert slower / usual == pytest.approx(2, rel=0.1)
    assert lighter / usual == pytest.approx(0.8**-3, rel=0.15)


def test_a_load_log_counts_the_cycles_between_recordings(model):
    """Twenty hours at half the speed use up as much as ten at the full one."""
    log = LoadLog(np.array([0, 20 * HOUR]), np.array([SPEED / 2, SPEED]), np.full(2, 130.0))
    logged, plain = model.rul([record(20, crack(0.3))], load_log=log), model.rul([record(10, crack(0.3))])
    assert logged.median == pytest.approx(plain.median, rel=0.1)


def test_an_inspection_sets_the_size(model):
    answer = model.rul([record(0, crack(0.2)), record(12, crack(1.2), inspection=crack(1.2))])
    low, size, high = answer.damage[0].sizes
    assert answer.status == "degrading"
    assert size == pytest.approx(1.2e-3, rel=0.1)
    assert high - low < 0.35e-3


def test_a_crack_that_the_load_could_not_start_is_not_taken_to_stand_still():
    """It grows to its limit in about 60 h, so had it been there from new, the unit would not have reached 1000 h."""
    dormant = {key: value for key, value in ageing.CRACK.items() if key not in ("initial", "threshold")}
    scenario = ageing.scenario(dormant | {"fatigue_limit": "5000 MPa"})
    twin = Twin(scenario.gearbox)
    twin.train(scenario, methods=[], workers=1)
    answer = twin.rul([record(1000, crack(0.9), inspection=crack(0.9))])
    assert answer.latest_stop_h(0.05) < 60
    assert any("second inspection" in note for note in answer.notes)


def test_an_inspection_of_other_damage_is_not_passed_over_in_silence(model):
    answer = model.rul([record(0, inspection=(Pitting(gear="pinion", area=0.02),))])
    assert any("pitting on pinion" in note for note in answer.notes)


def test_a_replaced_gear_starts_anew(model):
    recordings, _, end = life()
    renewed = model.rul([*recordings, record(end / HOUR, crack(0.2), replaced=("wheel",))])
    assert renewed.median == pytest.approx(model.rul(recordings[:1]).median, rel=0.1)


def test_a_bearing_fault_gives_a_status_and_no_number(model):
    answer = model.rul([*life()[0][:5], record(15, (*crack(0.5), BearingDefect(gear="pinion")))])
    assert (answer.status, answer.median) == ("unexplained_signal", None)
    assert "bearing" in answer.notes[-1]


def test_a_broken_recording_is_named_and_left_out(model):
    *good, last = life()[0][:7]
    broken = last.replace(signals=np.where(np.arange(last.samples) == 99, np.nan, last.signals), name="holed")
    answer = model.rul([*good, broken])
    assert answer.details["readings"] == len(good)
    assert any("holed" in note for note in answer.notes)
    with pytest.raises(InputError, match="holed"):
        model.rul([broken])


def test_a_monitor_refuses_what_would_corrupt_it(model):
    monitor = model.follow([record(5)])
    with pytest.raises(InputError, match="order of age"):
        monitor.update(record(1))
    with pytest.raises(InputError, match="its own monitor"):
        monitor.update(record(6, unit_id="other"))
    with pytest.raises(InputError, match="no age"):
        monitor.update(record(6, age=None))


def test_of_two_mechanisms_with_unknown_constants_it_finds_the_one_at_work():
    unknown = [{"kind": "crack", "gear": gear, "limit": "2 mm"} for gear in ("pinion", "wheel")]
    scenario = ageing.scenario(*unknown)
    monitor = train_filter(scenario.gearbox, scenario, workers=1).follow(life()[0][:1])
    assert any("literature's range" in note for note in monitor.rul().notes)
    for recording in life()[0][1:-2]:
        monitor.add(monitor.model.probe.read(recording))
    answer = monitor.rul()
    assert max(answer.damage, key=lambda each: each.first).gear == "wheel"
    assert metrics.life_error(answer, life()[2]) < 0.3


@pytest.fixture(scope="module")
def wear():
    """A filter, and what gives the first 60 % of the life of a unit that wears half as fast again as it was told."""

    def worn(coefficient, **others):
        growth = {"kind": "wear", "gear": "wheel", "limit": "13 um", "coefficient": coefficient}
        light = {"operation.torque": (40.0,)}
        return ageing.scenario(growth, record_every="80 h", **others).with_values(light)

    def unit(**changes):
        scenario = worn(3e-17, serial=9)
        campaign = scenario_recordings(scenario.with_values({f"gearbox.{k}": v for k, v in changes.items()}), workers=1)
        return list(campaign[: round(0.6 * len(campaign))]), campaign.lives[0].life

    told = worn({"median": 2e-17, "scatter": "40 %"})
    return train_filter(told.gearbox, told, workers=1), unit


def test_a_twin_that_is_right_sizes_wear_closely_with_or_without_a_tacho(wear):
    model, unit = wear
    recordings, end = unit()
    answer = model.rul(recordings)
    assert metrics.life_error(answer, end) < 0.06
    assert np.ptp(answer.interval()) < 0.2 * end
    assert metrics.life_error(model.rul([each.replace(tacho=None) for each in recordings]), end) < 0.1


def test_a_twin_that_is_wrong_says_so_and_widens_its_interval(wear):
    model, unit = wear
    flexing = (HousingMode(frequency=520.0), HousingMode(frequency=1300.0))
    recordings, end = unit(**{"housing.modes": flexing, "stages[0].driver.crowning": 2e-6})
    answer = model.rul(recordings)
    assert any("does not match" in note for note in answer.notes)
    assert metrics.covers(answer, end)
    assert metrics.life_error(answer, end) < 0.3


def test_pitting_is_found_once_it_has_started():
    pitting = {"kind": "pitting", "gear": "wheel", "exponent": 6}
    told = ageing.scenario(pitting | {"onset": {"median": "100 h", "scatter": "50 %"}})
    true = ageing.scenario(pitting | {"onset": "60 h", "coefficient": 3e-6}, serial=4, record_every="8 h")
    campaign, model = scenario_recordings(true, workers=1), train_filter(told.gearbox, told, workers=1)
    recordings, end = list(campaign), campaign.lives[0].life
    assert model.rul(recordings[:7]).status != "degrading"
    late = model.rul(recordings[:-2])
    assert late.status == "degrading"
    assert metrics.life_error(late, end) < 0.15


def test_units_are_ranked_by_their_latest_stop_and_not_by_their_median():
    def unit(name, status, *times):
        return Rul(status, 0.0, Distribution.from_samples(np.array(times), 1e3) if times else None, unit_id=name)

    units = [
        unit("sure", "degrading", 49.0, 50.0, 51.0),
        unit("sound", "no_degradation", np.inf),
        unit("bearing", "unexplained_signal"),
        unit("unsure", "degrading", 5.0, 100.0, 200.0),
        unit("failed", "past_threshold", 0.0),
    ]
    assert [each.unit_id for each in by_risk(units)] == ["failed", "bearing", "unsure", "sure", "sound"]
