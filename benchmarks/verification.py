"""Runs every check of the simulator, prints the table and writes docs/verification.md. Exits 1 if any is missed."""

import sys
from importlib import import_module
from pathlib import Path

from geartwin.store.atomic import whole_file
from geartwin.terminal import print_table

PAGE = Path(__file__).parents[1] / "docs" / "verification.md"
SECTIONS = {
    "Teeth": "checks_teeth",
    "Teeth, on other gears": "finite_elements",
    "Damage growth": "checks_damage",
    "Structure and solver": "checks_dynamics",
    "Equations of motion": "checks_equations",
}
COLUMNS = ("check", "against", "error", "limit", "result", "note")
OPENING = """\
# Verification

`python benchmarks/verification.py` runs these checks and writes this page. They hold the simulator against closed
forms, published models and independent computations, so they show that it solves its equations. None of them is a
measurement: [calibration.md](calibration.md) compares the model with real gearboxes.

An error is relative, and signed where its sign means something. The finite-element values are this project's own
plane-strain computations, not a published benchmark. A root crack's stress intensity is a formula that was fitted to
such computations, and a sound tooth's stiffness is not: see [teeth.md](teeth.md).
"""


def holds(row):
    """An error that is not a number is a miss."""
    return abs(row[2]) <= row[3]


def share(value):
    return f"{value:.0e}" if 0 < abs(value) < 1e-5 else f"{100 * value:.2g} %" if abs(value) < 0.995 else f"{value:.0%}"


def cells(row):
    check, source, error, limit, note = row
    return (
        check,
        source,
        "−" * bool(error < 0) + share(abs(error)),
        share(limit),
        "ok" if holds(row) else "**missed**",
        note,
    )


def page(sections):
    """From rows of (check, source, error, limit, note), by heading."""
    rows = [row for own in sections.values() for row in own]
    missed = [row for row in rows if not holds(row)]
    verdict = f"**{len(rows) - len(missed)} of {len(rows)} checks are within their limits.**"
    parts = [OPENING, verdict + (" These are not:\n\n" + _table(missed) if missed else "\n")]
    return "\n".join(parts + [f"## {title}\n\n{_table(own)}" for title, own in sections.items()])


def _table(rows):
    lines = [COLUMNS, ["---"] * len(COLUMNS), *map(cells, rows)]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


if __name__ == "__main__":
    sections = {title: import_module(module).checks() for title, module in SECTIONS.items()}
    for title, rows in sections.items():
        print_table(COLUMNS, map(cells, rows), title)
    with whole_file(PAGE) as new:
        new.write_text(page(sections), encoding="utf-8")
    sys.exit(not all(holds(row) for rows in sections.values() for row in rows))
