"""From recordings to a saved twin, and from that to recordings again."""

import json

import numpy as np
import pytest

import geartwin as gt
from geartwin import scenarios

DRAWING = scenarios.path("helical-rig")
BUILT = {"bearings.radial_stiffness": 4e8, "sensors[1].gain": 3.0}


def simulate(run, folder, name, gearbox, torque, **more):
    operation = {"speed": ["500 rpm", "700 rpm"], "torque": torque}
    (folder / f"{name}.yaml").write_text(json.dumps({"gearbox": gearbox, "operation": operation, **more}))
    run("simulate", folder / f"{name}.yaml", "-o", folder / f"{name}.h5", "--workers", 1)
    return gt.read_recordings(folder / f"{name}.h5")


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory, run):
    """The folder, and what the command printed. The recordings are plain files whose load has only a name."""
    folder, entries = tmp_path_factory.mktemp("calibrated"), []
    gt.Twin(gt.read_gearbox(DRAWING).with_values(BUILT)).save(folder / "built.twin")
    for index, each in enumerate(simulate(run, folder, "built", "built.twin", "40 N*m")):
        np.save(folder / f"{index}.npy", each.signals.T)
        entries.append({"file": f"{index}.npy", "speed": f"{each.speed} rad/s"})
    keys = {"sample_rate": "5120 Hz", "unit": "m/s^2", "channels": {"input_side": 1, "output_side": 2}}
    keys |= {"torque": "heavy", "loads": {"heavy": {"between": ["20 N*m", "60 N*m"]}}}
    (folder / "healthy.yaml").write_text(json.dumps(keys | {"recordings": entries}))
    outputs = "-o", folder / "rig.twin", "--plot", folder / "fit.png"
    return folder, run("calibrate", DRAWING, folder / "healthy.yaml", *outputs, "--workers", 1, "--json")


def test_the_twin_holds_what_was_printed(calibrated):
    folder, printed = calibrated
    assert printed["parameters"]["loads.heavy"]["value"] == pytest.approx(40, rel=0.05)
    assert printed["fit"]["after_db"] < 1 < printed["fit"]["before_db"]
    assert printed["validation"] is None
    assert (folder / "fit.png").read_bytes().startswith(b"\x89PNG")
    twin = gt.Twin.load(folder / "rig.twin")
    assert json.loads(json.dumps(twin.calibration.summary())) | {"output": printed["output"]} == printed
    assert twin.design == gt.read_gearbox(DRAWING)
    twin.save(folder / "again.twin")
    assert gt.Twin.load(folder / "again.twin").calibration.ensemble == twin.calibration.ensemble


def test_a_scenario_on_the_saved_twin_knows_its_loads_and_gives_the_machines_signals(calibrated, run):
    folder, _ = calibrated
    ours = simulate(run, folder, "twin", "rig.twin", "heavy")
    for own, true in zip(ours, gt.read_recordings(folder / "built.h5"), strict=True):
        assert own.load == "heavy"
        assert own.signals.std(axis=1) == pytest.approx(true.signals.std(axis=1), rel=0.06)


def test_a_later_crack_is_sized_against_the_recordings_of_the_calibration(calibrated, run):
    folder, _ = calibrated
    crack = {"kind": "crack", "gear": "wheel", "depth": "2 mm", "tooth": 12}
    simulate(run, folder, "cracked", "built.twin", "40 N*m", faults=[crack], seed=3)
    sized = run("size", folder / "rig.twin", folder / "cracked.h5", "--kind", "crack", "--gear", "wheel", "--json")
    assert [each["size"] for each in sized["recordings"]] == pytest.approx([2e-3] * 2, rel=0.1)
    assert [each["baseline"] for each in sized["recordings"]] == ["0.npy", "1.npy"]


def test_no_input_is_written_over(calibrated, run):
    folder, _ = calibrated
    before = (folder / "built.h5").read_bytes()
    run("calibrate", DRAWING, folder / "healthy.yaml", "-o", folder / "built.h5", code=2)
    assert (folder / "built.h5").read_bytes() == before
    assert "-o helical-rig.twin" in run("calibrate", DRAWING, folder / "healthy.yaml", code=2).output


def test_a_measured_speed_that_the_fit_never_saw_is_predicted_better_than_before(data, tmp_path, run):
    keys = {"sample_rate": "66666.67 Hz", "sensitivity": "10 mV/g", "channels": {"input_side": 1, "output_side": 2}}
    keys |= {"tacho": {"column": 3, "pulses_per_rev": 10}, "torque": "heavy"}
    for name, speeds in (("fit", (30, 50)), ("unseen", (40,))):
        files = [{"file": str(data / f"phm2009/spur 1/spur 1_{speed}hz_Low_1.zip")} for speed in speeds]
        (tmp_path / f"{name}.yaml").write_text(json.dumps(keys | {"recordings": files}))
    options = "--validate", tmp_path / "unseen.yaml", "--evaluations", 1, "-o", tmp_path / "phm.twin", "--json"
    score = run("calibrate", scenarios.path("phm2009-spur"), tmp_path / "fit.yaml", *options)["validation"]
    assert score["after_db"] < score["before_db"] / 2
