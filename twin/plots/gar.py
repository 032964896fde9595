"""A GAR model beside the signal that it was fitted to."""

import numpy as np
from matplotlib.figure import Figure

from geartwin.identification.gar.model import GarModel
from geartwin.plots.style import BLUE, GREY, ORANGE, RED, figure
from geartwin.simulation.aliases import Array


def plot_gar(model: GarModel, signal: Array) -> Figure:
    """The order spectrum with the model's lines and background, above the residual's autocorrelation."""
    structure, check = model.structure, model.whiteness(signal)
    picture, ((spectrum,), (residual,)) = figure(2, size=(9, 6.2))
    orders = np.fft.rfftfreq(structure.samples, 1 / structure.samples_per_rev)[1:]
    amplitudes = 2 * np.abs(np.fft.rfft(signal))[1:] / structure.samples
    background = model.background(orders)
    spectrum.semilogy(orders, amplitudes, color=GREY, linewidth=0.4, alpha=0.6, label="signal")
    spectrum.semilogy(orders, background, color=BLUE, label="AR background")
    spectrum.semilogy(structure.orders, np.abs(model.lines), ".", color=ORANGE, markersize=4, label="lines")
    spectrum.set(xlabel="order of the input shaft", ylabel="amplitude, m/s²", ylim=(background.min() / 10, None))
    spectrum.set_title(f"GAR({structure.ar_order}, {len(structure.orders)})", loc="left")
    spectrum.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)

    residual.vlines(np.arange(len(check.autocorrelation)) + 1, 0, check.autocorrelation, color=BLUE)
    for sign in (-1, 1):
        residual.axhline(sign * check.bound, color=RED, linestyle="--", linewidth=0.8)
    residual.set(xlabel="lag, samples", ylabel="autocorrelation")
    verdict = f"{'White' if check.white else 'Coloured'} residual (Ljung-Box p = {check.p_value:.2g})"
    residual.set_title(f"{verdict}; {check.share_outside:.0%} of lags exceed the 95 % bound", loc="left")
    return picture
