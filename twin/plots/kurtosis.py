"""The steps of the spectral-kurtosis method, and its adaptation."""

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from geartwin.diagnosis.kurtosis.adaptation import Adaptation
from geartwin.diagnosis.kurtosis.tooth_map import ToothMap
from geartwin.plots.style import BLUE, RED, figure


def plot_tooth_map(found: ToothMap) -> Figure:
    """Each realisation's spectral kurtosis; then its envelope, anomalies and damaged teeth, as rows of maps."""
    count, teeth = found.damaged.shape
    picture, axes = figure(2, 2, (11, 6.5))
    kurtosis, *maps = axes.flat
    kurtosis.plot(found.harmonics / teeth, found.kurtosis.T, color=BLUE, linewidth=0.6, alpha=0.5)
    kurtosis.axhline(found.threshold, color=RED, linestyle="--", linewidth=0.8)
    kurtosis.set(xlabel="multiple of the mesh frequency")
    kurtosis.set_title(f"Spectral kurtosis, resolution {found.resolution:g} × mesh", loc="left")
    flags = {"cmap": ListedColormap(["#e8edf2", RED]), "vmax": 1}
    titles = ("Squared envelope, (m/s²)²", "Single anomalies", f"Majority map: {found.share:.0%} marked")
    for axis, title, values in zip(maps, titles, (found.envelope, found.anomalies, found.damaged), strict=True):
        style = flags if values.dtype == bool else {}
        image = axis.imshow(values, aspect="auto", extent=(0.5, teeth + 0.5, count + 0.5, 0.5), vmin=0, **style)
        axis.set(xlabel="tooth", ylabel="realisation")
        axis.set_title(title, loc="left")
        axis.grid(False)
        axis.locator_params(integer=True)
        if not style:
            picture.colorbar(image, ax=axis)
    maps[-1].plot(found.teeth, [count] * len(found.teeth), "o", color="white", label="above healthy, same filter")
    maps[-1].legend(loc="lower right", bbox_to_anchor=(1, 1), facecolor=RED, labelcolor="white", fontsize=8)
    return picture


def plot_adaptation(adaptation: Adaptation) -> Figure:
    """The predicted probability of correct diagnosis, the pairs that were tried, and the choice."""
    picture, ((axis,),) = figure(size=(7.5, 5))
    chosen, (rows, columns) = adaptation.detector, np.nonzero(np.isfinite(adaptation.verified))
    image = axis.pcolormesh(adaptation.thresholds, adaptation.resolutions, adaptation.predicted, vmin=0.5, vmax=1)
    picture.colorbar(image, label="predicted probability of correct diagnosis")
    axis.plot(adaptation.thresholds[columns], adaptation.resolutions[rows], "k.", markersize=3)
    axis.plot(chosen.threshold, chosen.resolution, "*", color=RED, markersize=13)
    axis.set(xlabel="threshold", ylabel="resolution, × mesh frequency", yscale="log")
    axis.set_yticks([tick for tick in (0.5, 1, 2, 4, 8) if tick <= 1.05 * adaptation.resolutions.max()])
    axis.yaxis.set(major_formatter="{x:g}", minor_formatter="")
    axis.set_title(f"{len(rows)} pairs tried; the choice is {adaptation.correct:.1%} correct", loc="left")
    return picture
