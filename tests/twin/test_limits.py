"""Each stated limit: what is at it is read, and what is past it is refused before any work, with the limit."""

import re

import numpy as np
import pytest

import geartwin as gt
from geartwin.readers.yaml_text import dump_yaml
from geartwin.simulation.spec import limits
from geartwin.simulation.spec.sensors import Acquisition


def pair(number=0, teeth=29, **more):
    gears = {"driver": {"name": f"a{number}", "teeth": teeth}, "driven": {"name": f"b{number}", "teeth": 44}}
    return {"module": "2 mm", "face_width": "20 mm", **gears, **more}


def planetary(planets):
    gears = {name: {"name": name, "teeth": teeth} for name, teeth in (("sun", 90), ("planet", 15), ("ring", 120))}
    return {"kind": "planetary", "planets": planets, **gears}


def scenario(gearbox=(), operation=(), **more):
    operation = {"speed": "900 rpm", "torque": "40 N*m", **dict(operation)}
    return {"gearbox": {"stages": [pair()], **dict(gearbox)}, "operation": operation, **more}


def sensors(count):
    return {"sensors": [{"name": f"s{number}", "near": "a0"} for number in range(count)]}


def written(folder, content):
    (folder / "s.yaml").write_text(dump_yaml(content), encoding="utf-8")
    return folder / "s.yaml"


LIFE = {"damage": [{"kind": "wear", "gear": "a0", "limit": "10 um"}]}
SCENARIOS = {
    "TEETH": lambda n: scenario({"stages": [pair(teeth=n)]}),
    "STAGES": lambda n: scenario({"stages": [pair(number) for number in range(n)]}),
    "PLANETS": lambda n: scenario({"stages": [planetary(n)]}),
    "SENSORS": lambda n: scenario(sensors(n)),
    "HOUSING_MODES": lambda n: scenario({"housing": {"modes": [{"frequency": f"{k + 1} kHz"} for k in range(n)]}}),
    "SPEED": lambda n: scenario(operation={"speed": f"{n} rad/s"}),
    "TORQUE": lambda n: scenario(operation={"torque": f"{n} N*m"}),
    "SAMPLE_RATE": lambda n: scenario(recording={"sample_rate": f"{n} Hz"}),
    "DURATION": lambda n: scenario(recording={"duration": f"{n} s"}),
    "SAMPLES": lambda n: scenario(recording={"duration": f"{n / 1e5} s", "sample_rate": "100 kHz"}),
    "RECORDINGS": lambda n: scenario(recording={"repeats": n}),
    "LIVES": lambda n: scenario(life=LIFE | {"units": n}),
    "DATA_SET_BYTES": lambda n: scenario(recording={"duration": "1 s", "sample_rate": "1 MHz"}, units=-int(-n // 4e6)),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_limit_is_accepted_and_one_more_is_refused(run, tmp_path, name):
    limit = getattr(limits, name)
    gt.read_scenario(written(tmp_path, SCENARIOS[name](limit)))
    refusal = run("simulate", written(tmp_path, SCENARIOS[name](limit + 1)), "-o", tmp_path / "s.h5", code=2).stderr
    assert re.fullmatch(r".*s\.yaml:\d+: .*(limits? (is|are)|at most|less than or equal to) \d.*\n", refusal)
    assert [path.name for path in tmp_path.iterdir()] == ["s.yaml"]


def test_health_states_are_counted_before_any_is_made(tmp_path):
    grid = {"kind": "crack", "gear": "a0", "depth": ["wrong"] * 300, "width": [1] * 300}
    with pytest.raises(gt.InputError, match="180,000 health states; the limit is 100,000"):
        gt.read_scenario(written(tmp_path, scenario(faults=[grid, dict(grid)])))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (scenario(operation={"torque": "40 kN*m"}), r'40000 N\*m, but above \d+ N\*m the teeth of stage "stage_1"'),
        (scenario(recording={"sample_rate": "5.12 Hz"}), r"5.12 Hz, but teeth that mesh at 435 Hz .* at least \d+ Hz"),
        (scenario({"housing": {"mass": "1e-15 kg"}}), r"\(housing.*Check the units"),
        (
            scenario(operation={"torque": {"mean": "9 Nm", "ripple": 0.1, "frequency": "4 kHz"}}),
            r"yaml:\d+: .* 2048 Hz",
        ),
        (scenario(operation={"speed": {"mean": "9 rpm", "ripple": 1, "frequency": "4 Hz"}}), "the limit is 90 %"),
    ],
    ids=["overload", "slow sampling", "no mass", "ripple above the band", "speed that stops"],
)
def test_what_the_solver_cannot_follow_is_refused(run, tmp_path, content, message):
    assert re.search(message, run("simulate", written(tmp_path, content), "-o", tmp_path / "s.h5", code=2).stderr)


def test_the_largest_gears_and_the_most_stages_simulate():
    for stages in ([pair(teeth=limits.TEETH)], [pair(number, 43) for number in range(limits.STAGES)]):
        simulator = gt.Simulator(gt.Gearbox(stages=stages))
        signals = simulator.record("300 rpm", "200 N*m", acquisition=Acquisition(duration=0.05)).signals
        assert 0 < signals.std() < 1e3


def test_at_a_crawl_the_teeth_carry_the_static_force():
    simulator = gt.Simulator(gt.Gearbox(stages=[pair(friction=0)]))
    ((_, forces),) = simulator.mesh_forces(1e-6, 40.0, cycles=2)
    assert np.median(forces) == pytest.approx(40 / (0.029 * np.cos(np.radians(20))), rel=0.005)
