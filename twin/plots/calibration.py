"""Measured spectra beside the twin's, and the paths that calibration fitted."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from geartwin.plots.style import BLUE, GREY, ORANGE, figure, literal
from geartwin.simulation.spec import units

if TYPE_CHECKING:
    from geartwin.diagnosis.sizing.fitting import FaultSize
    from geartwin.identification.calibration import Calibration
    from geartwin.identification.calibration.result import Spectra

_MOST_CHANNELS = 8


def plot_calibration(found: "Calibration") -> Figure:
    """A row for each channel: a fitted recording, one that was kept out, and the path with the ensemble's."""
    scores = {name: score for name, score in (("fitted", found.fit), ("kept out", found.validation)) if score}
    channels = found.channels[:_MOST_CHANNELS]
    picture, axes = figure(len(channels), len(scores) + 1, sharex="col")
    for row, channel in enumerate(channels):
        for axis, (name, score) in zip(axes[row], scores.items(), strict=False):
            spectra = score.spectra
            draw_fit(axis, spectra, row)
            axis.set_ylabel(f"{literal(channel)}, dB re 1 m/s²")
            if row == 0:
                errors = f"{name}: {score.before_db:.1f} → {score.after_db:.1f} dB"
                axis.set_title(f"{errors}; shown at {literal(spectra.condition.text())}", fontsize=10)
        for number, member in reversed(list(enumerate(found.ensemble))):
            path = next(sensor.path for sensor in member.sensors if sensor.name == channel)
            if path and (curve := path.by_frequency):
                style = {"color": ORANGE} if number == 0 else {"color": GREY, "alpha": 0.4, "linewidth": 0.7}
                axes[row, -1].semilogx(curve.at, curve.levels, **style)
        axes[row, -1].set_ylabel("gain, dB")
    axes[0, 0].legend(frameon=False, fontsize=8, ncols=3)
    axes[0, -1].set_title("fitted path, and the ensemble's", fontsize=10)
    for axis in axes[-1]:
        axis.set_xlabel("frequency, Hz")
        axis.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}", minor_formatter=NullFormatter())
    picture.suptitle(f"Calibration of {literal(found.gearbox.name)}")
    return picture


def draw_fit(axis: Any, spectra: "Spectra", row: int) -> None:
    """One channel's measured spectrum, and the twin's before and after calibration."""
    for levels, label, colour, alpha in (
        (spectra.before, "before", GREY, 0.45),
        (spectra.measured, "measured", BLUE, 1.0),
        (spectra.after, "twin", ORANGE, 0.8),
    ):
        axis.semilogx(spectra.frequencies, levels[row], color=colour, linewidth=0.7, alpha=alpha, label=label)
    axis.set_ylim(np.quantile(spectra.measured[row], 0.02) - 15, spectra.measured[row].max() + 10)


def plot_fault_size(found: "FaultSize") -> Figure:
    """The likelihood of each size, with the 90 % interval."""
    picture, ((axis,),) = figure()
    unit = found.quantity.usual
    scale = units.scale(unit, found.quantity.si)
    axis.semilogx(found.sizes / scale, found.likelihoods, color=BLUE)
    axis.axvspan(
        max(found.low, found.sizes[0]) / scale,
        found.high / scale,
        color=BLUE,
        alpha=0.15,
        linewidth=0,
        label="90 % interval",
    )
    axis.set(xlabel=f"{found.fault.size_key}, {units.typeset(unit)}", ylabel="relative likelihood")
    axis.set_title(f"{found.fault.kind.replace('_', ' ')} on {literal(found.fault.gear)}")
    axis.legend(frameon=False)
    return picture
