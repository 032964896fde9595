"""The published methods, on made-up signals whose faults are plain: the right answer is the fault put in."""

import inspect
import io
import subprocess
import sys
from dataclasses import replace
from functools import cache
from importlib.util import find_spec

import h5py
import numpy as np
import pytest
from made_up import GEARBOX, HEALTHY, LARGE, SMALL, TRUTHS, WORN, examples, recording

from geartwin.diagnosis import METHODS, Examples, method_name, model_type, train
from geartwin.diagnosis.methods.cases import Cases
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.faults import Crack
from geartwin.simulation.truth import Truth
from geartwin.store.container import read_tree, write_tree

PUBLISHED = [name for name in METHODS if name != "twin"]
WITHOUT_TORCH = ("rms-kurtosis", "order-spectrum", "mm-gar", "whitened", "handcrafted")
DETECTORS = ("whitened", "turn-autoencoder")
TRAINING, UNSEEN = examples(8), examples(1, first_seed=1000)


def fit(method, training=TRAINING, **settings):
    if method not in WITHOUT_TORCH and find_spec("torch") is None:
        pytest.skip("torch is not installed")
    small = {"windows": 200, "epochs": 12 if method == "mixnet" else 4, "members": 4}
    accepted = inspect.signature(model_type(method).train).parameters
    settings = {key: value for key, value in small.items() if key in accepted} | {"workers": 1} | settings
    return train(method, GEARBOX, training.recordings, training.truths, **settings)


trained = cache(fit)


@pytest.mark.parametrize("method", PUBLISHED)
def test_names_the_seeded_fault(method):
    for answer, truth in zip(trained(method).diagnose_all(UNSEEN.recordings, 1), TRUTHS, strict=True):
        assert answer.state == truth.state
        if truth.faults and method not in DETECTORS:
            assert (answer.gear, answer.kind, answer.severity) == (truth.gear, truth.kind, truth.severity)
            assert answer.severity_interval[0] <= truth.severity <= answer.severity_interval[1]
            assert sum(answer.probabilities.values()) == pytest.approx(1)
        elif truth.faults:
            assert (answer.gear, answer.kind) == (None, "unknown")


@pytest.mark.parametrize("method", PUBLISHED)
def test_answers_the_same_after_storage(method):
    model = trained(method)
    before = model.diagnose(UNSEEN.recordings[1])
    with h5py.File(io.BytesIO(), "w") as file:
        write_tree(file, type(model), model)
        stored = read_tree(file, model_type(method_name(model)))
    assert method_name(stored) == method
    assert stored.diagnose(UNSEEN.recordings[1]) == before


@pytest.mark.parametrize("method", ["order-spectrum", "mm-gar", "autoencoder-cnn"])
def test_detects_from_healthy_recordings_alone(method):
    answers = fit(method, TRAINING.healthy()).diagnose_all(UNSEEN.recordings, 1)
    assert [answer.verdict for answer in answers] == ["healthy", "unknown", "unknown", "unknown"]


def test_a_classifier_refuses_one_class():
    with pytest.raises(InputError, match="two health states"):
        fit("handcrafted", TRAINING.healthy())


def test_synthetic_faults_name_a_fault_that_was_never_measured():
    model = fit("mm-gar", TRAINING.healthy(), synthetic=examples(3, 500, (SMALL, LARGE, WORN)))
    assert [model.diagnose(each).case for each in UNSEEN.recordings[1:]] == [truth.case for truth in TRUTHS[1:]]


def test_the_threshold_is_the_machines_own():
    """Simulated recordings that repeat better than the machine's must not tighten it."""
    rng = np.random.default_rng(0)

    def remounted(seed):
        made = recording(HEALTHY, seed)
        return made.replace(signals=made.signals * rng.lognormal(0, 0.3, (2, 1)))

    measured = Examples([remounted(seed) for seed in range(20)], [HEALTHY] * 20)
    model = fit("mm-gar", measured, synthetic=examples(40, 100, (HEALTHY,)), false_alarm_rate=0.05)
    assert sum(model.diagnose(remounted(seed)).state == "faulty" for seed in range(200, 260)) <= 8  # 3 are expected


def test_autoencoders_that_held_out_a_condition_do_not_raise_alarms_at_it():
    def at_loads(count, first_seed):
        made = [recording(HEALTHY, first_seed + index, torque=10.0 * 4 ** (index % 4)) for index in range(count)]
        return Examples([each.replace(signals=each.signals * each.torque) for each in made], [HEALTHY] * count)

    model = fit("autoencoder-cnn", at_loads(24, 0), members=8)
    assert model.new_threshold > model.threshold
    assert sum(answer.state == "faulty" for answer in model.diagnose_all(at_loads(20, 100).recordings, 1)) <= 1


