"""What is exported reads back as it was, and nothing else is touched."""

import csv
import tempfile
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from geartwin import InputError, Recording, Tacho, export_recording, export_recordings, read_recordings
from geartwin.commands.recording_options import recordings_argument
from geartwin.writers.table import write_table

FORMATS = ["csv", "wav", "mat", "uff"]
VALUES = np.random.default_rng(0).normal(size=(3, 500))
NAMES = st.sampled_from(["front", "<b>&=1+1", "=1+1", "time", "no", "1e3", 'a, "b"', "Süd (x)", "传感器", "tacho"])
KEPT = ("channels", "sample_rate", "speed", "torque", "load", "age", "unit_id", "samples_per_rev", "shaft", "replaced")


def assert_same(found, original):
    assert [getattr(found, key) for key in KEPT] == [getattr(original, key) for key in KEPT]
    np.testing.assert_allclose(found.signals, original.signals, rtol=1e-7)  # WAV holds 24 bits


@given(
    st.sampled_from(FORMATS),
    st.lists(NAMES, min_size=1, max_size=3, unique=True),
    st.sampled_from([1000.0, 25_600.0, 200_000 / 3]),
    st.sampled_from([1e-4, 1.0, 1e4]),
    NAMES,
)
def test_export_then_read_gives_the_same_recording(format_, channels, rate, size, name):
    tacho = Tacho(np.arange(1, 30) * 16.3 / rate, name, 3)
    known = {"speed": 188.5, "torque": 0.0, "age": 0.0, "unit_id": name, "name": name, "replaced": (name,)}
    original = Recording(size * VALUES[: len(channels)], rate, channels=channels, tacho=tacho, **known)
    with tempfile.TemporaryDirectory() as folder:
        found = read_recordings(export_recordings([original], Path(folder, "out"), format_))[0]
    assert_same(found, original)
    assert (found.tacho.shaft, found.tacho.pulses_per_rev) == (name, 3)
    np.testing.assert_allclose(found.tacho.times, tacho.times, rtol=1e-12)


@pytest.mark.parametrize("format_", FORMATS)
def test_a_synchronous_average_stays_one(tmp_path, format_):
    original = Recording(VALUES, samples_per_rev=np.int64(500), shaft="wheel", channels=list(np.array(list("xyz"))))
    assert_same(read_recordings(export_recordings([original], tmp_path / "out", format_))[0], original)


@pytest.mark.parametrize("format_", ["csv", "mat", "uff"])
@pytest.mark.parametrize("channels", [("front",), ("front", "rear", "top")])
def test_one_file_tells_its_own_rate_unit_and_names(tmp_path, format_, channels):
    original = Recording(VALUES[: len(channels)], 25_600, channels=channels)
    export_recording(original, tmp_path / f"run.{format_}")
    assert_same(read_recordings(tmp_path / f"run.{format_}")[0], original)


@pytest.fixture
def manifest(tmp_path):
    np.savetxt(tmp_path / "run.csv", VALUES.T, delimiter=",")
    (tmp_path / "m.yaml").write_text(
        "sample_rate: 1 kHz\nunit: g\nloads: {heavy: {between: [1 Nm, 4 Nm]}}\nrecordings:\n"
        "- {file: run.csv, label: healthy, torque: heavy, unit_id: =1+1, age: 1 h, life: 9 h}\n"
        "- {file: run.csv, label: [{kind: crack, gear: wheel, depth: 1 mm}, {kind: wear}], case: <b>&=1+1}\n"
        "- {file: run.csv, inspection: {kind: pitting, gear: wheel, area: 10 %}, maintenance: true}\n"
        "- {file: run.csv, label: {kind: wear, gear: wheel, depth: 8 um, profile: {depths: [0, 1]}}}\n"
        "- {file: run.csv, label: {kind: spall, gear: wheel, length: 1 mm, tooth: {teeth: [2, 5]}}}\n"
        "- {file: run.csv, label: [{kind: imbalance, gear: a, moment: 5 gram*mm}, {kind: bearing}]}"
    )
    return tmp_path / "m.yaml"


