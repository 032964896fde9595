"""One recording's diagnosis, and a series of them."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from geartwin.diagnosis.result import FAULTY, HEALTHY, Diagnosis
from geartwin.plots.style import BLUE, GREEN, GREY, RED, figure, literal
from geartwin.simulation.spec.units import HOUR

if TYPE_CHECKING:
    from geartwin.diagnosis.series import Entry, Series

_ANSWERS = 5
_MOST_UNITS = 6


def plot_diagnosis(diagnosis: Diagnosis) -> Figure:
    """A panel for the probabilities, one for the departures, and one for each gear."""
    panels = 1 + bool(diagnosis.departures) + len(diagnosis.teeth)
    picture, axes = figure(
        (panels + 1) // 2, min(panels, 2), (11 if panels > 1 else 7, 0.6 + 2.6 * ((panels + 1) // 2))
    )
    places = iter(axes.flat)
    answers = sorted(diagnosis.probabilities.items(), key=lambda item: -item[1])[:_ANSWERS]
    axis = next(places)
    _draw_bars(
        axis, {name: 100 * share for name, share in answers}, [GREEN if name == HEALTHY else RED for name, _ in answers]
    )
    axis.set(xlabel="probability, %", xlim=(0, 100))
    if diagnosis.departures:
        axis = next(places)
        _draw_bars(axis, diagnosis.departures, [RED if abs(z) > 3 else GREY for z in diagnosis.departures.values()])
        axis.set(xlabel="from healthy, standard deviations")
    for gear in diagnosis.teeth:
        draw_teeth(next(places), diagnosis, gear)
    for axis in places:
        axis.set_visible(False)
    title = ", ".join(filter(None, [diagnosis.hedged_verdict, diagnosis.size_text()]))
    picture.suptitle(literal(f"{diagnosis.name}: {title}"))
    return picture


def draw_teeth(axis: Any, diagnosis: Diagnosis, gear: str) -> None:
    """What is new at each tooth of one gear, on the scale of the gear that has most."""
    power = diagnosis.teeth[gear]
    axis.bar(np.arange(len(power)) + 1, power, color=RED if gear == diagnosis.gear else BLUE)
    top = max(4.0, *(1.05 * max(each) for each in diagnosis.teeth.values()))
    axis.set(xlabel=literal(f"tooth of {gear}"), ylabel="new power, over the mean", ylim=(0, top))


def _draw_bars(axis: Any, values: dict[str, float], colours: list[str]) -> None:
    axis.barh(range(len(values)), list(values.values()), color=colours)
    axis.set_yticks(range(len(values)), [literal(name) for name in values], fontsize=8)
    axis.invert_yaxis()


def plot_series(series: "Series") -> Figure:
    """A panel for each unit, those with an alarm first."""
    units = sorted(series.units.items(), key=lambda item: not any(entry.alarm for entry in item[1]))[:_MOST_UNITS]
    picture, axes = figure(max(len(units), 1))
    for axis, (name, entries) in zip(axes.flat, units, strict=False):
        draw_scores(axis, entries)
        axis.set_title(literal(name or ""), loc="left")
    return picture


def draw_scores(axis: Any, entries: "list[Entry]") -> None:
    """One unit's scores, against age if it is known."""
    aged = all(entry.age is not None for entry in entries)
    places = np.array([(entry.age or 0) / HOUR if aged else entry.index + 1 for entry in entries])
    for state, colour in ((HEALTHY, GREEN), (FAULTY, RED)):
        pairs = zip(places, (entry.diagnosis for entry in entries), strict=True)
        if points := [(place, each.score) for place, each in pairs if each and each.state == state]:
            axis.plot(*zip(*points, strict=True), "o", markersize=4, color=colour, label=state)
    if any(alarms := [entry.alarm for entry in entries]):
        across = axis.get_xaxis_transform()
        axis.fill_between(places, 0, 1, where=alarms, transform=across, color=RED, alpha=0.12, label="alarm")
    for number, place in enumerate(places[[entry.maintenance for entry in entries]]):
        axis.axvline(place, color=GREY, linestyle="--", label=None if number else "maintenance")
    axis.set(xlabel="age, h" if aged else "recording", ylabel="departure from health")
    if axis.get_legend_handles_labels()[0]:
        axis.legend(fontsize=8)
