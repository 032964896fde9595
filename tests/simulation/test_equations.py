"""sympy derives the equations from energies and geometry; the solver assembles its matrices from rows of numbers."""

import subprocess
import sys

import checks_equations as checks
import pytest

import geartwin as gt


@pytest.mark.parametrize("train", checks.TRAINS)
def test_the_assembled_matrices_are_those_of_lagranges_equations(train):
    differences = checks.differences(gt.Gearbox(**checks.TRAINS[train]))
    assert differences == pytest.approx(dict.fromkeys(differences, 0.0), abs=1e-9)


def test_the_comparison_sees_a_wrong_hand_of_helix(monkeypatch):
    gearbox = gt.Gearbox(**checks.TRAINS["helical"])
    mirrored = checks.assemble(gearbox.with_values({"stages[0].helix_angle": -gearbox.stages[0].helix_angle}))
    monkeypatch.setattr(checks, "assemble", lambda _: mirrored)
    assert checks.differences(gearbox)["main"] > 0.1


def test_the_simulator_does_not_import_sympy():
    script = "import sys, geartwin.simulation.campaign; sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
