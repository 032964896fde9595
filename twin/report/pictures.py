"""The report's pictures, each as wide as the page."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from geartwin.diagnosis.analysis import Analysis
from geartwin.diagnosis.gear_averages import GearAverage
from geartwin.diagnosis.result import HEALTHY
from geartwin.identification.calibration import Calibration
from geartwin.plots.analysis import draw_spectra
from geartwin.plots.rul import draw_chance, draw_trend, plot_fleet
from geartwin.plots.style import BLUE, COLOURS, GREY, ORANGE, RED, figure, literal
from geartwin.prognosis.rul import Rul, Trend
from geartwin.report.examination import Examination, Measurement
from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.units import HOUR

WIDTH = 10.0  # inches
_GEAR_TRENDS = {
    "mesh_amplitude": "Mesh line, m/s²",
    "difference_rms": "Difference signal, m/s²",
    "fm4": "FM4 (3 if teeth are alike)",
}
_MAPS_IN_A_ROW = 4
STANDS_OUT = 2.5
"""A tooth whose level is so many times the median is marked."""


def forecast(rul: Rul, lead: Trend | None, risk: float) -> Figure:
    """The damage that ends the life, beside the chance of having passed its limit."""
    remaining = None if rul.status == "past_threshold" else rul.remaining
    picture, (axes,) = figure(1, bool(lead) + bool(remaining), (WIDTH, 2.7))
    if lead:
        _trend(axes[0], lead, rul.age)
    if remaining:
        chance = axes[-1]
        draw_chance(chance, 0.0, remaining, HOUR)
        chance.set(xlabel="further running, h", xlim=(0, remaining.outlook / HOUR))
        for share, name, colour in ((risk, f"{100 * risk:g} % risk", RED), (0.5, "median", GREY))[: 1 + (risk < 0.4)]:
            if (time := rul.quantile(share)) is not None:
                chance.plot(time / HOUR, share, "o", color=colour, markersize=5)
                left = time > 0.4 * remaining.outlook
                place = {"xytext": (-7 if left else 7, 5), "ha": "right" if left else "left", "color": colour}
                chance.annotate(f"{name}: {rul.text(time)}", (time / HOUR, share), textcoords="offset points", **place)
    return picture


def other_forecasts(trends: Sequence[Trend], age: float) -> Figure:
    """The health index, and each further kind of damage."""
    columns = min(len(trends), 2)
    rows = math.ceil(len(trends) / columns)
    picture, axes = figure(rows, columns, (WIDTH, 2.5 * rows))
    for axis, trend in zip(axes.flat, trends, strict=False):
        _trend(axis, trend, age)
    for unused in axes.flat[len(trends) :]:
        unused.set_visible(False)
    return picture


def _trend(axis: Any, trend: Trend, age: float) -> None:
    draw_trend(axis, trend, HOUR)
    axis.axvline(age / HOUR, color=GREY, linewidth=0.8, linestyle=":")
    axis.set_xlabel("age, h")


def trends(unit: Examination, channel: str) -> Figure:
    """Indicators over the recordings. Only those that can be compared with the latest are joined."""
    dated = all(each.age is not None for each in unit.measurements)
    places = {id(each): (each.age or 0) / HOUR if dated else number for number, each in enumerate(unit.measurements, 1)}
    shown = [each for each in unit.usable if each.indicators and channel in each.indicators.channels]
    x = np.array([places[id(each)] for each in shown])
    like = np.array([each.condition == shown[-1].condition for each in shown])
    faulty = np.array([bool(each.diagnosis and each.diagnosis.state != HEALTHY) for each in shown])
    picture, (axes,) = figure(1, 1 + len(_GEAR_TRENDS), (WIDTH, 2.6), sharex=True)

    def draw(axis: Any, name: str, gear: str | None, colour: str) -> Any:
        values = np.array([_indicator(each, channel, gear, name) for each in shown])
        axis.plot(x[~like], values[~like], "o", markerfacecolor="none", color=colour, markersize=3, alpha=0.6)
        return axis.plot(x[like], values[like], ".-", color=colour, linewidth=0.9, markersize=4)[0]

    draw(axes[0], "rms", None, "black")
    gears = list(unit.latest.averages) if unit.latest else []
    lines = []
    for axis, name in zip(axes[1:], _GEAR_TRENDS, strict=True):
        lines = [draw(axis, name, gear, COLOURS[index % len(COLOURS)]) for index, gear in enumerate(gears)]
    for axis, title in zip(axes, ("RMS, m/s²", *_GEAR_TRENDS.values()), strict=True):
        axis.set_title(title, loc="left", fontsize="medium")
        axis.set(xlabel="age, h" if dated else "recording", ylim=(0, 1.15 * axis.get_ylim()[1]))
        axis.locator_params(nbins=4, integer=not dated, axis="x")
        axis.plot(x[faulty], np.full(faulty.sum(), 0.025), "|", color=RED, transform=axis.get_xaxis_transform())
        for each in unit.measurements:
            if each.maintenance:
                axis.axvline(places[id(each)], color=GREY, linewidth=0.8, linestyle="--")
    if lines:
        picture.legend(lines, map(literal, gears), loc="outside upper right", ncols=8, frameon=False)
    return picture


def _indicator(measurement: Measurement, channel: str, gear: str | None, name: str) -> float:
    indicators = measurement.indicators
    assert indicators
    return float((indicators.gears[gear] if gear else indicators.signal)[name][indicators.channels.index(channel)])


def spectra(latest: Analysis, earlier: Analysis | None, channel: str) -> Figure:
    """The order spectrum, over an earlier one, and the envelope's."""
    picture, ((orders,), (envelope,)) = figure(2, 1, (WIDTH, 4.9), height_ratios=(5, 3))
    draw_spectra(orders, envelope, latest, channel)
    if earlier:
        orders.autoscale(False)
        then, index = earlier.spectrum, earlier.channels.index(channel)
        shown = then.orders <= orders.get_xlim()[1]
        drawn = orders.plot(then.orders[shown], then.amplitudes[index, shown], color=ORANGE, linewidth=0.5, zorder=1.8)
        place = {"loc": "lower right", "bbox_to_anchor": (1, 0.98), "ncols": 2, "frameon": False}
        orders.legend([*drawn, orders.lines[0]], ["earlier", "latest"], **place)
    for axis in (orders, envelope):
        axis.set_title(axis.get_title("left"), loc="left", fontsize="medium")
    return picture


