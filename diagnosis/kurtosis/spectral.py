"""Spectral kurtosis of a gear's residual, the Wiener filter that it gives, and the squared envelope of what passes.

After "Novel Prediction of Diagnosis Effectiveness for Adaptation of the Spectral Kurtosis Technology to Varying
Operating Conditions". A resolution is a multiple of the mesh frequency: the window spans 1 / resolution teeth.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.special import ndtri

from geartwin.diagnosis.analysis.gear_averages import irregular_lines
from geartwin.identification.averages import order_spectrum, waveform
from geartwin.identification.tracking import track_blocks
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

CELLS_PER_TOOTH = 4
_HOPS = 4
_LOWEST_BIN = 2
"""Nearer to zero a frame's spectrum is nearly real, and even noise has kurtosis."""


@dataclass(frozen=True, eq=False)
class Residuals:
    """Realisations × complex amplitudes in m/s²: a gear's residual in successive synchronous averages."""

    spectra: Array = field(repr=False)
    teeth: int

    def __len__(self) -> int:
        return len(self.spectra)

    def __getitem__(self, realisations: slice) -> Self:
        return replace(self, spectra=self.spectra[realisations])

    @property
    def harmonics(self) -> int:
        return self.spectra.shape[1]

    @property
    def signals(self) -> Array:
        """Realisations × samples over one turn."""
        return waveform(self.spectra, fft.next_fast_len(2 * self.harmonics, real=True))

    def matched(self, teeth: int, harmonics: int) -> Self:
        """In the band of other residuals of the same gear, which a slightly different speed moves."""
        if teeth != self.teeth or not math.isclose(harmonics, self.harmonics, rel_tol=0.1):
            raise InputError(
                f"Residuals of {self.teeth} teeth and {self.harmonics} harmonics cannot be compared with those of "
                f"{teeth} and {harmonics}. Use one gear, speed and sample rate."
            )
        padding = ((0, 0), (0, max(harmonics - self.harmonics, 0)))
        return replace(self, spectra=np.pad(self.spectra[:, :harmonics], padding))


def gear_residuals(
    recordings: Iterable[Recording], gearbox: Gearbox, gear: str, channel: str | None = None, seconds: float = 8.0
) -> Residuals:
    """A realisation for about every `seconds` of recordings at one speed and load. Default channel: the first.

    A tacho need not tell the teeth apart, so each recording is turned to fit the first.
    """
    gearbox.check_gear(gear, ())
    if not seconds > 0:
        raise InputError(f"A realisation cannot be {seconds} seconds long. Give a length above 0, such as 8.")
    motion, parts = kinematics(gearbox), []
    for recording in recordings:
        channel = channel or recording.channels[0]
        if channel not in recording.channels:
            raise InputError(f'{recording.name} has no channel "{channel}". {suggest(channel, recording.channels)}')
        count = max(round((recording.duration or 0) / seconds), 1)
        size = None if count == 1 else math.ceil(recording.samples / (count - 0.5))
        rows = []
        for tracked in track_blocks(recording, gearbox, block_samples=size):
            own = replace(tracked, signals=tracked.signals[[recording.channels.index(channel)]])
            lines = order_spectrum(own, gearbox, gear)[0, : int(tracked.highest_order / motion.gears[gear].order) + 1]
            rows.append(lines * irregular_lines(motion, gear, len(lines))[0])
        parts.append(Residuals(np.array(rows, np.complex64), motion.gears[gear].teeth))
    if not parts:
        raise InputError("No recordings were given. Give one or more.")
    teeth, harmonics = parts[0].teeth, min(part.harmonics for part in parts)
    spectra = [part.matched(teeth, harmonics).spectra for part in parts]
    return Residuals(np.vstack([_turned_to(each, spectra[0].mean(axis=0)) for each in spectra]), teeth)


