"""Manifests as YAML and as tables. Expected values are those that the manifest states, in SI."""

import math

import numpy as np
import pytest

from geartwin import InputError, read_gearbox, read_recordings, read_truth, scenarios
from geartwin.recordings import check_gears
from geartwin.summaries.overview import describe_manifest

TOP = "sample_rate: 1 kHz\nunit: g\n"


@pytest.fixture
def save(tmp_path):
    (tmp_path / "runs").mkdir()
    for number in (1, 2, 10):
        np.savetxt(tmp_path / f"runs/run_{number}.csv", number * np.sin(np.arange(100.0)))

    def write(text, name="m.yaml"):
        (path := tmp_path / name).write_text(text, encoding="utf-8")
        return path

    return write


def test_a_pattern_is_in_natural_order_and_ages_by_its_interval(save):
    path = save(TOP + "recordings:\n- {file: runs/*.csv, age: 5 h, interval: 10 h, life: 30 h, maintenance: true}")
    recordings = read_recordings(path)
    assert [item.name for item in recordings] == [f"runs/run_{number}.csv" for number in (1, 2, 10)]
    assert [(item.age / 3600, item.maintenance) for item in recordings] == [(5, True), (15, False), (25, False)]
    assert (read_truth(path)["rul"] / 3600).tolist() == [25, 15, 5]
    assert [item.age for item in recordings[1:]] == [15 * 3600, 25 * 3600]


def test_a_recording_overrides_an_argument_which_overrides_the_top(save):
    path = save(TOP + "speed: 1 Hz\nrecordings:\n- runs/run_1.csv\n- {file: 'runs\\run_2.csv', speed: 3 Hz}")
    assert [item.speed / math.tau for item in read_recordings(path, speed="2 Hz")] == pytest.approx([2, 3])


def test_named_loads_and_labels(save):
    recordings = read_recordings(
        save(
            TOP + "label: healthy\nloads: {light: 5 Nm, heavy: {between: [10 Nm, 40 Nm]}}\nrecordings:\n"
            "- {file: runs/run_1.csv, torque: light, unit_id: 007}\n"
            "- {file: runs/run_2.csv, torque: heavy, label: {kind: crack, gear: wheel, depth: 1 mm}}\n"
            "- {file: runs/run_10.csv, label: {kind: wear}, unit_id: 2024-05-01}"
        )
    )
    known = [(item.load, item.torque, item.unit_id) for item in recordings]
    assert known == [("light", 5, "007"), ("heavy", None, None), (None, None, "2024-05-01")]
    assert recordings.truth()["kind"].tolist() == ["healthy", "crack", "wear"]
    np.testing.assert_array_equal(recordings.truth()["severity"], [0, 1e-3, np.nan])
    assert describe_manifest(recordings)["loads"] == {"light": 5, "heavy": {"between": [10, 40]}}


TABLE = "file,speed (rpm),age,kind,gear,depth (mm),notes\nruns/run_1.csv,1795.5,0 h,healthy,,,\n"
TABLE += "runs/run_2.csv,n/a,1.5 h,crack,wheel,0.5,seen\n"


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        "\ufeffRig 2\n\n" + TABLE.replace(",", ";").replace(".5", ",5").replace("\n", "\r\n") + ";;;\n",
        TABLE.replace("speed (rpm),age", "SPEED （RPM）, Age ").replace("seen", '"seen,\ntwice"'),
        TABLE.replace(" (rpm)", "").replace(" (mm),notes", ",#who\n-,rpm,,,,mm,"),
    ],
)
def test_a_table_is_a_manifest(save, text):
    for recordings in (
        read_recordings(save(text, "list.csv"), sample_rate="1 kHz", unit="g"),
        read_recordings(save(TOP + "recordings: list.csv")),
    ):
        assert [(item.speed, item.age) for item in recordings] == [(pytest.approx(188.02432), 0), (None, 5400)]
        assert [(truth.kind, truth.severity) for truth in recordings.truths()] == [("healthy", 0), ("crack", 5e-4)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("m.yaml", "recordings:\n- runs/run_1.csv\n- runs/run_3.cvs", r"m.yaml:3: .*no file.*Did you mean"),
        ("m.yaml", "recordings:\n- runs", r"m.yaml:2: .*is a folder"),
        ("m.yaml", "samplerate: 1 kHz\nrecordings: runs/*", r'm.yaml:1: .*Did you mean "sample_rate"'),
        ("m.yaml", "recordings:\n- file: runs/*\n  speed: 1800", r"m.yaml:3: recordings\[0\].speed is 1800.*no unit"),
        ("m.yaml", "label: helthy\nrecordings: runs/*", r"m.yaml:1: .*misspelt"),
        ("m.yaml", "loads: {heavy: 9 Nm}\nrecordings:\n- {file: runs/*, torque: haevy}", r':3: .*mean "heavy"'),
        ("m.yaml", "age: 9 h\nlife: 5 h\nrecordings: runs/*", "past the life"),
        ("m.yaml", 'recordings:\n- "C:\\Users\\run.csv"', r"m.yaml:2: .*single quotes"),
        ("m.yaml", "stages: []", "a manifest of recordings is needed"),
        ("m.csv", "file,speed\nruns/run_1.csv,1800\n", r"m.csv:2: speed is 1800.*no unit"),
        ("m.csv", "file,torqe\nruns/run_1.csv,4 Nm\n", r'Did you mean "torque".*"#torqe"'),
    ],
)
def test_a_mistake_is_named_with_its_line(save, name, text, message):
    with pytest.raises(InputError, match=message):
        read_recordings(save(text, name))


def test_a_gear_that_the_gearbox_lacks_is_named_with_its_line(save):
    recordings = read_recordings(save("recordings:\n- file: runs/*\n  tacho: {column: 2, shaft: pinon}"))
    with pytest.raises(InputError, match=r'm.yaml:3: .*"pinon" is not a gear.*Did you mean "pinion"'):
        check_gears(recordings, read_gearbox(scenarios.path("helical-rig")))


def test_opening_reads_no_recording(save):
    save("damaged", "run.wav")
    recordings = read_recordings(save("recordings: [run.wav]"))
    assert len(recordings) == 1
    with pytest.raises(InputError, match=r"run.wav is damaged"):
        recordings[0]
