import numpy as np
import pytest
from scipy.special import ndtr

from geartwin.prognosis import metrics
from geartwin.prognosis.rul import Distribution, Rul


def normal(mean, sd):
    return Distribution.from_cdf(lambda times: ndtr((times - mean) / sd), 1e4)


@pytest.mark.parametrize(("z", "expected"), [(0, 0.233695), (1, 0.602441)])
def test_crps_of_a_normal_is_its_closed_form(z, expected):
    assert metrics.crps(normal(100, 5), 100 + 5 * z) == pytest.approx(5 * expected, rel=2e-3)


def test_quantiles_survival_and_mass_beyond_the_horizon():
    answer = Rul("degrading", 0.0, normal(3600, 360))
    assert answer.interval_h(0.9) == pytest.approx((1 - 0.16449, 1 + 0.16449), rel=1e-3)
    assert answer.survival("1.1 h") == pytest.approx(1 - ndtr(1), abs=1e-3)
    half = Rul("degrading", 0.0, Distribution.from_samples(np.r_[np.arange(60.0), [np.inf] * 40], 100))
    assert half.to_json()["rul_h"]["p95"] is None
    assert half.median == pytest.approx(49.5)


def test_time_survived_leaves_an_exponential_life_as_it_was():
    life = Distribution.from_cdf(lambda times: -np.expm1(-times / 10), 1e3)
    assert life.after(7).quantile(0.5) == pytest.approx(10 * np.log(2), rel=1e-3)


def test_scores_of_estimates_whose_error_shrinks_evenly():
    """The median is 30 % too long throughout: an error of 0.3 (1 − age) of life, within 0.1 from age 2/3 on."""
    estimates = [Rul("degrading", age, normal(1.3 * (100 - age), 0.1)) for age in np.arange(100.0)]
    scores = metrics.score_lives([(estimates, 100.0)])
    assert (scores.mean_error, scores.worst_error) == pytest.approx((0.1515, 0.3), abs=1e-3)
    assert (scores.prognostic_horizon, scores.alpha_lambda, scores.coverage) == pytest.approx((0.33, 0, 0))
    assert scores.convergence == pytest.approx(np.hypot(1 / 3, 0.1), rel=0.02)  # a triangle's centroid


def test_an_answer_without_a_number_is_not_dropped():
    scores = metrics.score_lives([([Rul("no_degradation", 50.0)], 100.0)])
    assert (scores.unanswered, scores.mean_error, scores.coverage) == (1, 1, 0)


def test_qualities_of_a_health_index():
    rising, dented = np.arange(5.0), np.array([0.0, 2, 1, 4, 6])
    assert metrics.monotonicity([rising, dented]) == 0.75
    assert metrics.trendability([rising, 3 * np.arange(9.0)]) == pytest.approx(1)
    assert metrics.prognosability([rising, dented]) == pytest.approx(np.exp(-1 / 5))
