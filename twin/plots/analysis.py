"""One recording's spectra, cepstrum and synchronous averages."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from geartwin.diagnosis.analysis.lines import Line, bearing_defects, shaft_names
from geartwin.diagnosis.analysis.recording import Analysis
from geartwin.diagnosis.analysis.spectra import Spectrum
from geartwin.plots.style import BLUE, COLOURS, GREEN, GREY, figure, literal
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.kinematics import kinematics

_COLOURS = dict(zip(("bearing sideband", "sideband", "shaft", "mesh", "bearing", "unknown"), COLOURS, strict=True))
_LABELS = 7


def plot_analysis(analysis: Analysis, channel: str | None = None) -> Figure:
    """Spectra and cepstrum on the left; each shaft's average, with its difference signal, on the right."""
    channel = channel or max(analysis.rms, key=analysis.rms.__getitem__)
    if channel not in analysis.channels:
        raise InputError(f'{analysis.name} has no channel "{channel}". {suggest(channel, analysis.channels)}')
    index, motion = analysis.channels.index(channel), kinematics(analysis.gearbox)
    names = shaft_names(motion)
    shafts = {names[motion.gears[gear].order]: average for gear, average in analysis.averages.items()}
    picture, axes = figure(max(len(shafts), 3), 2, (13, max(8.5, 2.0 * len(shafts))), width_ratios=(3, 2))
    orders, envelope, rahmonics = axes[:3, 0]
    for unused in (*axes[3:, 0], *axes[len(shafts) :, 1]):
        unused.set_visible(False)
    speed = f" at {analysis.speed_rpm:.1f} rpm" if analysis.speed_rpm else ""
    picture.suptitle(literal(f"{analysis.name}: {channel}{speed}"), x=0.01, ha="left", weight="bold")

    draw_spectra(orders, envelope, analysis, channel)

    cepstrum = analysis.cepstrum
    shown = (cepstrum.turns > 0.3 / max(names)) & (cepstrum.turns < 2.3 / min(names))
    rahmonics.plot(cepstrum.turns[shown], cepstrum.values[index, shown], color=BLUE, linewidth=0.6)
    for order, name in names.items():
        if np.isfinite(height := cepstrum.peak(float(order))[index]):
            _label(rahmonics, name, float(1 / order), height, GREEN)
    rahmonics.set(xlabel="quefrency, turns of the input shaft")
    rahmonics.margins(x=0, y=0.15)
    rahmonics.set_title("Cepstrum", loc="left")

    for axis, (name, average) in zip(axes[:, 1], shafts.items(), strict=False):
        degrees = 360 * np.arange(average.samples) / average.samples
        axis.plot(degrees, average.average[index], color=GREY, linewidth=0.5, alpha=0.6, label="average")
        axis.plot(degrees, average.difference[index], color=BLUE, linewidth=0.5, label="difference")
        axis.set(xlabel="angle, degrees", ylabel="m/s²", xlim=(0, 360), xticks=range(0, 361, 60))
        fm4 = analysis.indicators.gears[average.gear]["fm4"][index]
        axis.set_title(literal(f"{name}: {average.turns:.0f} turns, FM4 {fm4:.2f}"), loc="left")
        axis.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=2, frameon=False, fontsize=8)
    return picture


def draw_spectra(orders: Any, envelope: Any, analysis: Analysis, channel: str) -> None:
    """A channel's order spectrum and envelope spectrum on these two axes, with their lines named."""
    index, motion = analysis.channels.index(channel), kinematics(analysis.gearbox)
    names = shaft_names(motion)
    top = 4.4 * max(float(stage.mesh_order) for stage in motion.stages)
    _draw(orders, analysis.spectrum, index, [line for line in analysis.lines if line.channel == channel], top)
    orders.set(ylabel="amplitude, m/s²", yscale="log")
    orders.set_ylim(orders.get_ylim()[1] * 1e-4, orders.get_ylim()[1] * 6)
    orders.set_title("Order spectrum", loc="left")
    top = 2.4 * max([*(defect.order for defect in bearing_defects(analysis.gearbox)), 4 * float(max(names))])
    _draw(
        envelope, analysis.envelope, index, [line for line in analysis.envelope_lines if line.channel == channel], top
    )
    envelope.set(ylabel="share of the mean", ylim=(0, 1.4 * envelope.get_ylim()[1]))
    envelope.set_title("Spectrum of the squared envelope", loc="left")


def _draw(axis: Any, spectrum: Spectrum, index: int, lines: Iterable[Line], top: float) -> None:
    top = min(top, spectrum.orders[-1])
    shown = spectrum.orders <= top
    axis.plot(spectrum.orders[shown], spectrum.amplitudes[index, shown], color=BLUE, linewidth=0.5)
    axis.set(xlabel="order of the input shaft", xlim=(0, top))
    labelled: list[float] = []
    for line in sorted(lines, key=lambda line: line.kind not in ("mesh", "bearing")):
        if line.order <= top:
            axis.plot(line.order, line.amplitude, ".", color=_COLOURS[line.kind], markersize=5)
            clear = all(abs(line.order - other) > top / 8 for other in labelled)
            if clear and line.kind != "unknown" and len(labelled) < _LABELS:
                name = (
                    line.name.replace(" = ", "\n")
                    .replace(" at ", "\nat ")
                    .replace("mesh ", "mesh\n")
                    .replace(", ", "\n")
                )
                _label(axis, name, line.order, line.amplitude, _COLOURS[line.kind], line.order < top / 20)
                labelled.append(line.order)


def _label(axis: Any, text: str, x: float, y: float, colour: str, at_edge: bool = False) -> None:
    align = "left" if at_edge else "center"
    axis.annotate(literal(text), (x, y), (0, 4), textcoords="offset points", ha=align, fontsize=7, color=colour)
