"""The report's pictures, each as wide as the page."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from matplotlib.ticker import LogLocator, NullLocator

from geartwin.diagnosis.analysis.recording import Analysis
from geartwin.diagnosis.result import Diagnosis
from geartwin.identification.calibration import Calibration
from geartwin.plots.analysis import draw_spectra
from geartwin.plots.calibration import draw_fit
from geartwin.plots.diagnosis import draw_scores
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
    "fm4": "FM4",
}
_ABOVE: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 0.96), "frameon": False}
_MAPS_IN_A_ROW = 5
_MOST_CHANNELS = 4


def forecast(rul: Rul, lead: Trend | None, risk: float) -> Figure:
    """The damage that ends the life, beside the chance of having passed its limit."""
    remaining = None if rul.status == "past_threshold" else rul.remaining
    picture, (axes,) = figure(1, bool(lead) + bool(remaining), (WIDTH, 2.7))
    if lead:
        _trend(axes[0], lead, rul)
    if remaining:
        chance = axes[-1]
        draw_chance(chance, 0.0, remaining, HOUR)
        chance.set(xlabel="further running, h", xlim=(0, remaining.outlook / HOUR))
        marks = [(risk, f"{100 * risk:g} % risk", RED)]
        if risk < 0.4:  # else the two labels would collide
            marks.append((0.5, "median", GREY))
        for share, name, colour in marks:
            if (time := rul.quantile(share)) is not None:
                chance.plot(time / HOUR, share, "o", color=colour, markersize=5)
                left = time > 0.35 * remaining.outlook
                place = {"xytext": (-7, 5) if left else (22, -4), "ha": "right" if left else "left", "color": colour}
                chance.annotate(f"{name}: {rul.text(time)}", (time / HOUR, share), textcoords="offset points", **place)
    return picture


def other_forecasts(trends: Sequence[Trend], rul: Rul) -> Figure:
    """The health index, and each further kind of damage."""
    columns = min(len(trends), 2)
    rows = math.ceil(len(trends) / columns)
    picture, axes = figure(rows, columns, (WIDTH, 2.5 * rows))
    for axis, trend in zip(axes.flat, trends, strict=False):
        _trend(axis, trend, rul)
    for unused in axes.flat[len(trends) :]:
        unused.set_visible(False)
    return picture


def _trend(axis: Any, trend: Trend, rul: Rul) -> None:
    over = rul.status == "past_threshold"
    draw_trend(axis, replace(trend, forecast=None) if over else trend, HOUR)
    axis.axvline(rul.age / HOUR, color=GREY, linewidth=0.8, linestyle=":")
    axis.set_xlabel("age, h")


def scores(unit: Examination) -> Figure:
    """Each recording's departure from health, and the alarm."""
    picture, ((axis,),) = figure(size=(WIDTH, 1.7))
    draw_scores(axis, [entry for entry in unit.series.entries if entry.diagnosis or entry.maintenance])
    axis.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    axis.set_ylabel("departure")
    return picture


def trends(unit: Examination, channel: str) -> Figure:
    """Indicators over the recordings. Only those that can be compared with the latest are joined."""
    dated = all(each.age is not None for each in unit.measurements)
    places = {id(each): (each.age or 0) / HOUR if dated else number for number, each in enumerate(unit.measurements, 1)}
    shown = [each for each in unit.usable if each.indicators and channel in each.indicators.channels]
    x = np.array([places[id(each)] for each in shown])
    like = np.array([each.condition == shown[-1].condition for each in shown])
    picture, (axes,) = figure(1, 1 + len(_GEAR_TRENDS), (WIDTH, 2.4), sharex=True)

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
    picture, ((orders,), (envelope,)) = figure(2, 1, (WIDTH, 4.2), height_ratios=(5, 3))
    draw_spectra(orders, envelope, latest, channel)
    if earlier:
        orders.autoscale(False)
        then, index = earlier.spectrum, earlier.channels.index(channel)
        shown = then.orders <= orders.get_xlim()[1]
        drawn = orders.plot(then.orders[shown], then.amplitudes[index, shown], color=ORANGE, linewidth=0.5, zorder=1.8)
        orders.legend([*drawn, orders.lines[0]], ["earlier", "latest"], ncols=2, **_ABOVE)
    _plain_log(orders.yaxis)
    for axis in (orders, envelope):
        axis.set_title(axis.get_title("left"), loc="left", fontsize="medium")
    return picture