def spectral_kurtosis(signals: Array, window: float) -> tuple[Array, Array]:
    """Frequencies in cycles per sample, and K = ⟨|Z|⁴⟩ / ⟨|Z|²⟩² − 2 of each row, which is taken to be periodic.

    Z is the transform under a Hann window of `window` samples. K is 0 for Gaussian noise and −1 for a steady tone.
    """
    samples = signals.shape[-1]
    if not 4 * _LOWEST_BIN <= window <= samples / 2:
        raise InputError(
            f"That resolution makes a window of {window:.4g} samples, and {4 * _LOWEST_BIN} to {samples // 2} are "
            "possible. Change the resolution, or sample faster."
        )
    count, length = round(_HOPS * samples / window), fft.next_fast_len(math.ceil(window), real=True)
    wrapped = np.concatenate([signals, signals[..., :length]], axis=-1)
    frames = sliding_window_view(wrapped, length, axis=-1)[..., np.arange(count) * samples // count, :]
    frames = frames * (np.sin(np.pi * np.minimum(np.arange(length) / window, 1)) ** 2).astype(np.float32)
    inner = slice(_LOWEST_BIN, length // 2 - 1)
    power = np.abs(fft.rfft(frames))
    power *= power
    with np.errstate(divide="ignore", invalid="ignore"):
        power *= 1 / np.einsum("...tf->...f", power)[..., None, :]
    kurtosis = count * np.einsum("...tf,...tf->...f", power, power)[..., inner] - 2
    return fft.rfftfreq(length)[inner], np.where(np.isfinite(kurtosis), kurtosis, 0)


def residual_kurtosis(residuals: Residuals, resolution: float, signals: Array | None = None) -> tuple[Array, Array]:
    """Harmonics of the gear, and realisations × the spectral kurtosis there. Pass `signals` if they are at hand."""
    if not resolution > 0:
        raise InputError(f"The resolution is {resolution}. Give a multiple of the mesh frequency, such as 1.")
    signals = residuals.signals if signals is None else signals
    frequencies, kurtosis = spectral_kurtosis(signals, signals.shape[1] / (residuals.teeth * resolution))
    harmonics = frequencies * signals.shape[1]
    return harmonics[harmonics < residuals.harmonics], kurtosis[:, harmonics < residuals.harmonics]


def significance_threshold(windows: float, level: float = 0.01) -> float:
    """What noise passes with this probability, in a signal that is so many `windows` long, if K is taken as normal.

    K scatters by 2 / √n over n independent frames. Hann frames a quarter apart correlate by 0.659 and 0.167.
    """
    frames = _HOPS * windows / (1 + 2 * (0.659**4 + 0.167**4))
    return float(-ndtri(level) * 2 / math.sqrt(frames))


def filtered_envelopes(residuals: Residuals, harmonics: Array, kurtosis: Array, thresholds: Array) -> Array:
    """Thresholds × realisations × cells of a turn: the mean squared envelope behind the filter √K, where K > threshold.

    Each distinct filter is applied once: neighbouring thresholds often pass the same frequencies, or none.
    """
    cells = CELLS_PER_TOOTH * residuals.teeth
    passed = kurtosis > thresholds[:, None, None]
    keys = passed.sum(axis=2) * len(residuals) + np.arange(len(residuals))
    distinct, first, inverse = np.unique(keys * (keys >= len(residuals)), return_index=True, return_inverse=True)
    rows = distinct % len(residuals)
    gains = np.sqrt(np.maximum(kurtosis[rows], 0)) * passed.reshape(keys.size, -1)[first]
    spread = np.maximum(1 - np.abs(np.arange(residuals.harmonics) - harmonics[:, None]) * _LOWEST_BIN / harmonics[0], 0)
    filtered = residuals.spectra[rows] * (gains @ spread.astype(np.float32))
    parts = fft.ifft(filtered, cells * fft.next_fast_len(math.ceil(residuals.harmonics / cells)), norm="forward")
    parts = parts.view(parts.real.dtype).reshape(len(rows), cells, -1)
    return np.asarray((np.einsum("rcs,rcs->rc", parts, parts) * (2 / parts.shape[2]))[inverse.reshape(keys.shape)])


def _turned_to(spectra: Array, reference: Array) -> Array:
    fit = fft.irfft(spectra.mean(axis=0) * reference.conj(), 8 * len(reference))
    return np.asarray(spectra * np.exp(2j * np.pi * fit.argmax() / len(fit) * np.arange(len(reference))), np.complex64)
