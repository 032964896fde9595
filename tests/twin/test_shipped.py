"""The shipped scenarios run, say what they are, and give the figures that were published for their rigs."""

import math
import re

import numpy as np
import pytest

import geartwin as gt
from geartwin import scenarios
from geartwin.descriptions import is_scenario
from geartwin.simulation.campaign import scenario_recordings
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.mesh.pair import gear_pairs
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec.sensors import Acquisition

each_file = pytest.mark.parametrize("name", scenarios.names())


@each_file
def test_it_is_copied_whole_and_simulates(run, tmp_path, name):
    run("init", name, "-o", tmp_path)
    if is_scenario(path := tmp_path / f"{name}.yaml"):
        brief = gt.read_scenario(path).with_values({"recording.duration": 0.1, "recording.repeats": 1})
        if brief.life:
            brief = brief.with_values({"life.units": 1, "operation.speed": brief.operation.speed[:1]})
        (campaign := scenario_recordings(brief, workers=1)).check()
        recording = campaign[-1]
        assert campaign.truths()[-1].faults
    else:
        recording = Simulator(gt.read_gearbox(path)).record("1800 rpm", "5 N*m", (), Acquisition(duration=0.1))
    assert np.all((recording.signals.std(axis=1) > 1e-3) & (recording.signals.std(axis=1) < 1e3))


@each_file
def test_it_opens_with_one_sentence_and_marks_what_is_assumed(name):
    text = scenarios.path(name).read_text("utf-8")
    assert re.fullmatch(r"# [A-Z](?:[^.]|\.\d)+\.", text.splitlines()[0])
    assert re.search("#.*assumed", text)


@pytest.mark.parametrize(
    ("name", "rpm", "hertz"),
    [
        ("pitting-rig", 2678, [1294, 420.7]),
        ("kurtosis-rig", 1500, [400]),
        ("phm2009-spur", 1800, [960, 480]),
        ("phm2009-helical", 1800, [480, 240]),
    ],
)
def test_published_mesh_frequencies(name, rpm, hertz):
    stages = kinematics(gt.read_gearbox(scenarios.path(name))).stages
    assert [float(stage.mesh_order) * rpm / 60 for stage in stages] == pytest.approx(hertz, rel=1e-3)


def test_fzg_type_c_has_its_published_geometry():
    (pair,) = gear_pairs(gt.read_gearbox(scenarios.path("fzg-type-c")), 0)
    assert pair.centre_distance == pytest.approx(91.5e-3, abs=5e-6)
    assert math.degrees(pair.working_pressure_angle) == pytest.approx(22.44, abs=0.01)