def test_the_command_keeps_labels_and_loads_and_text_stays_text(run, manifest, tmp_path):
    written = run("export", manifest, "-o", tmp_path / "out", "--format", "mat", "--json")
    found, original = read_recordings(written["manifest"]), read_recordings(manifest)
    assert (found.truths(), repr(found.loads)) == (original.truths(), repr(original.loads))
    assert [(one.inspection, one.maintenance) for one in found] == [
        (one.inspection, one.maintenance) for one in original
    ]
    truth = pd.read_csv(tmp_path / "out/truth.csv")
    assert (truth["unit_id"][0], truth["case"][1]) == ("'=1+1", "<b>&=1+1")


def test_the_command_takes_plain_files_with_options(run, manifest, tmp_path):
    options = ["--sample-rate", "1000", "--sensitivity", "1 V/(m/s^2)", "--channel", "top=3", "--speed", "30 Hz"]
    run("export", tmp_path / "run.csv", *options, "-o", tmp_path / "out")
    expected = Recording(VALUES[2], 1000, channels=["top"], speed=pytest.approx(60 * np.pi))
    assert_same(read_recordings(tmp_path / "out/manifest.yaml")[0], expected)
    assert "no unit" in run("export", manifest, "--speed", "1800", "-o", tmp_path / "other", code=2).stderr


def test_no_cell_or_heading_is_a_formula(tmp_path):
    table = pd.DataFrame({"=1+1": ["@SUM(A1)", "<b>&=1+1"], "value": [-1.5, 2]}, pd.Index(["+1", "a"], name="-name"))
    write_table(table, tmp_path / "table.csv")
    rows = list(csv.reader((tmp_path / "table.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert rows == [["'-name", "'=1+1", "value"], ["'+1", "'@SUM(A1)", "-1.5"], ["a", "<b>&=1+1", "2.0"]]
    export_recording(Recording(VALUES[0], 1000, channels=["=1+1"]), tmp_path / "run.csv")
    assert (tmp_path / "run.csv").read_text().startswith('"time (s)","\'=1+1 (m/s^2)"')


def test_inputs_are_never_overwritten(run, manifest, tmp_path):
    @click.command()
    @click.option("-o")
    @recordings_argument
    def command(recordings, o):
        Path(o).write_text("a result")

    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "not an empty folder" in run("export", manifest, "-o", tmp_path, code=2).stderr
    with pytest.raises(InputError, match="already exists"):
        export_recording(read_recordings(manifest)[0], tmp_path / "run.csv")
    for path in before:
        assert "is one of the inputs" in str(CliRunner().invoke(command, [str(manifest), "-o", str(path)]).exception)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_export_that_fails_leaves_nothing(manifest, tmp_path):
    (tmp_path / "bad.wav").write_text("damaged")
    with pytest.raises(InputError, match="damaged"):
        export_recordings(read_recordings([manifest, tmp_path / "bad.wav"]), tmp_path / "out")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad.wav", "m.yaml", "run.csv"]


def test_export_into_the_empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export_recordings([Recording(VALUES, 1000)], ".")
    assert sorted(path.name for path in Path().iterdir()) == ["1_recording.csv", "manifest.yaml", "truth.csv"]


def test_a_tacho_file_is_found_beside_its_recording(tmp_path):
    export_recordings([Recording(VALUES[:1], 1000, tacho=Tacho(np.arange(10) / 20))], tmp_path / "day", "wav")
    (manifest := tmp_path / "m.yaml").write_text("unit: g\ntacho: {file: '{stem}.tacho.csv'}\nrecordings: [day/*.wav]")
    np.testing.assert_allclose(read_recordings(manifest)[0].tacho.times, np.arange(10) / 20)
