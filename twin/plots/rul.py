"""Remaining life: trends with their forecasts, the chance of failure, and estimates over a life."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from geartwin.plots.style import BLUE, GREY, ORANGE, RED, figure, literal
from geartwin.prognosis.comparison import RulComparison
from geartwin.prognosis.rul import BAND, Distribution, Rul, Trend
from geartwin.simulation.spec.units import HOUR

_MOST_BARS = 40


def plot_rul(rul: Rul) -> Figure:
    """Each trend with its forecast and, if there is an estimate, the chance of having failed, on one axis of age."""
    remaining = None if rul.status == "past_threshold" else rul.remaining
    picture, axes = figure(max(len(rul.trends) + bool(remaining), 1), sharex=True)
    unit, label = _time_axis(rul)
    for axis, trend in zip(axes.flat, rul.trends, strict=False):
        draw_trend(axis, trend, unit)
    bottom = axes.flat[-1]
    if remaining:
        draw_chance(bottom, rul.age, remaining, unit)
        first = min((trend.ages[0] for trend in rul.trends if len(trend.ages)), default=rul.age)
        last = rul.age + remaining.outlook
        if last > first:
            bottom.set_xlim((first - 0.02 * (last - first)) / unit, last / unit)
    bottom.set_xlabel(f"age{label}")
    title = rul.summary() if rul.unit_id is None else f"{rul.unit_id}: {rul.summary()}"
    picture.suptitle(literal(textwrap.fill(title.replace(" h", "\xa0h"), 80)), fontsize="medium")
    return picture


def plot_rul_over_time(estimates: Sequence[Rul], life: float | None = None) -> Figure:
    """The median and 90 % interval after every reading, with the truth if the life is known."""
    picture, ((axis,),) = figure(size=(7, 4))
    unit, label = _time_axis(estimates[0])
    ages = np.array([each.age for each in estimates]) / unit
    medians = np.array([each.median for each in estimates], float) / unit
    low, high = (np.array([each.latest_stop(risk) for each in estimates], float) / unit for risk in BAND[::2])
    axis.fill_between(ages, low, high, color=BLUE, alpha=0.2, linewidth=0, label="90 % interval")
    axis.plot(ages, medians, ".-", color=BLUE, markersize=3, label="median")
    if (beyond := np.isnan(medians) & np.isfinite(high)).any():
        top = {"transform": axis.get_xaxis_transform(), "markersize": 4, "label": "median beyond the horizon"}
        axis.plot(ages[beyond], np.full(beyond.sum(), 0.98), "^", color=BLUE, **top)
    if life is not None:
        axis.plot([ages[0], life / unit], [life / unit - ages[0], 0], "--", color=GREY, label="truth")
    usual = np.quantile(np.nan_to_num(medians), 0.9) if life is None else life / unit - ages[0]
    axis.set(xlabel=f"age{label}", ylabel=f"remaining life{label}", ylim=(0, 1.6 * usual or None))
    axis.legend(frameon=False)
    return picture


def plot_fleet(answers: Sequence[Rul], labels: Sequence[str], risk: float = 0.05) -> Figure:
    """A bar for each answer's 90 % interval, from the top down. Of many, only the first are drawn."""
    shown = answers[:_MOST_BARS]
    picture, ((axis,),) = figure(size=(7.5, 1.4 + 0.28 * len(shown)))
    unit, label = _time_axis(shown[0])
    for row, answer in enumerate(shown):
        if answer.remaining is None or answer.status == "past_threshold":
            axis.annotate(
                answer.status.replace("_", " "), (0, row), (4, 0), textcoords="offset points", va="center", color=RED
            )
            continue
        low, median, high, stop = ((answer.latest_stop(share) or 0.0) / unit for share in (*BAND, risk))
        axis.plot(
            [low, high], [row, row], color=BLUE, alpha=0.35, linewidth=7, solid_capstyle="butt", label="90 % interval"
        )
        axis.plot(median, row, "o" if answer.median is not None else ">", color=BLUE, label="median")
        axis.plot(stop, row, "|", color=RED, markersize=12, label=f"latest stop at {100 * risk:g} % risk")
    axis.set_yticks(range(len(shown)), [literal(textwrap.shorten(each, 50)) for each in labels[: len(shown)]])
    axis.set(xlabel=f"remaining life{label}", xlim=(0, None), ylim=(len(shown) - 0.4, -0.6))
    if len(shown) < len(answers):
        axis.set_title(f"The first {len(shown)} of {len(answers)}", fontsize="medium")
    if axis.lines:
        picture.legend(handles=axis.lines[:3], loc="outside upper center", ncols=3, frameon=False)
    return picture


def plot_comparison(comparison: RulComparison) -> Figure:
    """For each model, every unit's median RUL against its age, both as shares of its life."""
    count = len(comparison.units)
    picture, axes = figure(1, count, size=(1 + 3.4 * count, 3.8), sharey=True)
    for axis, (name, units) in zip(axes.flat, comparison.units.items(), strict=True):
        axis.fill_between([0, 1], [0.8, 0], [1.2, 0], color=GREY, alpha=0.25, linewidth=0, label="truth ± 20 %")
        for estimates, life in units[:_MOST_BARS]:
            points = np.array([(each.age, each.median) for each in estimates], float) / life
            axis.plot(*points.T, color=BLUE, linewidth=0.8, alpha=0.7)
        axis.set(xlabel="age, of life", xlim=(0, 1), ylim=(0, 1.5))
        axis.set_title(f"{literal(name)}: {100 * comparison.scores[name].mean_error:.1f} % off", fontsize="medium")
        for scale in (axis.xaxis, axis.yaxis):
            scale.set_major_formatter(PercentFormatter(1))
    axes[0, 0].set_ylabel("median RUL, of life")
    axes[0, 0].legend(frameon=False)
    return picture


def _time_axis(rul: Rul) -> tuple[float, str]:
    return (HOUR, ", h") if rul.in_seconds else (1.0, "")


def draw_chance(axis: Axes, age: float, remaining: Distribution, unit: float) -> None:
    """The chance of having failed, against time in `unit`, which is `age` now."""
    axis.plot((age + np.append(0, remaining.times)) / unit, np.append(0, remaining.probabilities), color=ORANGE)
    axis.set(ylabel="chance of having failed", ylim=(0, 1.02))
    axis.yaxis.set_major_formatter(PercentFormatter(1))


def draw_trend(axis: Axes, trend: Trend, unit: float) -> None:
    """Its history, threshold and forecast, against age in `unit`."""
    axis.plot(trend.ages / unit, trend.values, ".-", color=BLUE, markersize=4, linewidth=0.7, label="so far")
    if trend.band is not None:
        axis.fill_between(trend.ages / unit, trend.band[0], trend.band[-1], color=BLUE, alpha=0.2, linewidth=0)
    if trend.threshold is not None:
        axis.axhline(trend.threshold, color=RED, linestyle="--", linewidth=1, label="threshold")
        # A forecast may run off without bound past the threshold.
        low, high = np.min(trend.values, initial=trend.threshold), np.max(trend.values, initial=trend.threshold)
        if high > low:
            axis.set_ylim(low - 0.08 * (high - low), high + 0.15 * (high - low))
    if trend.forecast is not None and trend.forecast_ages is not None:
        ages, (lower, median, upper) = trend.forecast_ages / unit, trend.forecast
        axis.fill_between(ages, lower, upper, color=ORANGE, alpha=0.25, linewidth=0)
        axis.plot(ages, median, color=ORANGE, label="forecast, 90 %")
    axis.set_ylabel(literal(trend.name))
    axis.legend(frameon=False, loc="best")
