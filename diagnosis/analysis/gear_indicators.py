"""The condition indicators of one gear, from its synchronous average. docs/analysis.md defines each."""

from collections.abc import Mapping

import numpy as np
from scipy import fft

from geartwin.diagnosis.analysis.gear_averages import GearAverage
from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.stages import PlanetaryStage

GEAR_INDICATORS = (
    *("rms", "peak_to_peak", "crest_factor", "kurtosis", "energy_operator", "residual_rms", "na4"),
    *("difference_rms", "fm4", "m6a", "m8a", "energy_ratio", "mesh_amplitude", "fm0", "modulation_rms", "nb4"),
    *("sideband_energy_ratio", "sideband_level_factor", "sideband_index", "ci1", "ci2"),
)
_SIDEBANDS = 6
_ENVELOPE_SAMPLES = 16
"""For each line of the band about the mesh. An envelope has corners, so it needs far more than Nyquist's two."""


def gear_indicators(averages: Mapping[str, GearAverage], gearbox: Gearbox, gear: str) -> dict[str, Array]:
    """Each of `GEAR_INDICATORS`, for each channel. Those that need the mesh line are NaN if it is above the band.

    `na4` and `nb4` are those of a first recording. `indicator_table` relates them to the recordings before.
    """
    average = averages[gear]
    amplitudes, teeth, stage = np.abs(average.spectrum), average.teeth, gearbox.stage_of(gear)
    meshes = mesh_amplitudes(averages, gearbox, gear)
    mesh = meshes[:, 0] if meshes.size else np.full(len(meshes), np.nan)
    mate = stage.gears[0] if gear == stage.gears[-1].name else stage.gears[-1]
    near = np.arange(-min(_SIDEBANDS, teeth - 1), _SIDEBANDS + 1) + teeth
    sidebands = amplitudes[:, near[(near != teeth) & (near < amplitudes.shape[1])]].sum(axis=1)
    first_sidebands = amplitudes[:, teeth - 1 : teeth + 2 : 2].sum(axis=1)
    ci1 = amplitudes[:, 1 : 2 * mate.teeth + 1].sum(axis=1)
    regular_rms = np.sqrt((amplitudes**2).sum(axis=1, where=~average.in_difference) / 2)

    def if_mesh_in_band(values: Array) -> Array:
        return np.where(np.isnan(mesh), np.nan, values)

    x = average.average
    with np.errstate(divide="ignore", invalid="ignore"):
        rms, kurtosis = _moments(x, 4)
        _, energy_operator = _moments(x * x - np.roll(x, 1, axis=1) * np.roll(x, -1, axis=1), 4)
        residual_rms, na4 = _moments(average.residual, 4)
        difference_rms, fm4, m6a, m8a = _moments(average.difference, 8)
        modulation_rms, nb4 = _moments(_mesh_envelope(average), 4)
        peak_to_peak = np.ptp(x, axis=1)
        return {
            "rms": rms,
            "peak_to_peak": peak_to_peak,
            "crest_factor": np.abs(x).max(axis=1) / rms,
            "kurtosis": kurtosis,
            "energy_operator": energy_operator,
            "residual_rms": residual_rms,
            "na4": na4,
            "difference_rms": difference_rms,
            "fm4": fm4,
            "m6a": m6a,
            "m8a": m8a,
            "energy_ratio": difference_rms / regular_rms,
            "mesh_amplitude": mesh,
            "fm0": if_mesh_in_band(peak_to_peak / meshes.sum(axis=1)),
            "modulation_rms": if_mesh_in_band(modulation_rms),
            "nb4": if_mesh_in_band(nb4),
            "sideband_energy_ratio": sidebands / mesh,
            "sideband_level_factor": if_mesh_in_band(first_sidebands / rms),
            "sideband_index": if_mesh_in_band(first_sidebands / 2),
            "ci1": ci1,
            "ci2": ci1 / mesh,
        }


def mesh_amplitudes(averages: Mapping[str, GearAverage], gearbox: Gearbox, gear: str) -> Array:
    """Channels × the harmonics of a gear's mesh that lie in the band, in m/s².

    Planets that pass a sensor may cancel a mesh line, and move it to a carrier order beside it. That one is taken.
    """
    stage, average, reach = gearbox.stage_of(gear), averages[gear], 0
    if isinstance(stage, PlanetaryStage) and stage.fixed == "ring" and stage.ring.name in averages:
        average, reach = averages[stage.ring.name], stage.planets // 2
    amplitudes = np.abs(average.spectrum)
    lines = np.arange(average.teeth, amplitudes.shape[1], average.teeth)[:, None] + np.arange(-reach, reach + 1)
    return np.asarray(amplitudes.take(lines, axis=1, mode="clip").max(axis=2))


def _mesh_envelope(average: GearAverage) -> Array:
    """Of the band that reaches half way to zero and to the mesh's second harmonic."""
    reach = (average.teeth - 1) // 2
    band = average.spectrum[:, max(min(average.teeth - reach, average.spectrum.shape[1] - 1), 0) :][:, : 2 * reach + 1]
    return np.asarray(np.abs(fft.ifft(band, fft.next_fast_len(_ENVELOPE_SAMPLES * average.teeth), norm="forward")))


def _moments(signals: Array, highest: int) -> list[Array]:
    """The standard deviation, then the standardised central moments 4, 6, … `highest`."""
    square = (signals - signals.mean(axis=1, keepdims=True)) ** 2
    variance, power = square.mean(axis=1), square
    moments = [np.sqrt(variance)]
    for order in range(2, highest // 2 + 1):
        moments.append(np.einsum("ij,ij->i", power, square) / (square.shape[1] * variance**order))
        power = power * square if 2 * order < highest else power
    return moments
