"""What calibration found, as text."""

from typing import TYPE_CHECKING

import click

from geartwin.terminal import print_table

if TYPE_CHECKING:
    from geartwin.identification.calibration import Calibration


def print_calibration(found: "Calibration") -> None:
    """The parameters, the errors and the notes."""
    print_table(
        ["parameter", "value", "90 % interval", ""],
        [
            (name, each.show(each.value), f"{each.show(each.low)} to {each.show(each.high)}", each.status)
            for name, each in found.parameters.items()
        ],
    )
    print_table(
        ["RMS error, dB", "recordings", "all", "mesh harmonics", "third octaves"],
        [
            (
                name,
                len(score.recordings),
                *(f"{a:.1f} → {b:.1f}" for a, b in ((score.before_db, score.after_db), *score.parts.values())),
            )
            for name, score in (("fitted", found.fit), ("kept out", found.validation))
            if score
        ],
    )
    for note in found.notes:
        click.echo(note)
