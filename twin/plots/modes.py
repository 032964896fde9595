"""Mode shapes, where each mode's energy is, and the Campbell diagram."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.patches import Circle, Wedge

from geartwin.plots.style import COLOURS, GREEN, GREY, RED, literal
from geartwin.plots.train import Wheel, frame
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.units import RPM
from geartwin.summaries.loaded import NaturalModes

_HARMONICS = 4
_STRONG = 0.2  # of a mode's strain energy in the teeth


def tooth_modes(modes: NaturalModes, count: int) -> list[int]:
    """Those that strain the teeth most, by rising frequency. Modes that look alike in the plane count once."""
    rows = [name.endswith((".x", ".y", ".turn")) and not name.startswith("housing") for name in modes.coordinates]
    seen = (modes.shapes / np.linalg.norm(modes.shapes, axis=1, keepdims=True))[rows]  # the norms are 1/√mass
    seen /= np.linalg.norm(seen, axis=0) + 1e-12
    chosen: list[int] = []
    for mode in np.argsort(-modes.in_meshes).tolist():
        apart = np.abs(modes.frequencies[mode] / modes.frequencies[chosen] - 1) > 0.05
        if (apart & (np.abs(seen[:, mode] @ seen[:, chosen]) < 0.5)).all():
            chosen.append(mode)
    return sorted(chosen[:count])


def draw_mode(axis: Any, modes: NaturalModes, mode: int, wheels: list[Wheel]) -> None:
    """The pitch circles, moved in their plane. A sector shows each gear's turn, to the same scale at its rim."""
    shape = dict(zip(modes.coordinates, modes.shapes[:, mode], strict=True))
    shifts = np.array([shape[f"{wheel.carried_by}.x"] + 1j * shape[f"{wheel.carried_by}.y"] for wheel in wheels])
    turns, radii = np.array([shape[f"{wheel.body}.turn"] for wheel in wheels]), np.array([w.radius for w in wheels])
    scale = 0.6 / max((1.5 * np.abs(shifts) / radii).max(), np.abs(turns).max())
    for wheel, shift, turn in zip(wheels, scale * shifts, np.degrees(scale * turns), strict=True):
        colour, rest, moved = COLOURS[wheel.stage % len(COLOURS)], wheel.centre, wheel.centre + shift
        axis.add_patch(Circle((rest.real, rest.imag), wheel.radius, fill=False, color=GREY, linewidth=0.7, ls=":"))
        centre, width = (moved.real, moved.imag), 0.15 * wheel.radius if wheel.teeth < 0 else None
        axis.add_patch(Circle(centre, wheel.radius, fill=False, color=colour, linewidth=1.2))
        axis.add_patch(Wedge(centre, wheel.radius, *sorted((90, 90 + turn)), width=width, color=colour, alpha=0.45))
        axis.plot([rest.real, moved.real], [rest.imag, moved.imag], color=colour, marker="o", markevery=[1], ms=3)
    frame(axis, wheels, 1.3)
    share = f"{100 * modes.in_meshes[mode]:.0f} % of its strain in the teeth"
    axis.set_title(f"Mode {mode + 1}, {modes.frequencies[mode]:,.0f} Hz: {share}", loc="left")


def draw_energies(axis: Any, modes: NaturalModes) -> None:
    """Each part's share of each mode's kinetic energy, and the teeth's share of its strain energy."""
    count, shares = len(modes.frequencies), np.array(list(modes.kinetic.values()))
    edges = np.arange(count + 1) + 0.5
    axis.pcolormesh(edges, np.arange(len(shares) + 1) - 0.5, shares, cmap="Blues", vmin=0, vmax=1)
    axis.pcolormesh(edges, len(shares) + np.array([-0.3, 0.7]), modes.in_meshes[None], cmap="Reds", vmin=0, vmax=1)
    axis.set_yticks([*range(len(shares)), len(shares) + 0.2], [*map(literal, modes.kinetic), "strain in teeth"], size=8)
    ticks = np.unique(np.linspace(1, count, 7).round().astype(int))
    axis.set_xticks(ticks, [f"{number}\n{modes.frequencies[number - 1]:,.0f}" for number in ticks], size=8)
    axis.set(xlabel="mode, and its frequency in Hz", ylim=(len(shares) + 0.7, -0.5))
    axis.grid(False)


def draw_campbell(axis: Any, gearbox: Gearbox, modes: NaturalModes | None, speeds: Sequence[float]) -> None:
    """Mesh harmonics against speed. They excite the red modes most; `speeds` (rad/s) are marked in green."""
    stages = kinematics(gearbox).stages
    fastest = max(float(stage.mesh_order) for stage in stages) / 60  # Hz for each rpm
    ringing = modes.frequencies[modes.in_meshes.argmax()] if modes else 3000.0
    top = 1.6 * max(speeds) / RPM if speeds else ringing / (3 * fastest)
    ceiling = 1.05 * _HARMONICS * fastest * top
    strong = modes.frequencies[modes.in_meshes >= _STRONG] if modes else np.zeros(0)
    strong = strong[strong < ceiling]
    if modes:
        axis.hlines(modes.frequencies, 0, top, color=GREY, linewidth=0.6, alpha=0.5, label="natural frequency")
    if len(strong):
        axis.hlines(strong, 0, top, color=RED, linewidth=1.0, label="one that strains the teeth")
    for index, stage in enumerate(stages):
        colour = COLOURS[index % len(COLOURS)]
        for harmonic in range(1, _HARMONICS + 1):
            slope = harmonic * float(stage.mesh_order) / 60
            label = literal(f"mesh of {stage.name}, 1× to {_HARMONICS}×") if harmonic == 1 else None
            axis.plot([0, top], [0, slope * top], color=colour, lw=1.6 / harmonic**0.6, label=label)
            axis.plot(strong / slope, strong, "o", color=RED, markersize=4, markerfacecolor="white")
    if speeds:
        axis.vlines(np.array(speeds) / RPM, 0, ceiling, color=GREEN, linewidth=0.8, linestyle="--", label="run at")
    axis.set(xlabel="input speed, rpm", ylabel="frequency, Hz", xlim=(0, top), ylim=(0, ceiling))
    axis.grid(False)
    axis.legend(loc="upper left", fontsize=7, framealpha=1, edgecolor="none")
