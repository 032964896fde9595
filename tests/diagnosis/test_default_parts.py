"""The default method's statistics, against closed forms and plain recomputation."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import log_softmax

from geartwin.diagnosis.default.baseline import KNOWN, NEW_LOAD
from geartwin.diagnosis.default.likeness import Likeness
from geartwin.diagnosis.default.network import Network
from geartwin.diagnosis.default.thresholds import Thresholds
from geartwin.diagnosis.features.conditions import Conditions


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
