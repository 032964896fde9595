"""Expected values are those from which the signals are constructed."""

import json

import numpy as np
import pandas as pd
import pytest
from constructed import MESH, RATE, WANDERING, WHEEL, recorded
from scipy.io import savemat

GEARBOX = "stages: [{name: main, driver: {name: pinion, teeth: 23}, driven: {name: wheel, teeth: 37}}]"
TACHO = np.tanh(10 * np.sin(2 * np.pi * WANDERING))


@pytest.fixture
def rig(tmp_path, monkeypatch):
    """Writes a manifest of recordings, each given as its signal."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rig.yaml").write_text(GEARBOX)

    def write(name, **signals):
        for file, signal in signals.items():
            np.save(file, np.column_stack([signal, TACHO]))
        keys = {"sample_rate": f"{RATE} Hz", "unit": "m/s^2", "channels": {"top": 1}, "tacho": {"column": 2}}
        (tmp_path / name).write_text(json.dumps(keys | {"recordings": [{"file": f"{file}.npy"} for file in signals]}))

    return write


def signal(seed=0, lines=MESH):
    return recorded(WANDERING, lines, 0.1, seed).signals[0]


def test_a_verdict_needs_a_baseline(rig, run, tmp_path):
    rig("healthy.yaml", first=signal(1))
    rig("new.yaml", good=20 + signal(2), eccentric=signal(3, MESH | {23 + WHEEL: 0.3}))
    good, eccentric = run("analyze", "rig.yaml", "new.yaml", "--json")["recordings"]
    assert (good["file"], good["verdict"], eccentric["verdict"]) == ("good.npy", None, None)
    assert good["speed_rpm"] == pytest.approx(1500, rel=1e-3)
    assert good["rms"] == {"top": pytest.approx((1.3125 / 2 + 0.01) ** 0.5, rel=5e-3)}

    text = run("analyze", "rig.yaml", "new.yaml", "--baseline", "healthy.yaml", "--plot", "a.png", "-o", "a.csv").stdout
    assert "as baseline" in text
    assert "changed, most at wheel" in text
    assert sorted(path.name for path in tmp_path.glob("*.png")) == ["a-1.png", "a-2.png"]
    assert pd.read_csv("a.csv").mesh_amplitude.tolist() == pytest.approx([1] * 4, rel=0.01)


def test_an_unfit_recording_is_named_and_the_others_are_analysed(rig, run):
    rig("new.yaml", clipped=np.clip(signal(), -1, 1), good=signal())
    result = run("analyze", "rig.yaml", "new.yaml", "--json", code=2)
    clipped, good = json.loads(result.stdout)["recordings"]
    assert 'clipped.npy: channel "top" is clipped' in result.stderr
    assert (clipped["rms"], "indicators" in clipped, "indicators" in good) == (None, False, True)


def test_results_do_not_depend_on_format_unit_or_column_order(rig, run):
    rig("new.yaml", plain=signal())
    np.savetxt("volts.csv", np.column_stack([TACHO, signal() / 980.665]), delimiter=",")
    savemat("g.mat", {"data": np.array([signal() / 9.80665, TACHO])})
    results = [
        run("analyze", "rig.yaml", *arguments.split("|"), "--json")["recordings"][0]["indicators"]["wheel"]["top"]
        for arguments in (
            "new.yaml",
            "volts.csv|--sample-rate|8 kHz|--sensitivity|10 mV/g|--channel|top=2|--tacho|1",
            "g.mat|--sample-rate|8000|--unit|g|--channel|top=1|--tacho|2",
        )
    ]
    assert results[1] == pytest.approx(results[0], rel=1e-3)
    assert results[2] == pytest.approx(results[0], rel=1e-3)


def test_a_plain_baseline_file_is_read_alike_and_never_overwritten(rig, run):
    for name, seed in (("old.csv", 1), ("new.csv", 2)):
        np.savetxt(name, np.column_stack([signal(seed), TACHO]), delimiter=",")
    arguments = ["analyze", "rig.yaml", "new.csv", "--baseline", "old.csv", "--sample-rate", 8000, "--unit", "g"]
    assert run(*arguments, "--tacho", 2, "--json")["recordings"][0]["verdict"]["state"] == "as baseline"
    assert "old.csv" in run(*arguments, "--tacho", 2, "-o", "old.csv", code=2).stderr
    assert np.loadtxt("old.csv", delimiter=",").shape == (len(TACHO), 2)
