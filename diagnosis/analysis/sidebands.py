"""The sidebands of each mesh, ranked by the shaft that makes them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from geartwin.diagnosis.analysis.gear_averages import GearAverage
from geartwin.diagnosis.analysis.gear_indicators import mesh_amplitudes
from geartwin.diagnosis.analysis.lines import shaft_names
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

_EACH_SIDE = 2


@dataclass(frozen=True)
class Sidebands:
    """The two lines on each side of a gear's mesh line, at its own spacing, with all channels' power summed.

    `amplitude` is their RMS in m/s². `level_db` relates it to the mesh line, and `lead_db` to the strongest sidebands
    of any other shaft.
    """

    gear: str
    shaft: str
    amplitude: float
    level_db: float
    lead_db: float


def ranked_sidebands(averages: Mapping[str, GearAverage], gearbox: Gearbox) -> tuple[Sidebands, ...]:
    """Strongest first. A line that a faster shaft or another mesh explains does not count, nor a mesh out of band.

    A gear that is held is left out: planets that pass the sensor make its sidebands in a healthy stage too.
    """
    motion, found = kinematics(gearbox), {}
    shafts = shaft_names(motion)
    for gear, average in averages.items():
        amplitudes = np.linalg.norm(average.spectrum, axis=0)
        distances = np.abs(np.arange(len(amplitudes)) - average.teeth)
        near = amplitudes[average.in_residual & (distances <= _EACH_SIDE)]
        if len(amplitudes) > average.teeth + _EACH_SIDE and len(near) and motion.gears[gear].rotation != 0:
            mesh = np.linalg.norm(mesh_amplitudes(averages, gearbox, gear)[:, :1])
            found[gear] = shafts[motion.gears[gear].order], math.sqrt(np.mean(near**2)), mesh
    ranked = []
    for gear, (shaft, amplitude, mesh) in found.items():
        rival = max((other[1] for other in found.values() if other[0] != shaft), default=math.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            level, lead = (20 * np.log10(amplitude / np.array([mesh, rival]))).tolist()
        ranked.append(Sidebands(gear, shaft, amplitude, level, lead))
    return tuple(sorted(ranked, key=lambda sidebands: -sidebands.amplitude))
