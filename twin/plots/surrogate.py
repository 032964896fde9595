"""A surrogate over its range of speeds."""

import numpy as np
from matplotlib.figure import Figure

from geartwin.identification.surrogate.model import Surrogate
from geartwin.plots.style import GREY, figure, literal
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.units import RPM

_HARMONICS = 5


def plot_surrogate(surrogate: Surrogate) -> Figure:
    """For each channel at the middle torque and the least severity: the first mesh's harmonics, and the background."""
    (slow, light, severity), (fast, heavy, _) = surrogate.range.lowest, surrogate.range.highest
    speeds, torque = np.linspace(slow, fast, 120), (light + heavy) / 2
    models = [surrogate.at(speed, torque, severity) for speed in speeds]
    mesh = float(kinematics(surrogate.gearbox).stages[0].mesh_order)
    picture, axes = figure(len(surrogate.channels), 2, size=(11, 0.8 + 2.8 * len(surrogate.channels)))
    for channel, (lines, background) in enumerate(axes):
        for harmonic in range(1, _HARMONICS + 1):
            for line in np.flatnonzero(np.isclose(surrogate.lines.orders, harmonic * mesh)):
                amplitudes = [abs(model.amplitudes[channel, line]) or np.nan for model in models]
                lines.semilogy(speeds / RPM, amplitudes, label=f"{harmonic} × mesh")
        lines.set(xlabel="speed, rpm", ylabel=f"{literal(surrogate.channels[channel])}, m/s²")
        for model, style in ((models[0], {"color": GREY}), (models[-1], {})):
            size = 8 * model.ar.shape[1]
            frequencies, label = np.fft.rfftfreq(size, 1 / model.sample_rate), f"{model.speed / RPM:.0f} rpm"
            background.semilogy(frequencies, model.background(size)[channel], linewidth=1, label=label, **style)
        background.set(xlabel="frequency, Hz", ylabel="AR background, (m/s²)²/Hz")
    for axis in axes[0]:
        axis.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=_HARMONICS, columnspacing=1)
    picture.suptitle(literal(f"{surrogate.gearbox.name} at {torque:.3g} N·m"), fontsize="medium")
    return picture
