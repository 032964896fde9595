"""Files that a release wrote open in every later one, and give what that release gave.

`python tests/test_stored.py` writes those of a new format version. It never replaces any.
"""

import json
import shutil
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest

import geartwin as gt
from geartwin.diagnosis import train, train_default
from geartwin.simulation import scenario_recordings
from geartwin.store.container import FORMAT_VERSIONS, write_text

STORED = Path(__file__).with_name("stored")
CURRENT = STORED / "twin-{twin}-data-{data set}".format_map(FORMAT_VERSIONS)


def contents(folder):
    data, twin = gt.read_recordings(folder / "life.h5"), gt.Twin.load(folder / "rig.twin")
    return {
        "signals": [zlib.crc32(each.signals.tobytes() + each.tacho.times.tobytes()) for each in data],
        "known": [[each.name, each.unit_id, each.age, each.speed, each.torque, *each.channels] for each in data],
        "truths": [[truth.case, truth.rul] for truth in data.truths()],
        "lives": data.lives()["life"].tolist(),
        "seed": data.scenario.seed,
        "parameters": {name: [each.low, each.value, each.high] for name, each in twin.calibration.parameters.items()},
        "sizes": [len(twin.calibration.ensemble), len(twin.healthy)],
        "models": [sorted(twin.diagnosers), sorted(twin.prognosers)],
    }


def answers(folder):
    data, twin = gt.read_recordings(folder / "life.h5"), gt.Twin.load(folder / "rig.twin")
    unit = data.select(unit_id=data[-1].unit_id, age=lambda age: age >= 0)
    found = {method: [twin.diagnose(each, method) for each in data[:2]] for method in twin.diagnosers}
    return {
        "verdicts": {method: [each.verdict for each in both] for method, both in found.items()},
        "scores": {method: both[1].score for method, both in found.items()},
        "rul_h": {model: twin.rul(unit[: len(unit) // 2], model).median_h for model in twin.prognosers},
        "rms": float(gt.Simulator(twin.gearbox).record("900 rpm", "40 N*m").signals.std()),
    }


def write(folder):
    folder.mkdir()
    scenario = gt.read_scenario(STORED / "life.yaml")
    data, twin = gt.simulate(scenario, folder / "life.h5").data(), gt.Twin(scenario.gearbox)
    grid = scenario_recordings(scenario.with_values({"life": None, "recording.repeats": 6, "seed": 6}))
    twin.calibrate(grid)
    twin.train(scenario, methods=[], models=["twin", "wiener", "paris"])
    twin.diagnosers["twin"] = train_default(twin.gearbox, scenario, healthy=twin.healthy, simulations=300)
    for method in ("order-spectrum", "mm-gar", "whitened", "handcrafted", "cnn-matrix"):
        twin.diagnosers[method] = train(method, data.gearbox, grid, grid.truths())
    twin.save(folder / "rig.twin")
    (folder / "results.json").write_text(json.dumps({"contents": contents(folder), "answers": answers(folder)}))


@pytest.mark.parametrize("folder", sorted({CURRENT, *STORED.glob("twin-*")}), ids=lambda folder: folder.name)
def test_files_of_every_version_give_what_they_gave(folder):
    then, now = json.loads((folder / "results.json").read_text()), answers(folder)
    assert contents(folder) == then["contents"]
    assert now["verdicts"] == then["answers"]["verdicts"]
    assert now["scores"] == pytest.approx(then["answers"]["scores"], rel=0.01)
    assert now["rms"] == pytest.approx(then["answers"]["rms"], rel=0.01)
    # Rounding on another processor sends a sampler down another path, so an RUL agrees to its Monte Carlo error.
    assert now["rul_h"] == pytest.approx(then["answers"]["rul_h"], rel=0.1)


@pytest.fixture(params=[("rig.twin", gt.Twin.load), ("life.h5", lambda path: gt.read_recordings(path).scenario)])
def copy(request, tmp_path):
    name, read = request.param
    return Path(shutil.copy(CURRENT / name, tmp_path)), read


def test_a_newer_file_asks_for_an_upgrade(copy):
    path, read = copy
    with h5py.File(path, "r+") as file:
        file.attrs["format_version"] += 1
    with pytest.raises(gt.InputError, match="Upgrade geartwin"):
        read(path)


@pytest.mark.parametrize("spoil", [lambda good: good[:-500], lambda good: good.replace(b"0.02,", b"0.03,")])
def test_a_cut_file_or_one_changed_digit_is_noticed(copy, spoil):
    path, read = copy
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(gt.InputError, match="damaged"):
        read(path)


def test_a_foreign_file_is_not_taken_for_a_twin(tmp_path):
    with h5py.File(tmp_path / "other.twin", "w") as file:
        file["design"] = np.arange(3)
    for path, what in ((tmp_path / "other.twin", "some other file"), (CURRENT / "life.h5", "a geartwin data set")):
        with pytest.raises(gt.InputError, match=f"is not a geartwin twin; it is {what}"):
            gt.Twin.load(path)


def test_a_twin_cannot_name_code_to_run(tmp_path):
    with h5py.File(path := shutil.copy(CURRENT / "rig.twin", tmp_path), "r+") as file:
        write_text(file.create_group("diagnosers/os:getcwd"), "tree", "{}")
    with pytest.raises(gt.InputError, match="not a diagnosis method"):
        gt.Twin.load(path)


if __name__ == "__main__":
    write(CURRENT)
