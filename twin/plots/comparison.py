"""Diagnosis methods side by side."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from geartwin.diagnosis.evaluation.comparison import Comparison, MethodResult
from geartwin.plots.style import COLOURS, GREY, figure, literal

_ACCURACIES = ("detection", "gear", "kind", "severity", "case")
_MARKERS, _LINES = "os^D", ("-", "--", ":", "-.")


def plot_comparison(comparison: Comparison) -> Figure:
    """Accuracies over all seeds; the first seed's ROC curves and reliability; confusion summed over the seeds."""
    rows = 1 + math.ceil(len(comparison.results) / 3)
    picture, axes = figure(rows, 3, size=(15, 0.8 + 4.4 * rows))
    accuracy, roc, reliability = axes[0]
    measures = [measure for measure in _ACCURACIES if math.isfinite(comparison.chance[measure])]
    places = np.arange(len(measures))
    for index, (name, result) in enumerate(comparison.results.items()):
        cycle = index // len(COLOURS) % len(_MARKERS)
        look = {"color": COLOURS[index % len(COLOURS)], "marker": _MARKERS[cycle], "linestyle": _LINES[cycle]}
        values = 100 * np.array([result.values(measure) for measure in measures])
        shifted = places + 0.7 * ((index + 0.5) / len(comparison.results) - 0.5)
        accuracy.plot(shifted, values.mean(axis=1), **look | {"linestyle": ""})
        accuracy.vlines(shifted, values.min(axis=1), values.max(axis=1), color=look["color"])
        scores = result.runs[0].scores
        roc.plot(*100 * scores.roc, **look | {"marker": ""})
        reliability.plot(*100 * scores.reliability[:2], **look, markersize=4, linewidth=1, label=name)
    chance = [100 * comparison.chance[measure] for measure in measures]
    accuracy.hlines(chance, places - 0.4, places + 0.4, color="black", linewidth=0.8, label="one answer always")
    accuracy.set(xticks=places, xticklabels=measures, ylabel="right, %", ylim=(-3, 103), title="Accuracy")
    roc.set(xlabel="false alarms, %", ylabel="faults found, %", title="ROC")
    reliability.set(xlabel="stated probability, %", ylabel="right, %", title="Calibration")
    for axis in (roc, reliability):
        axis.plot([0, 100], [0, 100], color=GREY, linewidth=0.6, zorder=0)
    picture.legend(loc="outside upper left", ncols=7, frameon=False, title=comparison.title, alignment="left")

    for axis in axes[1:].flat[len(comparison.results) :]:
        axis.remove()
    for axis, (name, result) in zip(axes[1:].flat, comparison.results.items(), strict=False):
        _confusion(axis, name, result)
    return picture


def _confusion(axis: Any, name: str, result: MethodResult) -> None:
    tables = [run.scores.confusion for run in result.runs]
    truths = list(dict.fromkeys(truth for table in tables for truth in table))
    answers = list(dict.fromkeys([*truths, *(answer for table in tables for row in table.values() for answer in row)]))
    counts = np.array(
        [[sum(table.get(truth, {}).get(answer, 0) for table in tables) for answer in answers] for truth in truths]
    )
    shares = counts / counts.sum(axis=1, keepdims=True)
    axis.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.6 else "black"
        axis.text(column, row, counts[row, column], ha="center", va="center", color=colour, fontsize=8)
    axis.set_xticks(range(len(answers)), map(_label, answers), rotation=35, ha="right", fontsize=8)
    axis.set_yticks(range(len(truths)), map(_label, truths), fontsize=8)
    axis.set(title=name, xlabel="answer", ylabel="truth")
    axis.grid(False)


def _label(case: str) -> str:
    return literal(case if len(case) <= 40 else f"{case[:24]}…{case[-15:]}")
