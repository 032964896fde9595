"""`geartwin show` on every kind of file. Expected values are from tooth counts, involute geometry and ISO 6336-1."""

import json
import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import geartwin as gt
from geartwin import scenarios

RIG = """\
name: rig
stages:
  - name: main
    module: 2 mm
    face_width: 20 mm
    driver: {name: pinion, teeth: 29}
    driven: {name: wheel, teeth: 44}
bearings: {radial_stiffness: {between: [1e8 N/m, 4e8 N/m]}}
"""
FILES = {
    "rig.yaml": RIG,
    "counts.yaml": RIG.replace("    module: 2 mm\n    face_width: 20 mm\n", ""),
    "faults.yaml": """\
gearbox: rig.yaml
operation: {speed: [600 rpm, {ramp: [600 rpm, 1200 rpm]}], torque: [20 N*m, 40 N*m]}
recording: {duration: 0.2 s}
faults: [healthy, {kind: crack, gear: wheel, depth: [0.5 mm, 1 mm]}]
""",
    "life.yaml": """\
gearbox: rig.yaml
operation: {speed: 600 rpm, torque: 40 N*m}
recording: {duration: 0.2 s}
life:
  record_every: 500 h
  damage: [{kind: wear, gear: wheel, limit: 10 um, coefficient: 2e-17 m^2/N}]
""",
    "manifest.yaml": """\
sample_rate: 1 kHz
channels: {casing: {column: 2, unit: g}}
speed: 600 rpm
recordings: [{file: tone.csv, age: 2 h}, {file: tone.csv, age: 3 h}]
""",
    "tone.csv": "time (s),casing (g)\n" + "".join(f"{n / 1000},{math.sin(0.3 * n):.5f}\n" for n in range(2000)),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("show")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for name in ("faults", "life"):
        gt.simulate(folder / f"{name}.yaml", folder / f"{name}.h5", workers=1)
    gt.Twin.from_yaml(folder / "rig.yaml").save(folder / "rig.twin")
    return folder


def test_a_spur_pair_has_the_figures_of_the_textbook(run, folder):
    shown = run("show", folder / "rig.yaml", "--torque", "80 N*m", "--json")
    (stage,) = shown["stages"]
    radii, cos = np.array([0.029, 0.044]), math.cos(math.radians(20))
    path = np.sqrt((radii + 0.002) ** 2 - (radii * cos) ** 2).sum() - radii.sum() * math.sin(math.radians(20))
    assert (stage["name"], stage["mesh_order"], shown["ratio"]) == ("main", 29, pytest.approx(-44 / 29))
    assert stage["contact_ratio"] == pytest.approx(path / (math.pi * 0.002 * cos))
    assert stage["force"] == pytest.approx(80 / (0.029 * cos))

    stiffness = np.array(stage["mesh_stiffness"])
    double = stiffness > (stiffness.min() + stiffness.max()) / 2
    assert double.mean() == pytest.approx(stage["contact_ratio"] - 1, abs=0.01)
    single = 0.8e9 / (0.04723 + 0.15551 / 29 + 0.25791 / 44) * 0.02  # ISO 6336-1, method B
    assert stiffness[~double].max() == pytest.approx(single, rel=0.15)

    frequencies = shown["natural_frequencies_hz"]
    assert frequencies == sorted(frequencies)
    assert len(frequencies) == 6 + 2 * 6 + 2  # housing, two shafts with their gears, motor and load
    assert frequencies[0] > 1
    assert shown["ranges"] == {"bearings.radial_stiffness": {"between": [1e8, 4e8]}}
    assert shown["defaults"]["stages[0].backlash"] == pytest.approx(0.04 * 0.002)
    assert "stages[0].module" not in shown["defaults"]


def test_teeth_stiffen_under_load(run, folder):
    light, heavy = (run("show", folder / "rig.yaml", "--torque", torque, "--json") for torque in ("5 Nm", "200 Nm"))
    assert light["stages"][0]["mean_mesh_stiffness"] < heavy["stages"][0]["mean_mesh_stiffness"]


def test_a_planetary_train_has_the_orders_of_willis_equation(run):
    shown = run("show", scenarios.path("oh58"), "--json")
    bevel, planetary = shown["stages"]
    carrier = 19 / 71 * 27 / (27 + 99)
    assert (bevel["mesh_order"], bevel["mesh_stiffness"]) == (19, [4e8])
    assert (abs(planetary["carrier_order"]), planetary["mesh_order"]) == pytest.approx((carrier, 99 * carrier))
    assert [mesh["gears"] for mesh in planetary["meshes"]] == [["sun", "planet"], ["planet", "ring"]]
    assert 6000 / abs(shown["ratio"]) == pytest.approx(344, abs=0.5)  # rpm, as published


def test_tooth_counts_alone_give_orders_and_say_what_is_missing(run, folder):
    shown = run("show", folder / "counts.yaml", "--json")
    assert (shown["stages"][0]["mesh_order"], shown["stages"][0]["contact_ratio"]) == (29, None)
    assert shown["natural_frequencies_hz"] == []
    text = run("show", folder / "counts.yaml", "--speed", "30 Hz").stdout
    assert re.search(r"mesh of main.* 29 +870\b", text)
    assert "give its module and face_width" in text


def test_a_scenario_counts_what_simulate_writes(run, folder):
    shown, made = run("show", folder / "faults.yaml", "--json"), run("show", folder / "faults.h5", "--json")
    assert shown["scenario"]["grid_recordings"] == made["recordings"] == 2 * 2 * 3
    assert shown["scenario"]["health_states"] == ["healthy", *(f"crack on wheel: depth {d} mm" for d in (0.5, 1))]
    assert shown["torque"] == 40
    assert made["stages"] == shown["stages"]


def test_a_data_set_gives_its_lives(run, folder):
    assert run("show", folder / "life.h5", "--json")["lives_h"] == pytest.approx(
        [gt.read_truth(folder / "life.h5").life.iloc[0] / 3600]
    )


def test_a_manifest_and_its_file(run, folder):
    shown = run("show", folder / "manifest.yaml", "--json")
    assert [row["age"] for row in shown["recordings"]] == [7200, 10800]
    assert (shown["first"]["channels"], shown["first"]["duration"]) == (["casing"], 2)
    assert run("show", folder / "tone.csv", "--json")["sample_rate"] == pytest.approx(1000)


@pytest.mark.parametrize(
    ("name", "kind", "said", "drawn"),
    [
        ("rig.yaml", "gearbox", "Defaults that were filled in", "Campbell diagram"),
        ("counts.yaml", "gearbox", "Orders of the input shaft", "Mesh frequencies"),
        ("faults.yaml", "scenario", "a ramp from 600 rpm to 1200 rpm", "with its crack"),
        ("life.yaml", "scenario", "wear on wheel", "Damage over"),
        ("manifest.yaml", "manifest", "Manifest of 2 recordings", "2 of 2 recordings"),
        ("tone.csv", "recording file", "A manifest to start from", "casing"),
        ("faults.h5", "data set", "data set of 12 recordings", "crack on wheel"),
        ("life.h5", "data set", "reached its limit", "1 of 1 units failed"),
        ("rig.twin", "twin", "Not calibrated", "A tooth of pinion"),
    ],
)
def test_every_kind_of_file_is_told_and_drawn(run, folder, tmp_path, name, kind, said, drawn):
    assert run("show", folder / name, "--json")["kind"] == kind
    assert said in run("show", folder / name, "--plot", tmp_path / "it.svg").stdout
    assert drawn in (tmp_path / "it.svg").read_text("utf-8")


def test_a_picture_without_a_name_replaces_none(run, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "counts.png").write_text("mine")
    run("show", "--plot", folder / "counts.yaml")
    assert (tmp_path / "counts.png").read_text() == "mine"
    assert (tmp_path / "counts-2.png").read_bytes().startswith(b"\x89PNG")


def test_names_stay_text(run, tmp_path):
    name = r"[b]$\x$<&"
    (tmp_path / "odd.yaml").write_text(FILES["counts.yaml"].replace("pinion", json.dumps(name)))
    assert name in run("show", tmp_path / "odd.yaml", "--plot", tmp_path / "odd.svg").stdout
    assert ElementTree.parse(tmp_path / "odd.svg").getroot().tag.endswith("svg")


def test_equations_are_printed_for_every_coordinate(run, folder):
    shown = run("show", folder / "rig.yaml", "--equations", "--json")
    assert len(shown["equations"]) == len(shown["natural_frequencies_hz"])
    assert re.search(r"J_wheel·θ_wheel″ .*rb_wheel·F_main", shown["equations"]["wheel.turn"])
    values = {parameter["symbol"]: parameter["value"] for parameter in shown["parameters"]}
    assert values["rb_wheel"] == pytest.approx(0.044 * math.cos(math.radians(20)))
    assert "δ_main =" in run("show", folder / "rig.yaml", "--equations").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.yaml"], "absent.yaml is not a file"),
        (["rig.yaml", "--torque", "40"], "--torque is '40', but it has no unit"),
        (["rig.yaml", "--torque", "0 Nm"], "only under load"),
        (["rig.yaml", "--gear", "weel"], 'Did you mean "wheel"'),
        (["rig.yaml", "--plot", "rig.yaml"], "rig.yaml"),
        (["rig.yaml", "--plot", "rig.doc"], "End it in .png"),
        (["rig.yaml", "--plot", "rig.pgf"], "End it in .png"),
        (["counts.yaml", "--equations"], "counts.yaml: .*needs a module"),
        (["tone.csv", "--equations"], "need a gearbox"),
    ],
)
def test_bad_input_is_refused(run, folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    assert re.search(message, run("show", *arguments, code=2).stderr)
    assert (folder / "rig.yaml").read_text() == RIG


def test_a_fault_that_simulate_would_refuse_is_refused(run, folder):
    (folder / "deep.yaml").write_text(FILES["faults.yaml"].replace("1 mm", "9 mm"))
    assert re.search("deep.yaml: .*9 mm, but it must be below", run("show", folder / "deep.yaml", code=2).stderr)


def test_the_designs_examples_load_as_they_are(run, data):
    if not (examples := sorted(data.parent.glob("examples/*.yaml"))):
        pytest.skip("no examples beside the measured data")
    shown = [run("show", path, "--json") for path in examples]
    assert {each["kind"] for each in shown} == {"gearbox", "scenario", "manifest"}
    assert not any(each.get("problem") for each in shown)
