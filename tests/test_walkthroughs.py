"""The demo, and the manual's walk through a rig of one's own, from end to end on simulated machines."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import geartwin as gt
from geartwin.simulation import scenario_recordings

PAGE = (Path(__file__).parents[1] / "docs/your-rig.md").read_text("utf-8")
MACHINE = """
gearbox:
  serial: 4
  stages:
    - {module: 2.5 mm, helix_angle: 12 deg, face_width: 24 mm, driver: {name: pinion, teeth: 21},
       driven: {name: wheel, teeth: 50}}
  housing: {modes: [{frequency: 900 Hz}]}
  sensors: [{name: front, near: pinion, gain: 0.8}, {name: rear, near: wheel}]
seed: 3
"""
NEW = "operation: {speed: [1000 rpm, 1200 rpm, 1400 rpm], torque: 60 N*m}\nrecording: {duration: 3 s, repeats: 3}"
LATER = """operation: {speed: 1200 rpm, torque: 60 N*m}
recording: {duration: 3 s}
life: {record_every: 100 h, damage: [{kind: wear, gear: pinion, limit: 25 um, coefficient: 1e-17 m^2/N}]}"""


def acquire(recordings, folder):
    """As an acquisition system would save them: volts at 100 mV/g, and a TTL pulse for each turn."""
    folder.mkdir()
    for number, recording in enumerate(recordings):
        pulses = recording.tacho.times[:: recording.tacho.pulses_per_rev]
        since = np.arange(recording.samples)[:, None] / recording.sample_rate - pulses
        ttl = 5.0 * ((since >= 0) & (since < 0.005)).any(axis=1)
        np.savetxt(
            folder / f"{number}.csv", np.column_stack([*(recording.signals * 0.1 / 9.80665), ttl]), delimiter=","
        )


def machine(scenario):
    Path("machine.yaml").write_text(MACHINE + scenario)
    return scenario_recordings(gt.read_scenario("machine.yaml"))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_walk_through_finds_the_wear_and_brackets_the_life(run, tmp_path):
    life = machine(LATER)
    seen = int(0.7 * len(life))
    acquire(machine(NEW), tmp_path / "new")
    acquire([life[index] for index in range(seen)], tmp_path / "later")
    for name, text in re.findall(r"^```yaml\n# (\S+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE):
        Path(name).write_text(text, "utf-8")
    lines = re.findall(r"^geartwin (.*)", PAGE, re.MULTILINE)
    answers = {line: run(*shlex.split(line), "--json") for line in lines}

    diagnosis, rul, _, eased = (answers[line] for line in lines[-4:])
    assert [diagnosis["recordings"][index]["state"] for index in (0, -1)] == ["healthy", "faulty"]
    assert rul["rul_h"]["p05"] < life.truths()[seen - 1].rul / 3600 < rul["rul_h"]["p95"]
    assert eased["rul_h"]["p50"] > 1.3 * rul["rul_h"]["p50"]  # Archard's wear goes with the load


def test_the_demo_runs_the_three_jobs(run):
    said = run("demo", "-o", "demo").stdout
    assert "simulated" in said.splitlines()[0]
    true_h = float(re.search(r"really has ([\d,]+) h left", said)[1].replace(",", ""))
    rul = gt.Twin.load("demo/demo.twin").rul(gt.read_recordings("demo/demo-measurements.h5"))
    assert rul.status == "degrading"
    assert rul.interval_h(0.99)[0] < true_h < rul.interval_h(0.99)[1]
    assert "simulated" in Path("demo/demo-report.html").read_text("utf-8")
