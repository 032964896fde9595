"""The gear train, seen along its shafts."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.patches import Circle, Polygon

from geartwin.plots.style import COLOURS, GREY, literal
from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.planetary import planet_places
from geartwin.simulation.mesh.tooth import cut_tooth
from geartwin.simulation.spec.sensors import Sensor
from geartwin.summaries.loaded import LoadedTrain

_STAND_IN_MODULE = 2e-3  # m, to draw tooth counts alone
_LABEL_ROOM = 480  # letters in one row of labels, times their size in points


class Wheel(NamedTuple):
    """A gear where it is drawn. Places are x + i y, in m, and `teeth` is negative for a ring.

    `body` and `carried_by` name the coordinates of its turn and of its translation. Its first tooth is at `phase`.
    """

    gear: str
    body: str
    carried_by: str
    stage: int
    centre: complex
    radius: float
    teeth: int
    shift: float
    phase: float


def place_wheels(train: LoadedTrain) -> list[Wheel]:
    """As they stand; but a planetary stage, which would hide its neighbours, is moved aside."""
    wheels: list[Wheel] = []
    axis, stages = 0j, train.gearbox.stages
    for index, stage in enumerate(stages):
        own = [wheel._replace(centre=wheel.centre + axis) for wheel in _stage_wheels(train, index)]
        if index and "planetary" in (stage.kind, stages[index - 1].kind):
            right = max(wheel.centre.real + 1.25 * wheel.radius for wheel in wheels)
            aside = right - min(wheel.centre.real - 1.25 * wheel.radius for wheel in own)
            own = [wheel._replace(centre=wheel.centre + aside) for wheel in own]
        wheels, axis = wheels + own, own[1].centre
    return wheels


def _stage_wheels(train: LoadedTrain, index: int) -> Iterator[Wheel]:
    """About the stage's input. The second is on its output's axis."""
    stage: Any = train.gearbox.stages[index]
    pairs = [mesh.pair for mesh in train.meshes[index]]
    module = stage.module or next((other.module for other in train.gearbox.stages if other.module), _STAND_IN_MODULE)
    radii = [module * gear.teeth / (2 * math.cos(stage.helix_angle)) for gear in stage.gears]
    distance = pairs[0].centre_distance if pairs else radii[0] + radii[1]

    def wheel(number: int, carried_by: str, centre: complex, phase: float) -> Wheel:
        gear, ring = stage.gears[number], number == 2
        shift = pairs[1].profile_shifts[1] if ring and pairs else gear.profile_shift
        body, teeth = gear.name if carried_by.startswith("shaft_") else carried_by, -gear.teeth if ring else gear.teeth
        return Wheel(gear.name, body, carried_by, index, centre, radii[number], teeth, shift, phase)

    if stage.kind != "planetary":
        angle = getattr(stage, "angle", 0.0)
        yield wheel(0, f"shaft_{index}", 0j, angle)
        yield wheel(
            1, f"shaft_{index + 1}", distance * np.exp(1j * angle), angle + math.pi * (1 + 1 / stage.driven.teeth)
        )
        return
    sun, planet, ring = (gear.teeth for gear in stage.gears)
    yield wheel(0, stage.sun.name, 0j, 0.0)
    yield wheel(2, stage.ring.name, 0j, planet % 2 * math.pi / ring)
    for number, place in enumerate(planet_places(stage), 1):
        angle = 2 * math.pi * place / (sun + ring)
        phase = angle + math.pi + (sun * angle + math.pi) / planet
        yield wheel(1, f"{stage.planet.name}_{number}", distance * np.exp(1j * angle), phase)


def _outline(wheel: Wheel, stage: Any) -> Array:
    """Of all its teeth, in the transverse plane."""
    count, cos = abs(wheel.teeth), math.cos(stage.helix_angle)
    sizes = (cos * size for size in (wheel.shift, stage.addendum, stage.dedendum, stage.rack_tip_radius))
    tooth = cut_tooth(wheel.teeth, 2 * wheel.radius / count, math.atan(math.tan(stage.pressure_angle) / cos), *sizes)
    x, y = tooth.outline[:, ::5]
    side = np.abs(y) - 1j * np.maximum(x, 0)
    turns = np.exp(1j * (wheel.phase + 2 * np.pi * np.arange(count) / count))
    return wheel.centre + np.outer(turns, np.concatenate([side, side[::-1].conj()])).ravel()


def frame(axis: Any, wheels: list[Wheel], margin: float) -> None:
    """No axes, true proportions, and room of `margin` times each radius."""
    for wheel in wheels:
        for corner in (wheel.centre + side * margin * wheel.radius * (1 + 1j) for side in (-1, 1)):
            axis.update_datalim([(corner.real, corner.imag)])
    axis.set_aspect("equal", adjustable="datalim")
    axis.autoscale_view()
    axis.set_axis_off()


def draw_train(axis: Any, train: LoadedTrain) -> None:
    """Every gear with its true teeth, its name and its sensors."""
    gearbox, wheels = train.gearbox, place_wheels(train)
    for wheel in wheels:
        colour = COLOURS[wheel.stage % len(COLOURS)]
        outline, centre = _outline(wheel, gearbox.stages[wheel.stage]), (wheel.centre.real, wheel.centre.imag)
        tint = 0.16 if wheel.teeth < 0 or wheel.carried_by == f"shaft_{wheel.stage + 1}" else 0.32
        fill, layer = 1 - tint * (1 - np.array(to_rgb(colour))), 3 * wheel.stage + (wheel.teeth > 0) + 1
        if wheel.teeth < 0:
            rim = wheel.radius * (1 - 8 / wheel.teeth)
            axis.add_patch(Circle(centre, rim, facecolor=fill, edgecolor=colour, linewidth=0.7, zorder=layer))
        points, inside = np.column_stack([outline.real, outline.imag]), "white" if wheel.teeth < 0 else fill
        axis.add_patch(Polygon(points, facecolor=inside, edgecolor=colour, linewidth=0.7, zorder=layer))
        if wheel.teeth > 0:
            axis.plot(*centre, "+", color=colour, markersize=6, zorder=50)
    for index in range(1, len(gearbox.stages)):
        before, after = ([wheel.centre for wheel in wheels if wheel.stage == stage] for stage in (index - 1, index))
        shaft = np.array([before[1], after[0]])
        axis.plot(shaft.real, shaft.imag, "-.", color=GREY, linewidth=0.7, zorder=40)
    _name(axis, wheels, gearbox.accelerometers)
    frame(axis, wheels, 1.1)


def _name(axis: Any, wheels: list[Wheel], sensors: Sequence[Sensor]) -> None:
    """Above and below by turns, evenly spaced, each with a line to its gear."""
    named = sorted({wheel.gear: wheel for wheel in wheels[::-1]}.values(), key=lambda w: (w.centre.real, -w.radius))
    top, bottom = (max(side * w.centre.imag + 1.2 * w.radius for w in wheels) * side for side in (1, -1))
    line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.6, "shrinkA": 1, "shrinkB": 0}
    for row, height, side in ((named[0::2], top, 1), (named[1::2], bottom, -1)):
        size = max(9 - len(row) // 2, 5)
        letters = _LABEL_ROOM // (size * len(row))
        for place, wheel in enumerate(row):
            end = wheel.centre + side * 1j * wheel.radius * (1 - 4 / wheel.teeth if wheel.teeth < 0 else 0.75)
            near = [sensor.name for sensor in sensors if sensor.near == wheel.gear]
            lines = textwrap.wrap(f"{wheel.gear}, {abs(wheel.teeth)}\xa0teeth", letters, max_lines=3)
            if near:
                lines += textwrap.wrap(f"sensor{'s' * (len(near) > 1)} {', '.join(near)}", letters, max_lines=3)
            axis.plot(end.real, end.imag, "o", color=GREY, markersize=2, zorder=60)
            axis.annotate(
                literal("\n".join(lines)),
                (end.real, end.imag),
                ((place + 0.5) / len(row) if len(row) > 1 else wheel.centre.real, height),
                textcoords=("axes fraction" if len(row) > 1 else "data", "data"),
                arrowprops=line | {"relpos": (0.5, (1 - side) / 2)},
                ha="center",
                va="bottom" if side > 0 else "top",
                fontsize=size,
                zorder=60,
            )
    axis.update_datalim([(0, 1.2 * top - 0.2 * bottom), (0, 1.2 * bottom - 0.2 * top)])
