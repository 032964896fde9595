"""Static mesh stiffness and loaded transmission error, for reading and plotting."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.mesh.checks import check_on_pair
from geartwin.simulation.mesh.course import REACH, intact_course
from geartwin.simulation.mesh.eccentricity import eccentric_gap
from geartwin.simulation.mesh.flanks import APART, Flanks, Teeth, damaged_teeth, of_one_gear
from geartwin.simulation.mesh.loading import SLICES, load
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.shown import Shown
from geartwin.simulation.spec.faults import Fault
from geartwin.simulation.spec.quantities import Quantity

_FORCE = Quantity("N", "N", 1e-3, 1e10, zero=True)
_MOST_POINTS, _MOST_ROWS = 100_000, 2_000_000


@dataclass(frozen=True, eq=False)
class MeshStiffness(Shown):
    """A mesh under a steady `force` (N), along the transverse line of action. Its teeth have no random errors."""

    force: float
    positions: Array
    """In mesh cycles. Tooth i + 1 enters the theoretical path of contact at i."""
    stiffness: Array
    """N/m: the force over the approach from first touch. It includes tip contact beyond the theoretical path."""
    theoretical: Array
    """The same with contact on the theoretical path alone, as is usual in the literature; 0 where there is none."""
    transmission_error: Array
    """The whole approach (m), gaps included."""
    pair_positions: Array
    """Along one pair's path of contact, in mesh cycles."""
    terms: dict[str, Array]
    """One sound pair's compliance (m/N) there, over the whole face: bending, shear, axial, body and contact."""

    def __repr__(self) -> str:
        return (
            f"MeshStiffness({self.stiffness.min():.4g} to {self.stiffness.max():.4g} N/m at {self.force:.4g} N, "
            f"transmission error {1e6 * np.ptp(self.transmission_error):.3g} µm peak to peak)"
        )

    @property
    def mean(self) -> float:
        """Of the stiffness, in N/m."""
        return float(self.stiffness.mean())

    def plot(self) -> Any:
        """Stiffness, transmission error, and compliance by term."""
        from geartwin.plots.teeth import plot_stiffness

        return plot_stiffness(self)


def mesh_stiffness(
    pair: GearPair, force: float | str, faults: Iterable[Fault] = (), points: int = 1000, slices: int = SLICES
) -> MeshStiffness:
    """At `points` positions in each mesh cycle: over one cycle, over those in which the first damaged teeth pass, or
    over a turn of an eccentric gear.
    """
    force, faults = float(_FORCE.parse(force, "force")), tuple(faults)
    names = [gear.name for gear in pair.gears]
    for fault in faults:
        if fault.gear not in names:
            raise InputError(f'"{fault.gear}" is not a gear of this pair. {suggest(fault.gear, names)}')
    check_on_pair(pair, faults)
    flanks = Flanks(pair, force, faults)
    teeth, first, shown = _run(flanks)
    if not 1 <= points <= (most := min(_MOST_POINTS, _MOST_ROWS // shown.stop)):
        raise InputError(f"points is {points}, but it must be from 1 to {most:,}.")
    loaded = load(flanks, teeth, np.array([[force]]), points, slices)
    rows = slice(shown.start * points, shown.stop * points)
    positions = first + np.arange(rows.start, rows.stop) / points
    deflection = loaded.squeeze[0, rows] + loaded.shared * force
    wobble = sum(eccentric_gap(pair, side, offset, positions) for side, offset in enumerate(flanks.offsets) if offset)
    error = deflection + loaded.gap[rows] + wobble
    on_path = load(replace(flanks, tip_contact=False), teeth, np.array([[force]]), points, slices)
    theoretical = (force / (on_path.squeeze[0] + on_path.shared * force) * (on_path.gap < APART / 10))[rows]
    whole, scale = intact_course(pair), pair.face_width * pair.stage.stiffness_factor
    terms = whole.terms | {"contact": whole.hertz(force / pair.face_width)}
    terms = {name: values[whole.on_path] / scale for name, values in terms.items()}
    return MeshStiffness(
        force, positions, force / deflection, theoretical, error, whole.positions[whole.on_path], terms
    )


def _run(flanks: Flanks) -> tuple[Teeth, int, slice]:
    """The teeth to solve, the position at which the first enters, and the cycles that their ends leave alone."""
    pair = flanks.pair
    local = [(side, fault) for side, fault in flanks.faults if getattr(fault, "tooth", None)]
    if not local and any(flanks.offsets):
        side = int(not flanks.offsets[0])
        every = np.arange(pair.gears[side].teeth)
        return of_one_gear(side, every), 0, slice(0, len(every))
    if not local:
        return (None, None), 0, slice(0, 1)
    side, fault = local[0]
    tooth, count = vars(fault)["tooth"][0] - 1, pair.gears[side].teeth
    damaged = {each for at, other in local if at == side for each in damaged_teeth(other, count)}
    in_a_row = next((step for step in range(count) if (tooth + step) % count not in damaged), count)
    before = math.ceil(pair.overlap_ratio / 2) + 1
    shown = before + in_a_row + math.ceil(pair.contact_ratio + pair.overlap_ratio / 2)
    margin = math.ceil(pair.contact_ratio + pair.overlap_ratio / 2 + REACH)
    run = tooth - before - margin + np.arange(shown + 2 * margin)
    driver, driven = (
        run % gear.teeth if any(at == each for at, _ in local) else None for each, gear in enumerate(pair.gears)
    )
    return (driver, driven), int(run[0]), slice(margin, margin + shown)
