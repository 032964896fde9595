"""The generated reference is current, and its schemas agree with geartwin on what a file may hold."""

import json
import re

import make_reference
import numpy as np
import pytest
import random_scenarios
import verification
from jsonschema import Draft7Validator

from geartwin import scenarios
from geartwin.descriptions import is_scenario
from geartwin.readers.documents import read_document


def complaints(kind, content):
    schema = json.loads((make_reference.DOCS / "schema" / f"{kind}.schema.json").read_text("utf-8"))
    return [error.message for error in Draft7Validator(schema).iter_errors(content)]


def test_the_page_and_the_schemas_are_current():
    stale = [path.name for path, text in make_reference.outputs().items() if path.read_text("utf-8") != text]
    assert not stale, "run: python docs/make_reference.py"


@pytest.mark.parametrize("kind", make_reference.FILES)
def test_a_schema_is_of_draft_7(kind):
    Draft7Validator.check_schema(json.loads(make_reference.schema(kind)))


@pytest.mark.parametrize("name", scenarios.names())
def test_the_shipped_files_are_accepted(name):
    path = scenarios.path(name)
    assert complaints("scenario" if is_scenario(path) else "gearbox", read_document(path).content) == []


def test_random_scenarios_are_accepted():
    assert [
        text for seed in range(30) for text in complaints("scenario", random_scenarios.scenario(seed, seed % 2))
    ] == []


def test_a_manifest_is_accepted_in_its_long_and_short_forms():
    manifest = {
        "sample_rate": "25.6 kHz",
        "channels": {"input_side": {"column": 1, "sensitivity": "10 mV/g"}, "output_side": 2},
        "tacho": {"column": 3, "shaft": "pinion", "pulses_per_rev": 10},
        "loads": {"light": {"between": ["0.05 N*m", "5 N*m"]}},
        "recordings": ["a.csv", {"file": "b.csv", "torque": "light", "label": {"kind": "bearing", "gear": "wheel"}}],
    }
    assert complaints("manifest", manifest) == []


@pytest.mark.parametrize("change", [{"module": 2}, {"modul": "2 mm"}, {"kind": "worm"}, {"driver": {"name": "a"}}])
def test_mistakes_are_not_accepted(change):
    (stage,) = read_document(scenarios.path("helical-rig")).content["stages"]
    assert complaints("gearbox", {"stages": [stage | change]})


def test_the_simulation_pages_files_are_valid(run, tmp_path):
    blocks = re.findall(r"```yaml\n(.*?)```", (make_reference.DOCS / "simulation.md").read_text("utf-8"), re.DOTALL)
    for name, text in zip(("reducer.yaml", "scenario.yaml"), blocks, strict=True):
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert run("show", tmp_path / "scenario.yaml", "--json")["scenario"]["grid_recordings"] == 2 * 4


def test_the_verification_page_leads_with_what_is_missed():
    errors = {"near": -0.004, "far": -0.02, "broken": np.nan}
    rows = [(name, "a | b", np.float64(error), 0.01, "") for name, error in errors.items()]
    opening, section = verification.page({"Teeth": rows}).split("## Teeth")
    assert "1 of 3 checks" in opening
    assert re.findall(r"^\| (\w+) .*missed", opening, re.MULTILINE) == ["far", "broken"]
    assert r"| near | a \| b | −0.4 % | 1 % | ok |" in section
