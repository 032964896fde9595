"""The default method's statistics, against closed forms and plain recomputation."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.ndimage import uniform_filter1d
from scipy.special import log_softmax

import geartwin as gt
from geartwin import scenarios
from geartwin.diagnosis.default import kernels
from geartwin.diagnosis.default.baseline import KNOWN, NEW_LOAD
from geartwin.diagnosis.default.likeness import Likeness
from geartwin.diagnosis.default.network import Network
from geartwin.diagnosis.default.references import _window
from geartwin.diagnosis.default.thresholds import Thresholds
from geartwin.diagnosis.features.comb_fit import fit_comb
from geartwin.diagnosis.features.conditions import Conditions
from geartwin.diagnosis.features.observation import first_block, observation_of
from geartwin.diagnosis.features.values import Feature, feature_layout, strongest_impacts
from geartwin.simulation.spec.faults import BearingDefect


@pytest.mark.parametrize("law", [stats.norm, stats.expon, stats.gumbel_r])
def test_thresholds_keep_the_rate_in_each_standing(law):
    rng, standings = np.random.default_rng(0), np.repeat([KNOWN, NEW_LOAD], 1500)
    scales = np.where(standings == KNOWN, 1, 3)[:, None]
    limits = Thresholds.of(law().rvs((3000, 4), rng) * scales, standings, 0.01).limits
    for standing, scale in ((KNOWN, 1), (NEW_LOAD, 3)):
        assert 0.005 < law.sf(limits[standing] / scale).sum() < 0.025


def test_the_machines_own_recordings_raise_a_threshold_only_if_they_need_to():
    rng = np.random.default_rng(0)
    simulated = Thresholds.of(rng.standard_normal((2000, 4)), np.full(2000, KNOWN), 0.01)
    own = rng.standard_normal((40, 4)) * [1, 1, 1, 4] + [0, 0, 5, 0]
    limits = simulated.checked(own, [KNOWN] * 40, 0.01).limits[KNOWN]
    assert limits[:2] == pytest.approx(simulated.limits[KNOWN, :2], abs=0.4)
    assert stats.norm.sf(limits[2:], [5, 0], [1, 4]).max() < 0.03


def test_loads_of_two_names_stay_apart_however_near_their_fitted_torques():
    def gaps(loads):
        conditions = Conditions(np.full(3, 100.0), np.array([15.0, 15.0, 15.3]), loads)
        return conditions.distances(conditions)[1, 0]

    assert gaps(("", "", "")).max() < 0.02
    assert (gaps(("light", "light", "heavy")) > 0.5).tolist() == [False, False, True]


@given(st.integers(16, 120), st.integers(1, 4), st.integers(0, 1000))
def test_the_compiled_regression_is_ridge_regression_in_each_window(count, references, seed):
    """Beside the hat matrix, by plain linear algebra."""
    rng, (taper, basis, owners) = np.random.default_rng(seed), _window(references)
    drawn = rng.standard_normal((references + 1, 2, 2 * count), np.float32).view(np.complex64)
    lines, known, noise = drawn[0] + 30 * drawn[1], drawn[1:], rng.uniform(0.5, 2, (2, count)).astype(np.float32)
    lines[:, ::7] = 0
    scale = np.sqrt(0.01 * uniform_filter1d(np.abs(lines) ** 2, 5) + noise)
    expected, weights, size = np.zeros(lines.shape, complex), np.zeros((2, count)), min(count, 32)
    for channel, start in product((0, 1), {min(max(each, 0), count - size) for each in range(-8, count, 16)}):
        at = channel, slice(start, start + size)
        regressors = np.array([(each / scale * (lines != 0))[at] for each in known], complex)
        design = (regressors / np.linalg.norm(regressors, axis=1, keepdims=True))[owners].T * basis[:, :size].T
        hat = design @ np.linalg.solve(design.conj().T @ design + 1e-4 * np.eye(len(owners)), design.conj().T)
        left = (np.eye(size) - hat) @ (lines / scale)[at] / np.sqrt(np.maximum(1 - hat.diagonal().real, 0.05))
        expected[at] += taper[:size] * left
        weights[at] += taper[:size]
    kernels.regress(lines, noise, known, taper, basis, owners, new := np.empty_like(lines))
    assert new == pytest.approx(expected * scale / weights, abs=1e-3)


def test_impacts_by_themselves_are_those_among_the_features():
    gearbox, defect = gt.read_gearbox(scenarios.path("helical-rig")), BearingDefect(gear="wheel", impulse=0.01)
    recording = gt.Simulator(gearbox).record("600 rpm", "40 N*m", [defect])
    seen = observation_of(recording, gearbox)
    shares = seen.noise_shares[feature_layout(gearbox).index(Feature("impacts"))]
    alone = strongest_impacts(fit_comb(first_block(recording, gearbox), gearbox), gearbox)
    assert alone == pytest.approx((1 / shares.min(), seen.impact_order), rel=1e-4)
    assert alone[0] > 5


def test_the_networks_gradient_is_that_of_the_cross_entropy():
    rng = np.random.default_rng(0)
    layers = [rng.standard_normal(shape) for shape in ((3, 5), 5, (5, 5), 5, (5, 4), 4)]
    network, clues = Network(np.array([[0, 1], [0, 0]]), tuple(layers)), rng.standard_normal((6, 2, 3))
    classes = np.array([0, 1, 0, 1, 0, 1])  # none has a size

    def loss():
        return -log_softmax(network(clues)[0], axis=1)[np.arange(6), classes].mean()

    for layer, gradient in zip(layers, network._gradients(clues, classes, np.zeros(6)), strict=True):
        step, before = 1e-7 * rng.standard_normal(layer.shape), loss()
        layer += step
        assert loss() - before == pytest.approx(np.sum(gradient * step), rel=1e-3)


def test_likeness_sees_a_small_offset_under_a_large_trend_and_leaves_examples_out_exactly():
    rng, speeds, labels = np.random.default_rng(0), np.tile(np.geomspace(40, 80, 8), 2), np.repeat([0, 1], 8)

    def at(speeds):
        return Conditions(speeds, np.full(len(speeds), 10.0), ("",) * len(speeds))

    values = 5 * np.sin(speeds[:, None] / [6, 9, 12]) + labels[:, None] + 0.05 * rng.standard_normal((16, 3))
    likeness = Likeness.fit(values, at(speeds), labels, np.arange(2))
    left_out = [fits for fits, _ in likeness.left_out()]
    assert [fits.sum(axis=1).argmax() for fits in left_out] == labels.tolist()
    rest = Likeness(
        at(speeds[1:]), labels[1:], np.arange(2), likeness.mean, likeness.values[1:], likeness.shapes, likeness.noise
    )
    assert rest(values[0], at(speeds[:1]))[0] == pytest.approx(left_out[0], abs=1e-3)
