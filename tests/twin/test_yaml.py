"""Units, keys and limits in YAML. Expected values are the units' definitions."""

import math
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from geartwin import InputError, read_gearbox, read_scenario
from geartwin.readers.documents import read_document
from geartwin.readers.yaml_text import dump_yaml, load_yaml
from geartwin.simulation.spec import limits
from geartwin.simulation.spec.units import to_si

G = 9.80665
RIG = """\
stages:
  - module: 2 mm
    face_width: 20 mm
    driver: {name: pinion, teeth: 29}
    driven: {name: wheel, teeth: 44}
    name: main
"""
SCENARIO = """\
gearbox: rig.yaml
operation:
  speed: 30 Hz
  torque: 40 Nm
faults:
  - {kind: crack, gear: wheel, depth: 1 mm}
"""


@pytest.fixture
def save(tmp_path):
    def write(text, name="rig.yaml"):
        (path := tmp_path / name).write_bytes(text.encode())
        return path

    return write


@pytest.mark.parametrize(
    ("texts", "si", "value"),
    [
        (["30 Hz", "1800 rpm", "1800RPM", "188.5 rad/s", "1800 1/min", "1800 r/min", "1800 min⁻¹"], "rad/s", 188.5),
        (["10 mV/g", "0.01 V/G", "1.0197 mV/(m/s²)"], "V*s^2/m", 0.01 / G),
        (["2 g", "2000 mg", "19.613 m/s2", "19.613 M/S^2"], "m/s^2", 2 * G),
        (["40 Nm", "40 N·m", "40 N m", "40 N*m", "40 N-m", "40 N.m", "0.04 kNm", "29.502 lb-ft"], "N*m", 40),
        (["8 µm", "8 μm", "8 um", "8\xa0microns", "8e-3 mm"], "m", 8e-6),
        (["20°", "20 deg", "20 degrees"], "rad", math.radians(20)),
        (["10 h", "10 H", "10 hours", "600 min"], "s", 36_000),
        (["2e11 Pa", "200 GPa", "2e5 N/mm^2"], "Pa", 2e11),
        (["25.6 kHz", "25.6 kS/s", "25600 samples/s", "25.6 KHZ"], "Hz", 25_600),
    ],
)
def test_units_as_an_engineer_means_them(texts, si, value):
    assert [to_si(text, si) for text in texts] == pytest.approx([value] * len(texts), rel=1e-4)


@pytest.mark.parametrize(
    ("text", "si"), [("2 g", "kg"), ("40 nm", "N*m"), ("1,5 mm", "m"), ("2", "m"), ("9**9**9 m", "m"), ("1 Nm", "m")]
)
def test_what_is_ambiguous_or_of_another_kind_is_refused(text, si):
    with pytest.raises(ValueError, match=r"unit|comma"):
        to_si(text, si)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff---\n" + RIG.replace("\n", "  \r\n"),
        RIG.replace(": ", ":\xa0"),
        RIG.replace("2 mm", "2e-3 m"),
        RIG.replace("driver: {", "driver: &gear {").replace("driven: {", "driven: {<<: *gear, "),
    ],
)
def test_a_gearbox_as_users_type_it(save, text):
    assert read_gearbox(save(text, "typed.yaml")) == read_gearbox(save(RIG))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2 mm", "2", r'rig.yaml:2: stages\[0\].module is 2, which has no unit. Write "2 mm"'),
        ("30 Hz", "1800", r"faults.yaml:3: operation.speed.* has no unit"),
        ("40 Nm", "40", r"faults.yaml:4: operation.torque.* has no unit"),
        ("  torque: 40 Nm", "  torque: 40 Nm\nrepeats: 3", r'faults.yaml:5: .*It belongs under "recording"'),
        ("face_width", "facewidth", r'rig.yaml:3: .*Did you mean "face_width"'),
        ("face_width", "module", r'rig.yaml:3: "module" is repeated from line 2'),
        ("gear: wheel", "gear: weel", r'faults.yaml:6: .*Did you mean "wheel"'),
        ("kind: crack", "kind: crak", r'faults.yaml:6: .*Did you mean "crack"'),
        ("44", "44000", r"rig.yaml:5: .*teeth is 44000.* 1000"),
        ("    face", "\tface", r"rig.yaml:3: .*spaces, not tabs"),
        ("29}", "29", r"rig.yaml:5: .*starts on line 4"),
        ("2 mm", "!!python/name:math.pi ''", r"rig.yaml:2: the tag .* is not understood"),
    ],
)
def test_a_mistake_is_named_with_its_line(save, old, new, message):
    save(RIG.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_scenario(save(SCENARIO.replace(old, new), "faults.yaml"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]\n" for i in range(20)), "limit is 500,000"),
        ("a: &a [*a]", "limit is 500,000"),
        ("a: " + "[" * 50 + "]" * 50, "deeper than the limit of 32"),
        ("#" * (limits.YAML_BYTES + 1), "4,000,001 bytes"),
    ],
    ids=["aliases", "cycle", "depth", "bytes"],
)
def test_a_file_past_a_limit_is_refused_with_its_size(save, text, message):
    with pytest.raises(InputError, match=message):
        read_document(save(text))


TRICKY = st.sampled_from(["no", "1e3", "007", "1:30", "null", "true", "", "<<", "=", "2024-05-01", "a: b", "#1", "é"])


@given(st.dictionaries(TRICKY, TRICKY | st.integers(-(10**9), 10**9) | st.floats(allow_nan=False) | st.booleans()))
def test_what_is_dumped_loads_as_it_was(tmp_path_factory, content):
    (path := tmp_path_factory.getbasetemp() / "dumped.yaml").write_text(dump_yaml(content), encoding="utf-8")
    assert load_yaml(path)[0] == content


def test_a_mistake_is_answered_without_the_heavy_libraries(save):
    script = """
import sys, geartwin as gt
for read, path in zip((gt.read_gearbox, gt.read_scenario, gt.read_recordings), sys.argv[1:]):
    try:
        read(path)
    except gt.InputError:
        print("refused")
print(*sorted({"numba", "torch", "sympy", "matplotlib", "pandas"} & sys.modules.keys()))
"""
    paths = save(RIG.replace("20 mm", "20")), save(SCENARIO, "s.yaml"), save("unit: g\nspeed: 2 mm", "m.yaml")
    assert subprocess.check_output([sys.executable, "-c", script, *paths], text=True).split() == ["refused"] * 3


@pytest.mark.parametrize("value", ["!!int many", "!!bool maybe", "!!timestamp soon"])
def test_a_tag_is_refused_with_its_line(save, value):
    with pytest.raises(InputError, match=f":2: the tag {value.split()[0]} "):
        read_document(save(f"name: !!str 7\nserial: {value}"))


def test_a_gearbox_is_not_taken_for_a_misspelt_scenario(run, save):
    assert "describes a gearbox" in run("simulate", save(RIG), "--dry-run", code=2).stderr
