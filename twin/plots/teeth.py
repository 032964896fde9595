"""Pictures of one mesh: a tooth with its faults, stiffness by term, and transmission error."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from geartwin.plots.style import BLUE, GREEN, GREY, ORANGE, RED, figure, literal
from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh import surface
from geartwin.simulation.mesh.compliance import flank_point
from geartwin.simulation.mesh.cracks import rim_thickness
from geartwin.simulation.mesh.pair import GearPair
from geartwin.simulation.mesh.stiffness import MeshStiffness
from geartwin.simulation.mesh.table import COLUMNS, FORCE_LEVELS, LEVELS
from geartwin.simulation.mesh.tabulate import mesh_table
from geartwin.simulation.spec import faults as spec
from geartwin.simulation.spec.faults import Health

_HEIGHTS = np.linspace(0.0, 1.0, 200)
_WEAR_DRAWN = 0.15  # modules


def plot_stiffness(result: MeshStiffness) -> Figure:
    """Mesh stiffness and transmission error, and what one pair's compliance is made of."""
    picture, ((stiffness, error, terms),) = figure(1, 3, size=(13.0, 3.6))
    draw_mesh_stiffness(stiffness, result)
    error.plot(result.positions, 1e6 * result.transmission_error)
    error.set(xlabel="mesh cycles", ylabel="µm", title="Loaded transmission error")
    draw_stiffness(terms, result)
    return picture


def draw_mesh_stiffness(axis: Any, result: MeshStiffness) -> None:
    """Stiffness against position."""
    axis.plot(result.positions, result.theoretical / 1e6, color=GREY, linewidth=1, label="theoretical path alone")
    axis.plot(result.positions, result.stiffness / 1e6, color=BLUE, label="with tip contact")
    axis.set(xlabel="mesh cycles", ylabel="N/µm", title=f"Mesh stiffness at {result.force:,.5g} N")
    axis.set_ylim(0, 1.1 * result.stiffness.max() / 1e6)
    axis.legend(frameon=False, loc="lower left")


def draw_stiffness(axis: Any, result: MeshStiffness) -> None:
    """One pair's compliance, stacked by term."""
    axis.stackplot(result.pair_positions, [1e9 * values for values in result.terms.values()], labels=result.terms)
    axis.set(xlabel="mesh cycles along the path", ylabel="nm/N", title="Compliance of one sound pair")
    axis.set_ylim(0, 1.35e9 * sum(result.terms.values(), np.zeros(1)).max())
    axis.legend(frameon=False, loc="upper center", ncols=3, fontsize="small")


def plot_transmission_error(pair: GearPair, force: float, faults: Health = (), serial: int = 0) -> Figure:
    """Over one turn of each gear."""
    picture, axes = figure(2, 1, size=(9.0, 5.6))
    for side, axis in enumerate(axes[:, 0]):
        draw_transmission_error(axis, pair, force, faults, serial, side)
    axes[0, 0].set_title("Transmission error")
    return picture


def draw_transmission_error(
    axis: Any, pair: GearPair, force: float, faults: Health = (), serial: int = 0, side: int | None = None
) -> None:
    """Over one turn of a gear, with its own errors and faults, unloaded and at this force (N).

    By default it is the driver, unless only the driven gear has faults.
    """
    if side is None:
        faulty = {fault.gear for fault in faults}
        side = int(pair.driven.name in faulty and pair.driver.name not in faulty)
    table, gear = mesh_table(pair, force, tuple(faults), serial), pair.gears[side]
    rows = np.resize(table.driven if side else table.driver, (gear.teeth * table.cells, COLUMNS))
    between = np.array([np.interp(1.0, FORCE_LEVELS, row) for row in np.eye(LEVELS)])
    teeth = 1 + np.arange(len(rows)) / table.cells
    axis.plot(teeth, 1e6 * rows[:, 0], linewidth=1, color=GREY, label="unloaded")
    axis.plot(teeth, 1e6 * rows[:, :LEVELS] @ between, linewidth=1, color=BLUE, label=f"at {force:,.5g} N")
    axis.set(xlabel=f"tooth of {literal(gear.name)} that enters the mesh", ylabel="µm")
    axis.margins(y=0.2)
    axis.legend(frameon=False, loc="upper right", ncols=2, fontsize="small")