def tooth_levels(average: GearAverage, channel: int) -> Array:
    """The RMS of the difference signal over each tooth's share of a turn, as a multiple of the median tooth's."""
    squares = average.difference[channel] ** 2
    teeth = np.arange(len(squares)) * average.teeth // len(squares)
    levels = np.sqrt(
        np.bincount(teeth, squares, average.teeth) / np.maximum(np.bincount(teeth, None, average.teeth), 1)
    )
    return np.asarray(levels / max(np.median(levels), np.finfo(float).tiny))


def tooth_maps(latest: Analysis, channel: str) -> Figure:
    """Each gear as a ring of teeth, whose heights are their levels. All share one scale."""
    levels = {gear: tooth_levels(each, latest.channels.index(channel)) for gear, each in latest.averages.items()}
    columns = min(len(levels), _MAPS_IN_A_ROW)
    rows = math.ceil(len(levels) / columns)
    picture, axes = figure(rows, columns, (WIDTH, 2.6 * rows))
    top = max(3.0, *(each.max() for each in levels.values()))
    for axis, (gear, own) in zip(axes.flat, levels.items(), strict=False):
        angles = 2 * np.pi * (np.arange(len(own))[:, None] + (0.1, 0.25, 0.75, 0.9)) / len(own)
        corners = (1 + 0.9 * own[:, None] / top * (0, 1, 1, 0)) * 1j * np.exp(-1j * angles)
        colours = np.where(own > STANDS_OUT, RED, BLUE)
        axis.add_collection(PolyCollection(np.stack([corners.real, corners.imag], axis=2), color=colours, linewidth=0))
        axis.add_patch(Circle((0, 0), 1, facecolor="#eef2f6", edgecolor=BLUE, linewidth=0.8))
        axis.add_patch(Circle((0, 0), 1 + 0.9 * STANDS_OUT / top, fill=False, color=GREY, linewidth=0.5, linestyle=":"))
        axis.text(0, 0, f"{len(own)} teeth\nhighest {own.max():.1f}×", ha="center", va="center", fontsize="small")
        axis.set(xlim=(-1.95, 1.95), ylim=(-1.95, 1.95), aspect="equal")
        axis.set_title(literal(gear), fontsize="medium")
    for axis in axes.flat:
        axis.set_axis_off()
    return picture


def calibration(found: Calibration) -> Figure:
    """Its own picture, at the page's width."""
    picture = found.plot()
    picture.suptitle("")
    picture.set_size_inches(WIDTH, 0.5 + 1.9 * picture.axes[0].get_gridspec().nrows)
    return picture


def fleet(units: Sequence[Examination], risk: float) -> Figure:
    """Each unit's interval, at the page's width."""
    picture = plot_fleet([each.rul for each in units if each.rul], [each.unit_id or "" for each in units], risk)
    picture.set_figwidth(WIDTH)
    return picture