def test_knows_the_conditions_of_the_healthy_recordings():
    scope = fit("rms-kurtosis", examples(2, speeds=(20.0, 20.4, 25.0))).scope
    assert scope.groups == (0, 0, 0, 0, 4, 4)
    others = [{"hertz": 24.5}, {"hertz": 22.5}, {"torque": 12.0}, {"torque": None}]
    assert [scope.knows(recording(HEALTHY, 0, **other)) for other in others] == [True, False, False, True]


def test_the_seed_decides_a_network_whatever_the_workers():
    first, again, other = trained("cnn-1d"), fit("cnn-1d", workers=2), fit("cnn-1d", seed=1)
    scores = [model.diagnose(UNSEEN.recordings[0]).score for model in (first, again, other)]
    assert scores[0] == scores[1] != scores[2]


def test_channels_go_by_name():
    model, made = trained("order-spectrum"), UNSEEN.recordings[2]
    swapped = made.replace(signals=made.signals[::-1], channels=("b", "a"))
    assert model.diagnose(swapped) == model.diagnose(made)
    with pytest.raises(InputError, match='no channel "b"'):
        model.diagnose(made.replace(signals=made.signals[:1], channels=("a",)))


def test_says_when_the_speed_is_new():
    model = trained("mm-gar")
    assert not model.diagnose(UNSEEN.recordings[0]).notes
    (note,) = model.diagnose(recording(HEALTHY, 7, hertz=25.0)).notes
    assert "1500 rpm" in note


@pytest.mark.parametrize("method", ["rms-kurtosis", "mm-gar", "mixnet", "vae-1d", "whitened"])
def test_no_diagnosis_from_nan(method):
    signals = UNSEEN.recordings[0].signals.copy()
    signals[0, 100] = np.nan
    with pytest.raises(InputError, match="NaN"):
        trained(method).diagnose(UNSEEN.recordings[0].replace(signals=signals))


def test_a_short_recording_at_three_quarters_of_the_speed_is_long_enough():
    fast = Examples([recording(HEALTHY, seed, samples=1330) for seed in range(4)], [HEALTHY] * 4)
    answer = fit("order-spectrum", fast).diagnose(recording(LARGE, 9, hertz=15.0, samples=1330))
    assert "900 rpm" in answer.notes[0]


def test_refuses_what_is_too_short_or_at_another_rate():
    with pytest.raises(InputError, match="too few revolutions"):
        trained("mm-gar").diagnose(recording(HEALTHY, 0, samples=900))
    with pytest.raises(InputError, match="one sample rate"):
        trained("mixnet").diagnose(UNSEEN.recordings[0].replace(sample_rate=4000.0))


def test_damaged_weights_are_named():
    model = trained("cnn-1d")
    with pytest.raises(InputError, match="stored weights"):
        replace(model, network=replace(model.network, weights={})).diagnose(UNSEEN.recordings[0])


def test_says_when_it_has_never_seen_the_machine():
    model = fit("order-spectrum", Examples(), synthetic=TRAINING)
    answer = model.diagnose(UNSEEN.recordings[1])
    assert answer.case == SMALL.case
    assert "simulations alone" in answer.notes[0]


@pytest.mark.parametrize("method", PUBLISHED)
def test_knows_whether_it_needs_torch(method):
    assert model_type(method).needs_torch == (method not in WITHOUT_TORCH)


def test_without_torch_the_message_names_the_extra():
    script = (
        "import sys; sys.modules['torch'] = None\n"
        "from geartwin.diagnosis import METHODS, model_type, train\n"
        "[model_type(name) for name in METHODS if name != 'twin']\n"
        "train('mixnet', None)"
    )
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.splitlines()[-1]
    assert "InputError" in error
    assert "geartwin[nets]" in error


def test_many_sizes_are_pooled_and_teeth_are_no_class():
    truths = [Truth((Crack(gear="pinion", depth=(index + 1) * 1e-5, tooth=index % 5 + 1),)) for index in range(80)]
    cases, labels = Cases.of(truths)
    assert np.bincount(labels).tolist() == [10] * 8
    assert cases.members[0].sizes == pytest.approx((1e-5, 6e-5, 10e-5))


def test_two_sizes_outvote_a_likelier_healthy_case():
    answer = Cases.of(TRUTHS)[0].diagnosis(np.array([0.35, 0.2, 0.15, 0.3]), "x", ())
    assert (answer.verdict, answer.severity, answer.severity_interval) == ("crack on pinion", 1e-3, (1e-3, 2e-3))
    assert answer.score == pytest.approx(np.log(0.65 / 0.35))
