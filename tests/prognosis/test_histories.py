import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geartwin.prognosis.degradation.choice import history_rul
from geartwin.prognosis.degradation.history import History
from geartwin.prognosis.degradation.models import FleetModel
from geartwin.prognosis.metrics import covers
from geartwin.simulation.errors import InputError

LIMIT = 100.0


def unit(seed, end=200, drift=None):
    """Drift N(1, 0.15²), diffusion 0.5 and noise 0.5: a life of about 100."""
    rng, times = np.random.default_rng(seed), np.arange(end + 1.0)
    walk = np.append(0, np.cumsum(rng.normal(0, 0.5, end)))
    return History.of(times, (drift or rng.normal(1, 0.15)) * times + walk + rng.normal(0, 0.5, end + 1))


FLEET = [unit(seed)[::5] for seed in range(30)]
MODEL = FleetModel.fit(FLEET, LIMIT)


@pytest.mark.parametrize("fleet", [(), FLEET[:6]])
@pytest.mark.parametrize("slope", [0, -0.3])
@pytest.mark.parametrize("noise", [0, 0.5])
def test_flat_or_improving_gives_no_number(fleet, slope, noise):
    times = np.arange(30.0)
    values = 20 + slope * times + np.random.default_rng(1).normal(0, noise, 30)
    answer = history_rul(History.of(times, values), LIMIT, fleet, "wiener" if fleet else None)
    assert (answer.status, answer.median) == ("no_degradation", None)


@pytest.mark.parametrize("fleet", [(), FLEET[:6]])
def test_past_the_threshold_the_rul_is_zero(fleet):
    answer = history_rul(unit(50), LIMIT, fleet)
    assert (answer.status, answer.median, answer.interval()) == ("past_threshold", 0, (0, 0))


@pytest.mark.parametrize("model", ["wiener", "paris"])
@pytest.mark.parametrize("values", [[0.0], [0.0, 3.0]])
def test_one_or_two_points_give_the_fleets_prior(model, values):
    history = History.of(np.arange(len(values)), values)
    answer = history_rul(history, LIMIT, FLEET, model)
    assert answer.status == "prior_only"
    assert answer.median == pytest.approx(np.median([each.crossing(LIMIT) for each in FLEET]), rel=0.1)
    assert history_rul(history, LIMIT).status == "too_few_readings"


@given(st.randoms())
def test_order_and_repeats_of_rows_do_not_matter(random):
    history = unit(51).until(50)[np.array([0, 1, 7, 8, 20, 33, 50])]
    rows = [*range(7), 2, 2, 6]
    random.shuffle(rows)
    assert MODEL.rul(History.of(history.times[rows], history.values[rows])).interval() == pytest.approx(
        MODEL.rul(history).interval()
    )


def test_intervals_do_not_depend_on_how_densely_a_history_was_read():
    history = unit(52).until(60)
    dense, sparse = (np.ptp(MODEL.rul(history[::step]).interval()) for step in (1, 12))
    assert dense == pytest.approx(sparse, rel=0.05)
    fleets = ([unit(seed)[::step] for seed in range(30)] for step in (1, 12))
    dense, sparse = (np.ptp(FleetModel.fit(fleet, LIMIT).rul(history).interval()) for fleet in fleets)
    assert dense == pytest.approx(sparse, rel=0.2)


def test_units_that_never_failed_count():
    """By the end of the test only the fast half has failed. The fleet's mean drift is 1; theirs is 1.3."""
    fleet = [unit(seed, end=90, drift=drift)[::5] for seed, drift in enumerate(np.linspace(0.5, 1.5, 20))]
    new = History.of([0], [0])
    assert history_rul(new, LIMIT, fleet, "wiener").median == pytest.approx(100, rel=0.07)
    assert history_rul(new, LIMIT, fleet[:8], "wiener").median == pytest.approx(100 / 0.684, rel=0.1)


def test_intervals_hold_the_truth_nine_times_in_ten():
    units = [unit(seed) for seed in range(100, 300)]
    held = [covers(MODEL.rul(each.until(50), with_forecast=False), each.crossing(LIMIT)) for each in units]
    assert 0.83 <= np.mean(held) <= 0.97


def test_the_default_is_the_law_that_made_the_fleet():
    """Cracks with m = 4 from size 1: a = 1 / (1 − rate · t), which reaches 5 at t = 0.8 / rate."""
    times = np.arange(0, 200, 4.0)
    cracks = [History.of(times[times * rate < 0.9], 1 / (1 - rate * times[times * rate < 0.9])) for rate in RATES]
    answer = history_rul(cracks[3].until(40), 5, cracks[:3] + cracks[4:])
    assert answer.model == "paris"
    assert answer.median == pytest.approx(0.8 / RATES[3] - 40, rel=0.02)


RATES = np.linspace(0.006, 0.014, 8)


def test_a_path_that_neither_law_has_is_learnt_from_the_fleet():
    """Running in, a quiet middle and a fast end, the same for all units but for their pace."""
    rng, shares = np.random.default_rng(2), np.linspace(0, 1, 41)
    values = 51 + 20 * (2 * shares - 1) + 30 * (2 * shares - 1) ** 3
    fleet = [History.of(life * shares, values + rng.normal(0, 0.2, 41)) for life in rng.normal(100, 15, 12)]
    seen = History.of(120 * shares, values).until(60)
    assert history_rul(seen, LIMIT, fleet, "wiener").median == pytest.approx(60, rel=0.1)


@pytest.mark.parametrize("scale", [1e-6, 1e9])
def test_units_of_time_and_value_do_not_matter(scale):
    history, *fleet = (History.of(each.times * scale, each.values / scale) for each in (unit(53).until(50), *FLEET))
    answer = history_rul(history, LIMIT / scale, fleet, "wiener")
    assert np.divide(answer.interval(), scale) == pytest.approx(MODEL.rul(unit(53).until(50)).interval(), rel=1e-3)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_a_straight_line_without_a_fleet_is_carried_on(noise):
    times = np.arange(41.0)
    answer = history_rul(History.of(times, 10 + times + np.random.default_rng(3).normal(0, noise, 41)), LIMIT)
    assert answer.median == pytest.approx(50, rel=0.05)


def test_an_unknown_model_is_refused():
    with pytest.raises(InputError, match='Did you mean "wiener"'):
        history_rul(FLEET[0], LIMIT, model="weiner")


@pytest.mark.parametrize("fleet", [(), FLEET[:3]])
@pytest.mark.parametrize(("model", "shape"), [("wiener", 0), ("wiener", -1), ("wiener", np.nan), ("paris", 2000)])
def test_a_shape_that_the_law_cannot_have_is_refused(fleet, model, shape):
    with pytest.raises(InputError, match=f"The shape is {shape}"):
        history_rul(FLEET[5].until(50), LIMIT, fleet, model, shape)