def tooth_levels(unit: Examination, channel: str) -> dict[str, Array]:
    """Each tooth's power over its gear's mean: the diagnosis's own, or else that of the difference signal."""
    if unit.finding and unit.finding.teeth:
        return {gear: np.array(power) for gear, power in unit.finding.teeth.items()}
    assert unit.latest
    levels = {}
    for gear, average in unit.latest.averages.items():
        squares = average.difference[unit.latest.channels.index(channel)] ** 2
        teeth = np.arange(len(squares)) * average.teeth // len(squares)
        power = np.bincount(teeth, squares, average.teeth) / np.maximum(np.bincount(teeth, None, average.teeth), 1)
        levels[gear] = power / max(power.mean(), np.finfo(float).tiny)
    return levels


def tooth_maps(levels: dict[str, Array], found: Diagnosis | None) -> Figure:
    """Each gear as a ring of teeth, whose heights are their levels. All share one scale."""
    columns = min(len(levels), _MAPS_IN_A_ROW)
    rows = math.ceil(len(levels) / columns)
    picture, axes = figure(rows, columns, (WIDTH, 2.3 * rows))
    scale = 0.85 / max(4.0, *(each.max() for each in levels.values()))
    for axis, (gear, own) in zip(axes.flat, levels.items(), strict=False):
        angles = 2 * np.pi * (np.arange(len(own))[:, None] + (0.1, 0.25, 0.75, 0.9)) / len(own)
        corners = (1 + (0.03 + scale * own[:, None]) * (0, 1, 1, 0)) * 1j * np.exp(-1j * angles)
        blamed = found.tooth if found and found.gear == gear else None
        colours = [RED if tooth == blamed else BLUE for tooth in range(1, len(own) + 1)]
        axis.add_collection(PolyCollection(list(np.dstack([corners.real, corners.imag])), color=colours, linewidth=0))
        axis.add_patch(Circle((0, 0), 1, facecolor="#eef2f6", edgecolor=BLUE, linewidth=0.8))
        axis.add_patch(Circle((0, 0), 1.03 + scale, fill=False, color="black", linewidth=0.5, linestyle=":"))
        highest = f"highest of {len(own)}:\ntooth {own.argmax() + 1}, {own.max():.1f}×"
        axis.text(0, 0, highest, ha="center", va="center", fontsize="x-small")
        axis.set(xlim=(-1.9, 1.9), ylim=(-1.9, 1.9), aspect="equal")
        axis.set_title(literal(gear), fontsize="medium")
    for axis in axes.flat:
        axis.set_axis_off()
    return picture


def calibration(found: Calibration) -> Figure:
    """For each sensor, a recording that was kept out of the fit if there is one, beside the twin's."""
    channels = found.channels[:_MOST_CHANNELS]
    picture, axes = figure(len(channels), 1, (WIDTH, 0.7 + 1.6 * len(channels)), sharex=True)
    for row, (axis, channel) in enumerate(zip(axes.flat, channels, strict=True)):
        draw_fit(axis, (found.validation or found.fit).spectra, row)
        axis.set_title(literal(channel), loc="left", fontsize="medium")
        axis.set_ylabel("dB re 1 m/s²")
        axis.margins(x=0)
    _plain_log(axis.xaxis, (1, 2, 5))
    axis.set_xlabel("frequency, Hz")
    axes[0, 0].legend(ncols=3, **_ABOVE)
    return picture


def _plain_log(scale: Any, steps: tuple[int, ...] = (1,)) -> None:
    """Few ticks, in plain digits: powers of ten take longer to typeset than all else on the page."""
    scale.set_major_locator(LogLocator(subs=steps))
    scale.set_major_formatter("{x:g}")
    scale.set_minor_locator(NullLocator())


def fleet(units: Sequence[Examination], risk: float) -> Figure:
    """Each unit's interval. Where long lives would squeeze the short ones, the scale is logarithmic."""
    answers = [each.rul for each in units if each.rul]
    picture = plot_fleet(answers, [each.unit_id or "" for each in units], risk)
    picture.set_figwidth(WIDTH)
    axis, soonest = picture.axes[0], min(each.median_h or math.inf for each in answers)
    if (longest := axis.get_xlim()[1]) > 10 * soonest:
        first = 10.0 ** math.floor(math.log10(max(soonest, longest / 1e3)))
        ticks = [0, *(tick for tick in first * np.outer(10 ** np.arange(5), (1, 3)).ravel() if tick <= longest)]
        axis.set_xscale("symlog", linthresh=first, linscale=0.3)
        axis.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
        axis.set_xlim(0, 1.1 * longest)
    return picture
