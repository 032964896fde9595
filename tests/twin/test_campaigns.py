"""Data sets: their content is held against the scenario, and against an uninterrupted run on one thread."""

import errno
import os
import pickle
import subprocess
import sys

import h5py
import numpy as np
import pytest
from filelock import FileLock

import geartwin as gt
from geartwin import scenarios
from geartwin.simulation.campaign import scenario_recordings
from geartwin.store import columns, partial
from geartwin.store.target import Target

GRID = """
gearbox: helical-rig.yaml
seed: 7
operation: {speed: [600 rpm, 900 rpm], torque: [20 N*m, 40 N*m]}
recording: {duration: 0.5 s, repeats: 2}
faults:
  - healthy
  - {kind: crack, gear: wheel, depth: [0.5 mm, 1 mm]}
  - [{kind: wear, gear: pinion, depth: 8 um}, {kind: missing_tooth, gear: wheel}]
"""
LIFE = """
gearbox: helical-rig.yaml
operation: {speed: 600 rpm, torque: 40 N*m}
recording: {duration: 0.5 s}
life:
  units: 3
  record_every: 200 h
  damage: [{kind: wear, gear: wheel, limit: 13 um, coefficient: {median: 2e-17 m^2/N, scatter: 25 %}}]
"""
SAMPLED = """
gearbox: helical-rig.yaml
operation: {speed: {uniform: [400 rpm, 800 rpm]}, torque: 40 N*m}
recording: {duration: 0.1 s, wander: 0}
faults: [{kind: crack, gear: wheel, depth: {uniform: [0.2 mm, 1.2 mm]}}]
sample: {count: 10}
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "helical-rig.yaml").write_bytes(scenarios.path("helical-rig").read_bytes())

    def scenario(text, name="scenario.yaml"):
        (tmp_path / name).write_text(text)
        return name

    return scenario


def contents(path):
    """Every array in the file, by plain h5py."""
    found = {}
    with h5py.File(path) as file:
        file.visititems(lambda name, item: found.update({name: item[()]}) if isinstance(item, h5py.Dataset) else None)
    return found


def assert_same(first, second):
    np.testing.assert_equal(contents(first), contents(second))


class Stop(Exception):
    pass


def stop_after(count):
    def progress(task, done, total):
        if task == "Simulating" and done >= count:
            raise Stop

    return progress


def test_a_grid_holds_every_combination(write, run):
    result = run("simulate", write(GRID), "-o", "grid.h5", "--json")
    assert (result["recordings"], result["simulated_seconds"], result["lives_h"]) == (32, 16, [])
    data, truth = gt.read_recordings("grid.h5"), gt.read_truth("grid.h5")
    assert truth.groupby(["case", "torque", (truth.speed * 3 / np.pi).round()]).size().tolist() == [2] * 16
    assert sorted(set(truth.severity[truth.kind == "crack"])) == [0.5e-3, 1e-3]
    last = data[-1]
    assert (last.signals.shape, last.sample_rate, last.channels) == ((2, 2560), 5120, ("input_side", "output_side"))
    assert 2 * np.pi / np.diff(last.tacho.times).mean() == pytest.approx(last.speed, rel=1e-3)
    assert [fault.kind for fault in data.truths()[-1].faults] == ["wear", "missing_tooth"]
    assert np.array_equal(contents("grid.h5")["signals"][-1], last.signals)


def test_the_file_holds_all_that_is_needed_to_make_it_again(write):
    gt.simulate(gt.simulate(write(LIFE), "first.h5", seed=5).data().scenario, "second.h5")
    assert_same("first.h5", "second.h5")


@pytest.mark.parametrize("text", [GRID, LIFE, SAMPLED])
def test_the_seed_alone_decides_the_data(write, text):
    gt.simulate(write(text), "one.h5", workers=1)
    gt.simulate("scenario.yaml", "three.h5", workers=3)
    assert_same("one.h5", "three.h5")
    gt.simulate("scenario.yaml", "other.h5", seed=8)
    assert not np.array_equal(contents("one.h5")["signals"][0], contents("other.h5")["signals"][0])


def test_lives_are_recorded_until_they_end(write, run):
    lives = run("simulate", write(LIFE), "-o", "life.h5", "--json")["lives_h"]
    assert len(set(lives)) == 3
    for (_, unit), life in zip(gt.read_truth("life.h5").groupby("unit_id"), lives, strict=True):
        assert (unit.age / 3600).tolist() == list(range(0, int(life) + 1, 200))
        assert (unit.age + unit.rul).to_numpy() == pytest.approx(life * 3600)
        assert unit.severity.is_monotonic_increasing
        assert unit.severity.max() <= 13e-6
    often = run("simulate", write(LIFE.replace("200 h", "70 h")), "--dry-run", "--json")
    assert often["lives_h"] == lives
    assert gt.DataSet("life.h5").lives().life.to_numpy() == pytest.approx(np.multiply(lives, 3600))


def test_a_latin_hypercube_has_one_draw_in_each_tenth(write):
    truth = gt.simulate(write(SAMPLED), "sampled.h5").data().truth()
    stiffness = np.log(truth["gearbox.bearings.radial_stiffness"] / 5e7) / np.log(20)
    for share in (truth.speed * 30 / np.pi - 400) / 400, (truth.severity - 0.2e-3) / 1e-3, stiffness:
        assert sorted((10 * share).astype(int)) == list(range(10))


def test_a_data_set_serves_selections_scikit_learn_and_torch(write):
    import torch

    data = gt.simulate(write(GRID), "grid.h5").data()
    deep = pickle.loads(pickle.dumps(data.select(kind="crack", severity=lambda depth: depth > 0.7e-3)))
    assert [truth.severity for truth in deep.truths()] == [1e-3] * 8
    rows, kinds = data.arrays("kind")
    assert np.array_equal(rows[9], data[9].signals.ravel())
    tensors = data.torch("kind")
    assert isinstance(tensors, torch.utils.data.Dataset)
    signals, labels = next(iter(torch.utils.data.DataLoader(tensors, batch_size=32)))
    assert signals.shape == (32, 2, 2560)
    assert [tensors.classes[label] for label in labels] == list(kinds)
    with pytest.raises(gt.InputError, match='Did you mean "kind"'):
        data.select(knd="crack")


def test_features_may_be_stored_alone(write):
    from geartwin.diagnosis.analysis.indicators import indicator_values

    full = gt.simulate(write(GRID), "signals.h5").data()
    data = gt.simulate(write(GRID + "store: features"), "features.h5").data()
    expected = indicator_values(full[5], full.gearbox)
    assert dict(zip(data.feature_names, data.arrays()[0][5], strict=True)) == pytest.approx(expected, nan_ok=True)
    with pytest.raises(gt.InputError, match="features, not signals"):
        data[0]


def test_a_log_file_shows_how_far_a_long_run_is(write, run, monkeypatch):
    monkeypatch.setattr("geartwin.terminal._LOG_EVERY", 0)
    assert "Simulating: 16 of 32" in run("simulate", write(GRID), "-o", "grid.h5", "--workers", 1).stderr


def test_a_dry_run_counts_and_writes_nothing(write, run, tmp_path):
    result = run("simulate", write(GRID), "-o", "grid.h5", "--dry-run", "--json")
    assert (result["recordings"], result["size_bytes"]) == (32, 32 * 2 * 2560 * 4)
    assert not list(tmp_path.glob("grid*"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("duration: 0.5 s, repeats: 2", "duration: 1000 s, repeats: 20000"), "13.1 TB"),
        (("1 mm]", "9 mm]"), "scenario.yaml"),
        (("gear: wheel, depth", "gear: weel, depth"), 'Did you mean "wheel"'),
    ],
)
def test_bad_input_leaves_every_file_as_it_was(write, run, tmp_path, change, message):
    run("simulate", write(SAMPLED), "-o", "data.h5")
    write(GRID.replace(*change))
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in run("simulate", "scenario.yaml", "-o", "data.h5", code=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_input_or_a_twin_is_never_replaced(write, run):
    gt.Twin.from_yaml("helical-rig.yaml").save("rig.twin")
    assert "no name for a data set" in run("simulate", write(GRID), "-o", "scenario.yaml", code=2).stderr
    assert "is a twin" in run("simulate", "scenario.yaml", "-o", "rig.twin", code=2).stderr
    assert "some other file" in run("simulate", "scenario.yaml", "-o", write("1\n2\n", "run.dat"), code=2).stderr


def test_a_scenario_that_names_a_twin_opens_with_what_the_twin_has_seen(write, monkeypatch):
    gt.Twin.from_yaml("helical-rig.yaml").save("rig.twin")
    monkeypatch.setattr(gt.Twin, "load", lambda path: path.name)
    assert gt.Twin.open(write(GRID.replace("helical-rig.yaml", "rig.twin"))) == "rig.twin"
    assert gt.Twin.open(write(GRID)).calibration is None


def test_resuming_redoes_only_what_is_missing_or_spoilt(write, tmp_path):
    gt.simulate(write(GRID), "whole.h5")
    with pytest.raises(Stop):
        gt.simulate("scenario.yaml", "data.h5", workers=1, progress=stop_after(24))
    assert not (tmp_path / "data.h5").exists()
    (unfinished,) = (tmp_path / "data.h5.partial").glob("*.h5")
    with pytest.raises(gt.InputError, match="not a geartwin data set"):
        gt.DataSet(unfinished)
    with pytest.raises(gt.InputError, match="another scenario"):
        gt.simulate("scenario.yaml", "data.h5", seed=1)
    with unfinished.open("r+b") as file:  # as if recording 20 had never reached the disk
        file.seek(20 * 20480)
        file.write(bytes(1000))
    seen = []
    gt.simulate("scenario.yaml", "data.h5", resume=True, progress=lambda task, done, total: seen.append(done))
    assert seen[0] == 16
    assert_same("whole.h5", "data.h5")
    assert not (tmp_path / "data.h5.partial").exists()


@pytest.mark.parametrize(("owner", "name"), [(Target, "write"), (columns, "append"), (Target, "gather")])
def test_a_full_disk_keeps_the_earlier_file(write, run, monkeypatch, owner, name):
    gt.simulate(write(GRID), "whole.h5")
    gt.simulate("scenario.yaml", "data.h5", seed=1)
    earlier, original = contents("data.h5"), getattr(owner, name)

    def full(*arguments):
        original(*arguments)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(owner, name, full)
        assert "No space left" in run("simulate", "scenario.yaml", "-o", "data.h5", code=1).stderr
    np.testing.assert_equal(contents("data.h5"), earlier)
    run("simulate", "scenario.yaml", "-o", "data.h5", "--resume")
    assert_same("whole.h5", "data.h5")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize("missing", [4_000_000, 30_000, 2000])
def test_a_write_that_really_fails_gives_one_message_and_can_be_resumed(write, tmp_path, missing):
    limit = gt.simulate(write(GRID.replace("0.5 s", "5 s")), "whole.h5").size_bytes - missing
    program = f"import resource as r, geartwin.cli as c; r.setrlimit(r.RLIMIT_FSIZE, [{limit}] * 2); c.main()"
    command = [sys.executable, "-c", program, "simulate", "scenario.yaml", "-o", "data.h5"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, "too large" in result.stderr, "Traceback" in result.stderr) == (1, True, False)
    assert not (tmp_path / "data.h5").exists()
    gt.simulate("scenario.yaml", "data.h5")
    assert_same("whole.h5", "data.h5")


@pytest.mark.parametrize("kept", [0.6, None])
def test_resuming_redoes_recordings_whose_pulses_are_lost(write, tmp_path, kept):
    gt.simulate(write(GRID), "whole.h5")
    with pytest.raises(Stop):
        gt.simulate("scenario.yaml", "data.h5", workers=1, progress=stop_after(24))
    (spool,) = (tmp_path / "data.h5.partial").glob("*.pulses")
    os.truncate(spool, int(kept * spool.stat().st_size)) if kept else spool.unlink()
    seen = []
    gt.simulate("scenario.yaml", "data.h5", progress=lambda task, done, total: seen.append(done))
    assert seen[0] == (8 if kept else 0)
    assert_same("whole.h5", "data.h5")


def test_a_file_written_in_many_pieces_holds_each_recording_as_it_was_simulated(write, monkeypatch):
    monkeypatch.setattr(columns, "_ROWS_AT_ONCE", 3)
    monkeypatch.setattr(partial, "_GATHERED_BYTES", 200)
    with pytest.raises(Stop):
        gt.simulate(write(GRID), "data.h5", workers=3, progress=stop_after(12))
    data = gt.simulate("scenario.yaml", "data.h5", workers=2).data()
    campaign = scenario_recordings(data.scenario)
    assert data.truths() == campaign.truths()
    for stored, simulated in zip(data, campaign, strict=True):
        assert np.array_equal(stored.signals, simulated.signals)
        assert np.array_equal(stored.tacho.times, simulated.tacho.times)


def test_two_runs_do_not_share_an_output(write, tmp_path):
    (tmp_path / "data.h5.partial").mkdir()
    with FileLock(tmp_path / "data.h5.partial/lock"), pytest.raises(gt.InputError, match="Another run"):
        gt.simulate(write(GRID), "data.h5")


KILLED_AGAIN_AND_AGAIN = """
import os, random, signal, sys, time
import geartwin as gt
from geartwin.store import columns
columns._ROWS_AT_ONCE = 40
gt.simulate("warm.yaml", "warm.h5", workers=1)
whole = gt.simulate("scenario.yaml", "whole.h5", workers=1).wall_seconds
rng, kills, finished = random.Random(0), 0, 0
while kills < 20 or os.path.exists(f"{finished}.h5.partial"):
    if not (child := os.fork()):
        gt.simulate("scenario.yaml", f"{finished}.h5", resume=True, workers=2)
        os._exit(0)
    if kills < 20:
        time.sleep(rng.uniform(0, 0.6 * whole))
        os.kill(child, signal.SIGKILL)
    kills += os.waitpid(child, 0)[1] == signal.SIGKILL
    finished += os.path.exists(f"{finished}.h5")
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and kill -9")
def test_twenty_kills_never_leave_a_wrong_file(write, tmp_path):
    """Whatever has its name is whole, and equals the uninterrupted run."""
    write(GRID, "warm.yaml")
    write(GRID.replace("repeats: 2", "repeats: 12"))
    subprocess.run([sys.executable, "-c", KILLED_AGAIN_AND_AGAIN], check=True, timeout=200)
    finished = list(tmp_path.glob("[0-9]*.h5"))
    assert finished
    for path in finished:
        assert_same("whole.h5", path)


