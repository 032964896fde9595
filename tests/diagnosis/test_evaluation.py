"""Folds and scores, against counts by hand and scikit-learn; then the whole evaluation and its command."""

import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import GEARBOX, HEALTHY, LARGE, RATE, SMALL, TRUTHS, WORN, examples
from sklearn.metrics import roc_auc_score

from geartwin.diagnosis import Diagnosis, Examples, evaluate, score
from geartwin.diagnosis.evaluation.scores import commonest_answer
from geartwin.diagnosis.evaluation.splits import make_folds, strictest_split
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.truth import Truth, UnsizedFault

DATA = examples(3, speeds=(18.0, 20.0, 22.0))


def outlines(**columns):
    rows = zip(*columns.values(), strict=True)
    made = [Recording(np.zeros(8), 1.0, **dict(zip(columns, row, strict=True))) for row in rows]
    return Examples(made, [HEALTHY] * len(made))


@given(st.lists(st.sampled_from("abcdefg"), min_size=2).filter(lambda units: len(set(units)) > 1), st.integers(2, 9))
def test_folds_test_each_once_and_never_share_a_unit(units, count):
    folds = make_folds(outlines(unit_id=units), "unit", count)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(units)))
    for fold in folds:
        assert len(fold.test)
        assert {units[index] for index in fold.train}.isdisjoint(units[index] for index in fold.test)


def test_slip_does_not_make_a_new_speed():
    folds = make_folds(outlines(speed=[99.0, 100.0, 97.5, 150.0, 148.0]), "speed")
    assert sorted(fold.test.tolist() for fold in folds) == [[0, 1, 2], [3, 4]]


def test_parts_of_one_file_stay_together():
    folds = make_folds(outlines(name=["a", "b", "a", "b"]), "recording")
    assert sorted(fold.test.tolist() for fold in folds) == [[0, 2], [1, 3]]


def test_folds_share_out_each_case():
    for fold in make_folds(DATA, "recording", 3):
        assert [[DATA.truths[index] for index in fold.test].count(truth) for truth in TRUTHS] == [3] * 4


def test_the_default_split_is_the_strictest():
    assert strictest_split(outlines(unit_id=["a", "b"], load=["x", "y"]).recordings) == "unit"
    assert strictest_split(outlines(unit_id=["a", "a"], load=["x", "y"]).recordings) == "condition"
    assert strictest_split(outlines(load=["x", "x"]).recordings) == "recording"


def test_counts_by_hand():
    vague = Truth(unsized=(UnsizedFault("unknown"),))
    pairs = [
        (HEALTHY, Diagnosis("healthy", 0.0)),
        (HEALTHY, Diagnosis("faulty", 2.0)),
        (SMALL, Diagnosis("faulty", 3.0, "pinion", "crack", 1.4e-3, (0.9e-3, 2e-3))),
        (LARGE, Diagnosis("faulty", 3.0, "wheel", "crack", 1.4e-3, (1e-3, 1.5e-3))),
        (WORN, Diagnosis("healthy", 0.5)),
        (vague, Diagnosis("faulty", 4.0)),
    ]
    scores = score(*zip(*pairs, strict=True), GEARBOX)
    assert {name: (count.hits, count.of) for name, count in scores.counts.items()} == {
        **{"detection": (4, 6), "found": (3, 4), "false_alarms": (1, 2), "gear": (1, 3), "shaft": (1, 3)},
        **{"wrong_gear": (1, 3), "kind": (2, 3), "severity": (1, 3), "kind_if_found": (2, 2)},
        **{"severity_if_kind": (1, 2), "coverage": (1, 2), "case": (3, 6)},
    }
    assert scores.confusion["crack on pinion"] == {"crack on pinion": 1, "crack on wheel": 1}


@given(st.lists(st.integers(0, 4), min_size=4, max_size=20))
def test_auc_is_scikit_learns_with_ties(values):
    faulty = np.arange(len(values)) % 2
    answers = [Diagnosis("healthy", float(value)) for value in values]
    assert score([TRUTHS[each] for each in faulty], answers, GEARBOX).auc == pytest.approx(
        roc_auc_score(faulty, values)
    )


