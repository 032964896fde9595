"""What an installation must cope with, each in a process of its own."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from geartwin import scenarios
from geartwin.cli import COMMANDS

ROOT = Path(__file__).parents[1]
LAYOUT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]


def test_every_package_is_shipped():
    found = {
        ".".join((package, *file.parent.relative_to(ROOT / folder).parts))
        for package, folder in LAYOUT["package-dir"].items()
        for file in (ROOT / folder).rglob("*.py")
    }
    assert found == set(LAYOUT["packages"])


def test_help_and_mistakes_need_no_heavy_library(tmp_path):
    (tmp_path / "rig.yaml").write_text(scenarios.path("helical-rig").read_text("utf-8").replace("2 mm", "2"), "utf-8")
    (tmp_path / "life.yaml").write_bytes(b"gearbox: rig.yaml\noperation: {speed: 600 rpm, torque: 40 N*m}")
    (tmp_path / "x.yaml").write_bytes(b"speed: 600\nrecordings: [a.csv]")
    helps = ["--help", *(f"{name} --help" for name in COMMANDS)]
    mistakes = ["show rig.yaml", "simulate life.yaml -o x.h5", "train rig.yaml life.yaml"]
    mistakes += ["analyze rig.yaml x.yaml", "calibrate rig.yaml x.yaml -o x.twin"]
    script = """
import sys
from click.testing import CliRunner
from geartwin.cli import main
for line in sys.argv[1:]:
    result = CliRunner().invoke(main, line.split())
    heavy = {"numba", "torch", "sympy", "matplotlib"} & sys.modules.keys()
    print(line, result.exit_code, "no unit" in result.stderr, *heavy)
"""
    printed = subprocess.check_output([sys.executable, "-c", script, *helps, *mistakes], cwd=tmp_path, text=True)
    assert printed.splitlines() == [f"{line} 0 False" for line in helps] + [f"{line} 2 True" for line in mistakes]


def test_it_runs_where_no_cache_can_be_written(tmp_path):
    """A file in the place of each cache folder stops even root, whom permissions do not."""
    for package, folder in LAYOUT["package-dir"].items():
        target = tmp_path.joinpath("site", *package.split("."))
        shutil.copytree(ROOT / folder, target, ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in [tmp_path / "home", *(file.with_name("__pycache__") for file in tmp_path.rglob("__init__.py"))]:
        blocked.touch()
    (tmp_path / "grid.yaml").write_text(
        f"gearbox: {scenarios.path('helical-rig')}\noperation: {{speed: 600 rpm, torque: 40 N*m}}"
    )
    # An editable install would find the checkout's subpackages first.
    script = """
import sys
sys.meta_path = [finder for finder in sys.meta_path if "editable" not in repr(finder).lower()]
import geartwin as gt, geartwin.simulation.dynamics.kernels as kernels
gt.simulate("grid.yaml", "grid.h5").plot().savefig("grid.png")
print(kernels.__file__)
"""
    places = {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path / "site")}
    others = {key: value for key, value in os.environ.items() if not key.startswith(("XDG_", "NUMBA_", "MPLCONFIG"))}
    used = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=others | places, text=True)
    assert used.startswith(places["PYTHONPATH"])
    assert (tmp_path / "grid.png").is_file()
    assert not list(tmp_path.rglob("*.nbi"))