def plot_tooth(pair: GearPair, side: int, faults: Health = ()) -> Figure:
    """The normal section of a tooth of the driver (side 0) or the driven gear (1), with all that gear's faults."""
    picture, ((axis,),) = figure(size=(7.0, 4.4))
    draw_tooth(axis, pair, side, faults)
    return picture


def draw_tooth(axis: Any, pair: GearPair, side: int, faults: Health = ()) -> None:
    """The same, on given axes."""
    tooth, gear = pair.sections[side], pair.gears[side]
    own = [fault for fault in faults if fault.gear == gear.name]
    x, y = 1e3 * tooth.outline[0], 1e3 * (tooth.outline[1] - tooth.root_radius)
    rim = any(isinstance(fault, spec.RimCrack) for fault in own)
    bottom = -1e3 * (rim_thickness(pair, side) if rim else 1.3 * pair.module)
    edge = 1.25 * x[0]
    body = np.array([[edge, *x, *-x[::-1], -edge, -edge, edge], [y[0], *y, *y[::-1], y[0], bottom, bottom]])
    axis.fill(*body, facecolor="#dfe4ea", edgecolor=GREY)

    def flank(heights: Array) -> Array:
        across, up, _ = flank_point(pair, side, surface.rolls_at(pair, side, heights))
        return 1e3 * np.array([across, up - tooth.root_radius])

    axis.plot(*flank(_HEIGHTS), color=BLUE, linewidth=2, label="working flank")
    axis.plot(*flank(np.array([surface.pitch_height(pair, side)])), "o", color=BLUE, label="pitch point")
    for fault in own:
        _draw_fault(axis, pair, side, fault, (x, y), flank(_HEIGHTS))
    axis.set(aspect="equal", xlabel="mm", ylabel="mm above the root circle", title=f"A tooth of {literal(gear.name)}")
    axis.grid(False)
    axis.set_xlim(-2.6 * edge, 1.05 * edge)
    axis.legend(frameon=False, loc="upper left", fontsize="small")


def _draw_fault(axis: Any, pair: GearPair, side: int, fault: Any, outline: tuple[Array, Array], flank: Array) -> None:
    tooth, (x, y), size = pair.sections[side], outline, 1e3 * fault.severity
    name = fault.kind.replace("_", " ")
    if isinstance(fault, spec.Crack | spec.RimCrack):
        start, angle = (x[0], y[0]), 0.0
        if isinstance(fault, spec.Crack):
            start, angle = (
                (1e3 * tooth.critical_point[0], 1e3 * (tooth.critical_point[1] - tooth.root_radius)),
                fault.angle,
            )
        end = (start[0] - size * math.sin(angle), start[1] - size * math.cos(angle))
        axis.plot(*zip(start, end, strict=True), color=RED, linewidth=2, label=f"{name}, {size:.3g} mm")
    elif isinstance(fault, spec.MissingTooth | spec.BrokenTooth | spec.ChippedTooth):
        lost = y >= y[-1] - (np.inf if isinstance(fault, spec.MissingTooth) else size)
        axis.fill_betweenx(
            y[lost], -x[lost], x[lost], facecolor="white", edgecolor=RED, hatch="//", label=name, zorder=3
        )
    elif isinstance(fault, spec.Wear) and fault.depth:
        drawn = _WEAR_DRAWN * pair.module / fault.depth
        inner = flank[0] - 1e3 * drawn * surface.worn(pair, side, fault, _HEIGHTS)
        axis.fill_betweenx(flank[1], inner, flank[0], color=ORANGE, label=f"wear, {1e3 * size:.3g} µm, × {drawn:.2g}")
    elif isinstance(fault, spec.Pitting):
        share = surface.pitted(pair, side, fault.area, _HEIGHTS[::8])
        axis.scatter(*flank[:, ::8], s=120 * share, color=GREEN, zorder=3, label=f"pitting, {100 * fault.area:.3g} %")
    elif isinstance(fault, spec.Spall):
        inside = surface.into_spall(pair, side, fault, surface.rolls_at(pair, side, _HEIGHTS)) > 0
        inner = flank[0] - 1e3 * fault.depth
        axis.fill_betweenx(flank[1], inner, flank[0], inside, color=RED, zorder=3, label=f"spall, {size:.3g} mm")