def test_calibration_error_is_the_gap_between_stated_and_right():
    answer = Diagnosis("healthy", 0.0, probabilities={"healthy": 0.95, SMALL.case: 0.05})
    assert score([HEALTHY] * 3 + [SMALL], [answer] * 4, GEARBOX).calibration_error == pytest.approx(0.95 - 0.75)


def test_the_same_fault_on_another_tooth_is_the_same_case():
    truths = [Truth((each.faults[0].model_copy(update={"tooth": 5}),)) for each in (SMALL, LARGE)]
    answer = Diagnosis("faulty", 1.0, "pinion", "crack", 1e-3, case=SMALL.case, probabilities={SMALL.case: 0.5})
    scores = score(truths, [answer] * 2, GEARBOX)
    assert scores.confusion == {truth.case: {truths[0].case: 1} for truth in truths}
    assert scores.calibration_error == 0


def test_a_case_is_not_right_if_it_is_called_healthy():
    assert score([SMALL], [Diagnosis("healthy", 0.0, case=SMALL.case)], GEARBOX)["case"].hits == 0


def test_one_answer_always():
    chance = commonest_answer(TRUTHS, GEARBOX)
    assert (chance["detection"], chance["gear"], chance["case"]) == pytest.approx((3 / 4, 2 / 3, 1 / 4))


def test_true_labels_are_learnt_and_shuffled_ones_are_not():
    true, shuffled = (
        evaluate(GEARBOX, DATA, ["rms-kurtosis"], seeds=(0, 1), shuffle_labels=shuffle, workers=1)
        for shuffle in (False, True)
    )
    assert (true.split, true.folds, true.tested) == ("condition", 3, 36)
    assert true["rms-kurtosis"].mean("case") == 1
    assert shuffled["rms-kurtosis"].mean("case") < 0.25 + 3 * np.sqrt(0.25 * 0.75 / 72)


def test_healthy_only_names_no_gear_and_reports_refusals():
    result = evaluate(GEARBOX, DATA, ["mm-gar", "handcrafted"], split="recording", healthy_only=True, workers=1)
    assert (result["mm-gar"].mean("found"), result["mm-gar"].mean("gear")) == (1, 0)
    assert "two health states" in result.refusals["handcrafted"]


def test_an_unseen_fault_is_kept_out_of_the_synthetic_ones_too():
    result = evaluate(GEARBOX, DATA, ["rms-kurtosis"], split="fault", synthetic=examples(2, 900), workers=1)
    assert (result.tested, result["rms-kurtosis"].mean("severity")) == (27, 0)


@pytest.mark.parametrize("leak", [{"test": DATA.take([4])}, {"synthetic": DATA.take([4])}])
def test_a_recording_on_both_sides_is_refused(leak):
    with pytest.raises(InputError, match="made 4 would be both trained on and tested"):
        evaluate(GEARBOX, DATA, ["rms-kurtosis"], **leak)


def test_a_cluster_gives_the_same_answers():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(processes=False, n_workers=1, dashboard_address=None) as client:
        results = [evaluate(GEARBOX, DATA, ["rms-kurtosis"], workers=workers) for workers in (1, client)]
    assert results[0]["rms-kurtosis"].runs[0].diagnoses == results[1]["rms-kurtosis"].runs[0].diagnoses


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, entries = tmp_path_factory.mktemp("labelled"), []
    for index, (made, truth) in enumerate(zip(DATA.recordings, DATA.truths, strict=True)):
        np.save(folder / f"{index}.npy", made.signals.T)
        label = {"kind": truth.kind, "gear": truth.gear} if truth.faults else "healthy"
        entries.append({"file": f"{index}.npy", "speed": f"{made.speed} rad/s", "label": label})
    top = {"sample_rate": f"{RATE} Hz", "unit": "m/s^2", "channels": {"a": 1, "b": 2}}
    (folder / "all.yaml").write_text(json.dumps(top | {"recordings": entries}))
    for name, part in (("early", entries[::3] + entries[1::3]), ("late", entries[2::3])):
        (folder / f"{name}.yaml").write_text(json.dumps(top | {"recordings": part}))
    (folder / "bare.yaml").write_text(json.dumps(top | {"recordings": [{"file": "0.npy"}]}))
    (folder / "rig.yaml").write_text(GEARBOX.model_dump_json(include={"stages"}, exclude_defaults=True))
    return folder


