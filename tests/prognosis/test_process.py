import math

import numpy as np
import pytest
from scipy.integrate import quad

from geartwin.prognosis.degradation.fitting import fit_process
from geartwin.prognosis.degradation.history import History
from geartwin.prognosis.degradation.law import straightest
from geartwin.prognosis.degradation.paris import Paris
from geartwin.prognosis.degradation.process import Path, Process, State
from geartwin.prognosis.degradation.wiener import Wiener


@pytest.mark.parametrize(("drift_variance", "expected"), [(0, 0.506306), (4e-4, 0.500985)])
def test_first_passage_where_the_textbook_formula_overflows(drift_variance, expected):
    """The inverse Gaussian's cdf, and its mean over a normal drift, evaluated in high precision."""
    state = State(level=0, drift=0.1, diffusion=0.1, drift_variance=drift_variance)
    assert state.first_passage(100, np.array([1000.0])) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("drift", [-0.2, 0.05, 1.0])
def test_first_passage_is_the_integral_of_the_published_density(drift):
    def density(t):
        variance = 0.3**2 * t + 0.04 * t**2
        return 2 / (t * math.sqrt(2 * math.pi * variance)) * math.exp(-((2 - drift * t) ** 2) / (2 * variance))

    times = np.array([0.5, 3.0, 40.0])
    expected = [quad(density, 0, time, points=[time / 20])[0] for time in times]
    assert State(0, drift, 0.3, drift_variance=0.04).first_passage(2, times) == pytest.approx(expected, abs=1e-7)


def test_update_equals_a_kalman_filter():
    times, values = np.array([0.0, 1, 2, 4, 7]), np.array([0.01, 0.12, 0.19, 0.45, 0.68])
    mean, covariance = np.array([values[0], 0.08]), np.diag([0.02**2, 0.03**2])
    likelihood = 0
    for step, value in zip(np.diff(times), values[1:], strict=True):
        move = np.array([[1, step], [0, 1]])
        mean, covariance = move @ mean, move @ covariance @ move.T + np.diag([0.05**2 * step, 0])
        spread, surprise = covariance[0, 0] + 0.02**2, value - mean[0]
        likelihood -= (math.log(2 * math.pi * spread) + surprise**2 / spread) / 2
        gain = covariance[0] / spread
        mean, covariance = mean + gain * surprise, covariance - np.outer(gain, gain) * spread
    process, path = Process(0.08, 0.03, 0.05, 0.02), Path(times, values, np.ones(5))
    state = process.update(path)
    assert [state.level, state.drift] == pytest.approx(mean)
    assert [state.level_variance, state.covariance, state.drift_variance] == pytest.approx(covariance.flat[[0, 1, 3]])
    assert process.log_likelihood(path) == pytest.approx(likelihood)


def test_fit_recovers_the_process_that_made_the_fleet():
    rng, times = np.random.default_rng(0), np.arange(31.0)
    walks = np.cumsum(rng.normal(0, 0.5, (300, 31)), axis=1) + rng.normal(0, 0.8, (300, 31))
    process = fit_process([Path(times, rng.normal(1, 0.2) * times + walk, np.ones(31)) for walk in walks])
    assert [process.drift, process.drift_sd, process.diffusion, process.noise] == pytest.approx(
        [1, 0.2, 0.5, 0.8], rel=0.15
    )


@pytest.mark.parametrize("exponent", [1.0, 2.0, 3.0, 4.5])
def test_paris_axes_straighten_the_integral_of_the_law(exponent):
    sizes = np.linspace(1, 4, 30)
    times = [quad(lambda size: size ** (-exponent / 2), 1, size)[0] for size in sizes]
    law = Paris(exponent)
    assert law.level(sizes) - law.level(sizes[:1]) == pytest.approx(times)
    assert law.value(law.level(sizes)) == pytest.approx(sizes)
    assert straightest(Paris, [History.of(times, sizes)]).shape == pytest.approx(exponent, abs=1e-3)


def test_the_power_of_time_is_found():
    times = np.arange(20.0)
    assert straightest(Wiener, [History.of(times, 3 + times**1.7)]).shape == pytest.approx(1.7, abs=1e-3)
