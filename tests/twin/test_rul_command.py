"""`geartwin rul` and `geartwin evaluate --model` with a trained twin, from files."""

import ageing
import numpy as np
import pytest
from ageing import HOUR

import geartwin as gt


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A twin; one unit's first 21 h; three whole lives."""
    folder = tmp_path_factory.mktemp("rul")
    ageing.twin().save(folder / "rig.twin")
    gt.simulate(ageing.scenario(seed=3, serial=5, horizon="21 h"), folder / "unit.h5", workers=1)
    gt.simulate(ageing.scenario(units=3, seed=4, serial=6, record_every="9 h"), folder / "lives.h5", workers=1)
    return folder


@pytest.fixture
def here(files, monkeypatch):
    monkeypatch.chdir(files)
    return files


def test_the_saved_twin_answers_as_the_one_in_memory(run, here):
    printed = run("rul", "rig.twin", "unit.h5", "--json", "--survive", "30 h", "--risk", "0.05")
    answer = ageing.twin().rul(gt.read_recordings("unit.h5"))
    assert printed["age_h"] == 21
    assert printed["rul_h"] == answer.to_json()["rul_h"]
    assert printed["latest_stop_h"] == printed["rul_h"]["p05"]
    assert printed["survival"]["chance"] == answer.survival("30 h")
    text = run("rul", "rig.twin", "unit.h5", "--plot", "unit.png").stdout
    assert "crack on wheel" in text
    assert (here / "unit.png").stat().st_size > 10_000


def test_plans_are_compared(run, here):
    (here / "usual.yaml").write_text("{speed: 600 rpm, torque: 130 N*m}")
    (here / "slow.yaml").write_text("operation: {table: [[10 min, 300 rpm, 130 N*m], [20 min, 300 rpm, 130 N*m]]}")
    usual, slow = run("rul", "rig.twin", "unit.h5", "--future", "usual.yaml", "--future", "slow.yaml", "--json")[
        "units"
    ]
    assert slow["plan"] == "slow.yaml"
    assert slow["rul_h"]["p50"] == pytest.approx(2 * usual["rul_h"]["p50"], rel=0.1)


def test_a_load_log_reads_the_same_from_a_table_and_from_blocks(run, here):
    (here / "log.csv").write_text("age (h);speed (rpm);torque (Nm)\n7,5;600;130\n0;600;100\n")
    (here / "log.yaml").write_text("table: [[7.5 h, 600 rpm, 100 N*m], [1000 h, 600 rpm, 130 N*m]]")
    table, blocks = (run("rul", "rig.twin", "unit.h5", "--load-log", f"log.{end}", "--json") for end in ("csv", "yaml"))
    assert table["rul_h"] == pytest.approx(blocks["rul_h"])
    assert table["rul_h"] != run("rul", "rig.twin", "unit.h5", "--json")["rul_h"]


def test_a_fleet_is_ordered_by_risk_whatever_the_workers(run, here):
    one, two = (run("rul", "rig.twin", "lives.h5", "--json", "--workers", count)["units"] for count in (1, 2))
    assert one == two
    assert sorted(each["unit_id"] for each in one) == ["unit-1", "unit-2", "unit-3"]
    assert [each["latest_stop_h"] for each in one] == sorted(each["latest_stop_h"] for each in one)
    assert "unit-3" in run("rul", "rig.twin", "lives.h5", "--plot", "fleet.png").stdout


def test_a_fleet_on_a_dask_scheduler_gets_the_same_answers(run, here):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        remote = run("rul", "rig.twin", "lives.h5", "--json", "--scheduler", cluster.scheduler_address)
    assert remote == run("rul", "rig.twin", "lives.h5", "--json")


def test_one_unusable_unit_does_not_stop_the_fleet():
    dead = ageing.record(5, unit_id="dead")
    answers = ageing.twin().fleet_rul([ageing.record(5), dead.replace(signals=np.zeros_like(dead.signals))], workers=1)
    assert [(each.unit_id, each.status) for each in answers] == [("dead", "unusable"), ("unit-1", "prior_only")]


@pytest.mark.parametrize(
    ("option", "name", "content", "words"),
    [
        ("--future", "plan.yaml", "{speed: 600 rpm, torque: 90}", "no unit"),
        ("--future", "plan.yaml", "{speed: [600 rpm, 700 rpm], torque: 90 Nm}", "not a grid"),
        ("--load-log", "bad.csv", "age,speed,torque\n0,600,130\n", "no unit"),
        ("--load-log", "bad.csv", "age (h),speed (rpm)\n0,600\n", 'no column "torque"'),
        ("--load-log", "bad.csv", "age (h),speed (rpm),torque (Nm)\n0,600,130\n0,600,90\n", "two loads for one age"),
    ],
)
def test_a_bad_plan_or_log_is_named(run, here, option, name, content, words):
    (here / name).write_text(content)
    message = run("rul", "rig.twin", "unit.h5", option, name, code=2).stderr
    assert name in message
    assert words in message


def test_evaluate_scores_the_answers_that_rul_gives(run, here):
    own, fleet = run("evaluate", "rig.twin", "lives.h5", "--model", "all", "--json", "--plot", "scores.png")["models"]
    lives = gt.read_truth("lives.h5").groupby("unit_id")["life"].first() / HOUR
    errors, plain = [], []
    for unit in run("rul", "rig.twin", "lives.h5", "--each", "--json")["units"]:
        life, others = lives[unit["unit_id"]], lives.drop(unit["unit_id"]).mean()
        for each in (each for each in unit["history"] if 0.2 * life <= each["age_h"] < life):
            errors.append(abs(each["age_h"] + each["rul_h"]["p50"] - life) / life)
            plain.append(abs(max(others, each["age_h"]) - life) / life)
    assert (own["model"], own["estimates"]) == ("twin", len(errors))
    assert own["mean_error"] == pytest.approx(np.mean(errors))
    assert fleet["mean_error"] == pytest.approx(np.mean(plain), abs=0.02)
    assert own["monotonicity"] > 0.9


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("unit.h5", "--model", "twin"), "No unit is known to have failed"),
        (("lives.h5", "--model", "paris"), "train it with --model"),
        (("lives.h5", "--model", "twin", "--folds", "3"), "--folds is for diagnosis"),
        (("lives.h5", "--start", "0.5"), "Add --model"),
        (("--model", "twin"), "lives are missing"),
    ],
)
def test_evaluate_refuses_what_it_cannot_score(run, here, arguments, words):
    assert words in run("evaluate", "rig.twin", *arguments, code=2).stderr
