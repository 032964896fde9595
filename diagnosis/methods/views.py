"""A recording cut into windows, each as a network or an SVM takes it. Every view gives windows × channels × …"""

import math
from dataclasses import replace
from typing import Protocol

import numpy as np

from geartwin.diagnosis.analysis.statistics import signal_statistics
from geartwin.diagnosis.analysis.timefrequency import morlet_scalogram, stft
from geartwin.diagnosis.methods.inputs import in_bands, log_amplitude, spread_windows
from geartwin.diagnosis.methods.scope import Scope, mesh_samples
from geartwin.identification.quality import check_signals
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.recording import Recording


class View(Protocol):
    def __call__(self, scope: Scope, recording: Recording, most: int) -> Array:
        """At most `most` windows, spread over the recording."""


_TURN_SAMPLES = 336  # two channels of them fill the pitting study's 26 × 26 matrix
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples spread evenly round a circle, however many are taken
_SCALOGRAM_COLUMNS = 32
_FRAME, _FRAMES = 256, 16
SPECTROGRAM_SAMPLES = (_FRAMES + 1) * _FRAME // 2


def turns(scope: Scope, recording: Recording, most: int) -> Array:
    """Single turns of the input shaft, in m/s². They begin at the tacho's pulse if that marks one angle of the shaft.

    Otherwise each begins at another angle, or a network would learn each recording's chance origin by heart.
    """
    wanted = max(_TURN_SAMPLES, mesh_samples(scope.gearbox))
    scope = replace(scope, samples_per_rev=min(scope.samples_per_rev, wanted))
    signals = scope.track(recording).signals
    centred = (signals - signals.mean(axis=1, keepdims=True)).astype(np.float32)
    length, whole = scope.samples_per_rev, centred.shape[1] // scope.samples_per_rev
    if whole == 1 or _is_marked(scope, recording):
        return spread_windows(centred, length, most, length)
    count = min(whole - 1, most)
    starts = (np.linspace(0, whole - 2, count).round() + np.arange(count) * _GOLDEN % 1) * length
    return np.stack([centred[:, start : start + length] for start in starts.astype(int)])


def _is_marked(scope: Scope, recording: Recording) -> bool:
    if (tacho := recording.tacho) is None:
        return recording.sample_rate is None
    return tacho.pulses_per_rev == 1 and (not tacho.shaft or kinematics(scope.gearbox).gears[tacho.shaft].order == 1)


def data_matrices(scope: Scope, recording: Recording, most: int) -> Array:
    """Each turn's channels end to end, padded with zeros and folded into one square."""
    windows = turns(scope, recording, most)
    rows = windows.reshape(len(windows), -1)
    side = math.ceil(math.sqrt(rows.shape[1]))
    return np.pad(rows, ((0, 0), (0, side**2 - rows.shape[1]))).reshape(-1, 1, side, side)


def scalograms(scope: Scope, recording: Recording, most: int) -> Array:
    """Each turn's Morlet scalogram at scales 1 to 20, averaged into a few columns."""
    windows = turns(scope, recording, most)
    scales = np.arange(1, min(20, windows.shape[-1]) + 1)
    return in_bands(morlet_scalogram(windows, scales), _SCALOGRAM_COLUMNS).astype(np.float32)


def statistics(scope: Scope, recording: Recording, most: int) -> Array:
    """Each turn's 13 statistics."""
    windows = turns(scope, recording, most)
    values = np.column_stack(list(signal_statistics(windows.reshape(-1, windows.shape[-1])).values()))
    return values.reshape(*windows.shape[:2], -1)


def spectrograms(scope: Scope, recording: Recording, most: int) -> Array:
    """Log amplitudes at 128 frequencies in 16 half-overlapping Hamming windows. It needs no shaft angle."""
    rate, trained = recording.sample_rate, scope.sample_rates
    if rate is None or not trained or not math.isclose(rate, trained[0], rel_tol=0.01):
        raise InputError(
            f"{recording.name}: spectrograms compare only between time signals of one sample rate, and this one "
            f"{f'has {rate:g} Hz' if rate else 'is a synchronous average'}. Record all alike, or take another method."
        )
    if recording.samples < SPECTROGRAM_SAMPLES:
        raise InputError(
            f"{recording.name} has {recording.samples} samples; a spectrogram takes {SPECTROGRAM_SAMPLES}. Give more."
        )
    recording = scope.admit(recording)
    check_signals(recording)
    windows = spread_windows(recording.signals, SPECTROGRAM_SAMPLES, most).astype(np.float32)
    power = np.abs(stft(windows - windows.mean(axis=-1, keepdims=True), _FRAME, window="hamming")[..., 1:, :]) ** 2
    return log_amplitude(power.reshape(*power.shape[:2], -1)).reshape(power.shape)
