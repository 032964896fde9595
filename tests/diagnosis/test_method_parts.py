"""The statistics and networks under the methods, against closed forms, scikit-learn and published sizes."""

from copy import deepcopy

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.covariance import ledoit_wolf_shrinkage
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from geartwin.diagnosis.methods.baselines import Linear
from geartwin.diagnosis.methods.bcts import Bcts
from geartwin.diagnosis.methods.nearest import Detector, Nearest, alarm_threshold
from geartwin.diagnosis.methods.platform import fuse
from geartwin.diagnosis.methods.staged import Votes
from geartwin.diagnosis.methods.svm import Svm
from geartwin.diagnosis.networks.network import Network, Schedule


def clusters(classes, count=60, size=4):
    rng = np.random.default_rng(classes)
    labels = np.arange(count) % classes
    return rng.standard_normal((classes, size))[labels] + rng.standard_normal((count, size)), labels


def test_bcts_finds_the_temperature_and_biases_that_made_the_labels():
    rng, biases = np.random.default_rng(0), np.array([0.5, -0.8, 0.3])
    scores = 6 * rng.standard_normal((20_000, 3))
    labels = (scores / 4 + biases + rng.gumbel(size=scores.shape)).argmax(axis=1)
    fitted = Bcts.fit(scores, labels)
    assert fitted.temperature == pytest.approx(4, rel=0.05)
    assert fitted(scores) == pytest.approx(softmax(scores / 4 + biases, axis=1), abs=0.03)


def test_bcts_follows_laplaces_rule_when_all_are_right():
    labels = np.arange(8) % 2
    assert Bcts.fit(np.eye(2)[labels], labels)(np.array([1.0, 0.0]))[0] == pytest.approx(9 / 10, abs=1e-3)


def test_fusion_needs_both_alarms_and_averages():
    fused = fuse(Votes(3.0, (np.array([0.9, 0.1]),)), Votes(0.5, (np.array([0.3, 0.7]),)))
    assert fused.alarm == 0.5
    assert fused.choices[0] == pytest.approx([0.6, 0.4])


def test_the_threshold_keeps_its_rate_under_a_long_tail():
    """With 19 scores of any distribution, a new one is the highest once in 20."""
    scores = 10 + np.random.default_rng(0).exponential(size=(4000, 20))
    assert np.mean([row[19] > alarm_threshold(row[:19], 0.05) for row in scores]) < 0.06


def test_the_threshold_keeps_its_rate_from_five_recordings():
    """Student's prediction limit is exact for lognormal scores."""
    scores = np.random.default_rng(0).lognormal(1, 0.4, (4000, 6))
    assert np.mean([row[5] > alarm_threshold(row[:5], 0.05) for row in scores]) == pytest.approx(0.05, abs=0.012)


def test_a_new_condition_is_no_alarm_and_a_known_one_stays_sensitive():
    rng, conditions = np.random.default_rng(0), np.arange(24) % 4
    signatures = rng.standard_normal((5, 100))
    detector = Detector.fit(signatures[conditions] + 0.1 * rng.standard_normal((24, 100)), conditions, 24, 0.01)
    assert detector(0.9 * signatures[4], known_condition=False) < 1 < detector(signatures[4], known_condition=True)
    assert detector(signatures[0] + 0.3 * rng.standard_normal(100), known_condition=True) > 1


def test_synthetic_copies_of_the_known_conditions_do_not_make_a_new_one_an_alarm():
    rng, conditions = np.random.default_rng(0), np.arange(48) % 8
    signatures = rng.standard_normal((9, 100))
    detector = Detector.fit(signatures[conditions] + 0.1 * rng.standard_normal((48, 100)), conditions, 8, 0.01)
    assert detector(0.8 * signatures[8], known_condition=False) < 1


@pytest.mark.parametrize("size", [5, 90])
def test_distances_are_mahalanobis_by_a_dense_inverse(size):
    features, labels = clusters(2, size=size)
    features = features + features[:, :1]
    scatter = features - np.array([features[labels == label].mean(axis=0) for label in (0, 1)])[labels]
    variances = np.sum(scatter**2, axis=0) / 58
    scale = np.sqrt((58 * variances + 2 * variances.mean()) / 60 + 0.03**2)
    shrinkage = max(ledoit_wolf_shrinkage(scatter / scale, assume_centered=True), 0.05)
    inverse = np.linalg.inv((1 - shrinkage) * scatter.T @ scatter / 58 + shrinkage * np.diag(scale**2))
    point = np.random.default_rng(1).standard_normal(size)
    each = np.sqrt(np.einsum("ij,jk,ik->i", features - point, inverse, features - point) / size)
    found = Nearest.fit(features, labels).distances(point[None], 2)[0]
    assert found == pytest.approx([each[labels == label].min() for label in (0, 1)], rel=1e-3)


@pytest.mark.parametrize("classes", [2, 4])
def test_stored_classifiers_answer_as_scikit_learns(classes):
    features, labels = clusters(classes)
    scaled = (features - features.mean(axis=0)) / features.std(axis=0)
    linear, expected = Linear.fit(features, labels), LogisticRegression().fit(scaled, labels).predict_proba(scaled)
    assert np.array([linear(row) for row in features]) == pytest.approx(expected, abs=1e-5)

    margins = Svm.fit(features, labels, np.zeros(60, bool), standardise=True)(features)
    decided = margins.max(axis=1) > 0
    assert decided.mean() > 0.9
    assert (margins.argmax(axis=1) == SVC(gamma=1 / 4).fit(scaled, labels).predict(scaled))[decided].all()


def test_mixnet_has_the_papers_size():
    pytest.importorskip("torch")
    from geartwin.diagnosis.networks.classifiers import MixNet

    assert round(sum(weights.numel() for weights in MixNet((3, 128, 16), 2).parameters()), -2) == 181_100


def test_band_cnn_equals_the_papers_order_of_layers():
    torch = pytest.importorskip("torch")
    from geartwin.diagnosis.networks.classifiers import BandCnn

    network, inputs = BandCnn((2, 100), 2), torch.randn(3, 2, 100, generator=torch.Generator().manual_seed(0))
    filtered = torch.nn.functional.conv1d(inputs, network[1].weight, network[1].bias)
    assert torch.allclose(network[1](network[0](inputs)), torch.nn.functional.avg_pool1d(filtered, 8), atol=1e-5)


def test_training_stops_early_on_labels_that_mean_nothing():
    pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    inputs, labels, held_out = rng.standard_normal((120, 1, 32)), rng.integers(2, size=120), np.arange(120) < 60
    network = Network.fit("turn CNN", inputs, labels, held_out, 2, Schedule(200), seed=0)
    assert network.epochs < 15
    assert np.abs(softmax(network(inputs), axis=1) - 0.5).mean() < 0.2


def test_a_descent_step_is_that_of_torchs_adam():
    torch = pytest.importorskip("torch")
    from geartwin.diagnosis.networks.classifiers import LeNet
    from geartwin.diagnosis.networks.training import descent

    torch.manual_seed(0)
    ours, inputs, labels = LeNet((2, 8, 8), 3).double(), torch.randn(9, 2, 8, 8).double(), torch.arange(9) % 3
    theirs = deepcopy(ours)
    descend, optimiser = descent(list(ours.parameters()), 0.01), torch.optim.Adam(theirs.parameters(), 0.01)
    for _ in range(3):
        descend(ours.loss(inputs, labels))
        optimiser.zero_grad()
        theirs.loss(inputs, labels).backward()
        optimiser.step()
    assert torch.allclose(ours(inputs), theirs(inputs))