def test_damage_is_noticed(write, tmp_path):
    gt.simulate(write(GRID), "data.h5")
    good = (tmp_path / "data.h5").read_bytes()
    (tmp_path / "flipped.h5").write_bytes(good[:30_000] + b"\xff" * 4 + good[30_004:])
    (tmp_path / "short.h5").write_bytes(good[:-1000])
    with pytest.raises(gt.InputError, match="recording-000002 fails its checksum"):
        list(gt.read_recordings("flipped.h5"))
    with pytest.raises(gt.InputError, match="damaged"):
        gt.read_recordings("short.h5")
    with h5py.File("data.h5", "r+") as file:
        file["tacho_times"][-1] += 1e-9
    with pytest.raises(gt.InputError, match="recording-000032 fails its checksum"):
        list(gt.read_recordings("data.h5"))


def test_lives_follow_the_scatter_of_their_own_scenario():
    """Archard's life is inverse to the coefficient, so twice the scatter gives twice the logarithm of the same draw."""

    def life(coefficient):
        gears = {"driver": {"name": "pinion", "teeth": 21}, "driven": {"name": "wheel", "teeth": 34}}
        scenario = {
            "gearbox": {"stages": [{"module": "2 mm", "face_width": "20 mm", **gears}]},
            "operation": {"speed": "600 rpm", "torque": "40 N*m"},
            "life": {"damage": [{"kind": "wear", "gear": "pinion", "limit": "3 um", "coefficient": coefficient}]},
        }
        return scenario_recordings(gt.Scenario.model_validate(scenario), workers=1).lives[0].life

    median, narrow, wide = map(life, (1e-16, {"median": 1e-16, "scatter": 0.2}, {"median": 1e-16, "scatter": 0.4}))
    assert narrow != median
    assert np.log(wide / median) == pytest.approx(2 * np.log(narrow / median), rel=0.01)