def test_command(run, files):
    arguments = "evaluate", files / "rig.yaml", files / "all.yaml", "-m", "rms-kurtosis", "--workers", 1
    result = run(*arguments, "--split", "speed", "--seeds", 2, "--json", "--plot", files / "scores.png")
    method = result["methods"]["rms-kurtosis"]
    assert (result["folds"], method["kind"], method["severity"], len(method["runs"])) == (3, 1, None, 2)
    assert method["runs"][0]["confusion"]["wear on wheel"] == {"wear on wheel": 9}
    assert (files / "scores.png").stat().st_size > 10_000
    assert "100.0 (36/36)" in run(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["all.yaml", "-m", "mmgar"], 'Did you mean "mm-gar"'),
        (["all.yaml", "-m", "rms-kurtosis", "--split", "unit"], "the same unit"),
        (["all.yaml", "-m", "rms-kurtosis", "--split", "window"], "not a way to split"),
        (["all.yaml", "-m", "rms-kurtosis", "--false-alarm-rate", "5"], "between 0 and 1"),
        (["bare.yaml", "-m", "rms-kurtosis"], "0.npy has no label"),
        ([], "recordings are missing"),
        (["all.yaml", "-m", "mmgar", "--plot", "scores.txt"], "not the name of a picture"),
    ],
)
def test_command_refuses(run, files, monkeypatch, arguments, message):
    monkeypatch.chdir(files)
    assert message in run("evaluate", "rig.yaml", *arguments, code=2).stderr


@pytest.mark.parametrize("option", ["--test", "--synthetic"])
@pytest.mark.parametrize("victim", ["rig.yaml", "early.yaml", "late.yaml", "0.npy", "2.npy"])
def test_the_picture_never_replaces_an_input(run, files, tmp_path, option, victim):
    (picture := tmp_path / "scores.png").symlink_to(files / victim)
    arguments = files / "rig.yaml", files / "early.yaml", option, files / "late.yaml", "-m", "rms-kurtosis"
    assert "one of the inputs" in run("evaluate", *arguments, "--plot", picture, code=2).stderr


def test_reading_options_serve_the_test_table_too(run, files):
    for name, rows in (("early", range(0, 36, 3)), ("late", range(2, 36, 3))):
        lines = [f"{row}.npy,{DATA.truths[row].kind}" for row in rows]
        (files / f"{name}.csv").write_text("\n".join(["file,case", *lines]))
    reading = "--sample-rate", RATE, "--unit", "m/s^2", "--speed", "20 Hz", "--channel", "a=1", "--channel", "b=2"
    tables = files / "early.csv", "--test", files / "late.csv"
    result = run("evaluate", files / "rig.yaml", *tables, *reading, "-m", "rms-kurtosis", "--json")
    assert (result["recordings"], result["methods"]["rms-kurtosis"]["case"]) == (12, 1)


def test_methods_train_into_a_twin_and_torch_is_needed_only_by_networks(run, files, tmp_path, monkeypatch):
    pytest.importorskip("torch")
    twin, late = tmp_path / "rig.twin", files / "late.yaml"
    training = "train", files / "rig.yaml", "--recordings", files / "early.yaml", "-o", twin
    run(*training, "--method", "cnn-1d", "--method", "rms-kurtosis")

    def kinds(method):
        return [row["kind"] for row in run("diagnose", twin, late, "--method", method, "--json")["recordings"]]

    assert kinds("cnn-1d") == [truth.kind for truth in DATA.truths[2::3]]
    monkeypatch.setitem(sys.modules, "torch", None)
    assert kinds("rms-kurtosis") == [truth.kind for truth in DATA.truths[2::3]]
    assert "geartwin[nets]" in run("diagnose", twin, late, "--method", "cnn-1d", code=2).stderr
    assert '"mixnet" uses neural networks' in run(*training, "--method", "twin", "--method", "mixnet", code=2).stderr
    result = run("evaluate", twin, files / "all.yaml", "-m", "mixnet,rms-kurtosis", "--json")
    assert (list(result["methods"]), list(result["refused"])) == (["rms-kurtosis"], ["mixnet"])


def test_a_seed_given_twice_counts_once():
    result = evaluate(GEARBOX, DATA, ["rms-kurtosis"], seeds=(0, 0), workers=1)
    assert (result.folds, result.tested) == (3, len(DATA))
