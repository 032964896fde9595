"""The default method from end to end, on a simulated machine that differs from the drawing that the twin is given."""

import json

import numpy as np
import pytest

import geartwin as gt
from geartwin import scenarios
from geartwin.diagnosis import Examples, train_default
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec.faults import BearingDefect, Crack, MissingTooth, Wear
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.simulation.truth import Truth

DRAWING = gt.read_gearbox(scenarios.path("helical-rig"))
BUILT = gt.read_gearbox(scenarios.path("demo-machine"))
MACHINE, SHORT = Simulator(BUILT), Acquisition(sample_rate=5120.0, duration=2.0, snr=25.0)
SPEEDS = ("600 rpm", "700 rpm", "800 rpm")
FAULTS = [{"kind": "crack", "gear": "wheel", "depth": ["1 mm", "3 mm"]}, {"kind": "missing_tooth", "gear": "pinion"}]
WORN = Wear(gear="wheel", depth=1e-5)


def record(*faults, speed="700 rpm", seed=0, machine=MACHINE, acquisition=SHORT, **known):
    return machine.record(speed, 40.0, faults, acquisition, seed, **known)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Trained on six healthy recordings and three of a worn wheel, which the scenario does not list."""
    jobs = [(speed, faults) for faults in ((), (), (WORN,)) for speed in SPEEDS]
    recordings = [record(*faults, speed=speed, seed=100 + seed) for seed, (speed, faults) in enumerate(jobs)]
    labelled = Examples(recordings, [Truth(faults) for _, faults in jobs])
    scenario = Scenario.model_validate(
        {"gearbox": DRAWING, "operation": {"speed": SPEEDS[1], "torque": 40}, "faults": FAULTS}
    )
    model = train_default(DRAWING, scenario, labelled, workers=1, simulations=350)
    path = tmp_path_factory.mktemp("default") / "rig.twin"
    gt.Twin(DRAWING, diagnosers={"twin": model}).save(path)
    assert gt.Twin.load(path).diagnose(record(WORN)) == model.diagnose(record(WORN))
    return path


@pytest.fixture(scope="module")
def twin(path):
    return gt.Twin.load(path)


def test_healthy_recordings_are_healthy(twin):
    found = [twin.diagnose(record(speed=speed, seed=seed)) for seed, speed in enumerate([*SPEEDS, "650 rpm"] * 2)]
    assert {(each.state, each.gear, each.severity, each.notes) for each in found} == {("healthy", None, None, ())}


@pytest.mark.parametrize("gear", ["pinion", "wheel"])
def test_names_faults_that_were_never_measured(twin, gear):
    crack, gap = (twin.diagnose(record(fault)) for fault in (Crack(gear=gear, depth=2e-3), MissingTooth(gear=gear)))
    assert (crack.verdict, gap.verdict) == (f"crack on {gear}", f"missing_tooth on {gear}")
    assert crack.severity_interval[0] < 2e-3 < crack.severity_interval[1]
    assert gap.severity == 1
    assert sum(crack.probabilities.values()) == pytest.approx(1)
    assert gear in crack.evidence[0]


def test_counts_the_teeth_from_one_place_at_any_speed(twin):
    first, later = (
        twin.diagnose(record(Crack(gear="wheel", depth=2e-3, tooth=tooth), speed=speed, seed=tooth)).tooth
        for tooth, speed in ((3, SPEEDS[0]), (15, SPEEDS[2]))
    )
    assert (later - first) % 44 in (11, 12, 13)


def test_a_bearing_fault_is_found_and_blamed_on_no_gear(twin):
    found = twin.diagnose(record(BearingDefect(gear="pinion", impulse=1e-2)))
    assert (found.state, found.gear, found.kind) == ("faulty", None, "unknown")


def test_a_labelled_fault_is_recognised(twin):
    found = twin.diagnose(record(WORN, speed="650 rpm"))
    assert (found.verdict, found.severity) == ("wear on wheel", WORN.depth)


def test_says_what_is_outside_its_knowledge(twin):
    assert "rpm, is outside the 600" in twin.diagnose(record(speed="1200 rpm")).notes[0]
    narrow = twin.diagnose(record(acquisition=SHORT.model_copy(update={"sample_rate": 2560.0})))
    assert narrow.state == "healthy"
    assert "narrower" in narrow.notes[0]


def test_a_sole_unit_is_the_machine_whose_healthy_recordings_had_no_name(twin):
    worn = [record(WORN, seed=age, age=age) for age in range(3)]
    unnamed, named = (twin.diagnose_series([each.replace(unit_id=name) for each in worn]) for name in (None, "A"))
    assert [entry.diagnosis for entry in named.entries] == [entry.diagnosis for entry in unnamed.entries]
    assert named.entries[-1].alarm


def test_needs_no_tacho(twin):
    found = [twin.diagnose(record(*faults).replace(tacho=None)) for faults in ((), [MissingTooth(gear="wheel")])]
    assert [each.gear or each.state for each in found] == ["healthy", "wheel"]


def test_new_gears_get_a_new_baseline_against_which_a_crack_shows(twin):
    rebuilt, crack = Simulator(BUILT.with_values({"serial": 12})), Crack(gear="wheel", depth=3e-3)
    history = [
        record(*[crack] * (age > 4), seed=age, machine=rebuilt, age=age, maintenance=not age) for age in range(8)
    ]
    series = twin.diagnose_series(history, workers=1)
    assert [entry.diagnosis.gear or entry.diagnosis.state for entry in series.entries] == ["healthy"] * 5 + [
        "wheel"
    ] * 3
    assert [(alarm.raised.index, alarm.stands) for alarm in series.alarms] == [(7, True)]


def test_the_command(run, path, tmp_path):
    files, options = [], ["--sample-rate", 5120, "--unit", "m/s^2", "--speed", "700 rpm", "--torque", "40 N*m"]
    for number in range(4):
        files.append(tmp_path / f"{number}.npy")
        np.save(files[-1], record(*[MissingTooth(gear="wheel")] * (number > 0), seed=number).signals.T)
    answer = run("diagnose", path, *files, *options, "--json", "--plot", tmp_path / "series.png")
    rows = [(row["state"], row["gear"], row["kind"], row["severity"], row["alarm"]) for row in answer["recordings"]]
    assert rows[0] == ("healthy", None, "healthy", None, False)
    assert rows[3] == ("faulty", "wheel", "missing_tooth", 1, True)
    assert answer["alarms"][0]["file"] == answer["recordings"][3]["file"]
    assert "14 %" in answer["caution"]  # 1 / (6 + 1)
    assert (tmp_path / "series.png").stat().st_size

    np.save(files[0], np.zeros((10240, 2)))
    result = run("diagnose", path, *files, *options, code=2)
    assert "missing_tooth on wheel" in result.stdout
    assert "0.npy" in result.stderr
    result = run("diagnose", path, *files[:2], *options, "--json", "--plot", tmp_path / "one.png", code=2)
    assert [row["state"] for row in json.loads(result.stdout)["recordings"]] == [None, "faulty"]
    assert "geartwin train" in run("diagnose", scenarios.path("helical-rig"), files[1], *options, code=2).stderr


def test_a_drawing_alone_finds_a_gross_fault():
    stated = {"operation": {"speed": SPEEDS[1], "torque": 40}, "recording": SHORT, "faults": FAULTS[1:]}
    model = train_default(DRAWING, Scenario.model_validate({"gearbox": DRAWING, **stated}), workers=1, simulations=1)
    healthy, broken = (model.diagnose(record(*faults)) for faults in ((), [MissingTooth(gear="pinion")]))
    assert (healthy.state, broken.gear) == ("healthy", "pinion")
    assert "only gross faults" in model.caution
