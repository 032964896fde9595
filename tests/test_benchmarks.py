"""The benchmarks are run by hand, so a renamed part of geartwin would break one unnoticed."""

from importlib import import_module
from pathlib import Path

import pytest

SCRIPTS = sorted(path.stem for path in (Path(__file__).parents[1] / "benchmarks").glob("*.py"))


@pytest.mark.parametrize("name", [name for name in SCRIPTS if name != "ross_peer"])  # that runs in ROSS's own venv
def test_a_benchmark_finds_what_it_imports_and_says_what_it_measures(name):
    assert import_module(name).__doc__
