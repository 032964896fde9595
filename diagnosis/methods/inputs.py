"""What the methods see of a recording: segments of whole turns and their order spectra."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from geartwin.diagnosis.analysis.timefrequency import stft
from geartwin.diagnosis.methods.scope import Scope
from geartwin.diagnosis.model import Training
from geartwin.identification.resampling import PASSBAND
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import collect, parallel_map
from geartwin.simulation.recording import Recording

Input = TypeVar("Input")


def gather(extract: Callable[[Recording], Input], recordings: Sequence[Recording], training: Training) -> list[Input]:
    """Each recording's input to a method, made side by side."""
    inputs = parallel_map(extract, recordings, training.workers)
    return collect(inputs, training.progress, "Preparing recordings", len(recordings))


def spread_windows(signals: Array, length: int, most: int, stride: int = 1) -> Array:
    """Windows × channels × samples: as many as fill the signals, up to `most`, starting at multiples of `stride`."""
    count, room = min(round(signals.shape[1] / length), most), (signals.shape[1] - length) // stride
    starts = np.linspace(0, room, count).round().astype(int) * stride
    return np.stack([signals[:, start : start + length] for start in starts])


def segments(scope: Scope, recording: Recording, most: int) -> Array:
    """Segments × channels × samples, each of the scope's turns."""
    tracked = scope.track(recording)
    if tracked.turns < scope.turns:
        raise InputError(
            f"{recording.name}: too few revolutions: it has {tracked.turns} whole turns of the input shaft, and the "
            f"method is trained on {scope.turns}. Record for longer."
        )
    return spread_windows(tracked.signals, scope.turns * scope.samples_per_rev, most, scope.samples_per_rev)


def order_power(scope: Scope, recording: Recording) -> Array:
    """Channels × bins, in (m/s²)²: the segments' mean squared amplitude at orders 0, 1/turns, 2/turns, …"""
    parts = segments(scope, recording, most=16)
    length = parts.shape[-1]
    spectra = stft(parts - parts.mean(axis=-1, keepdims=True), length)[..., : int(PASSBAND * length), 0]
    return np.mean(spectra.real**2 + spectra.imag**2, axis=0)


def log_amplitude(power: Array) -> Array:
    """Of channels × bins, with a floor 100 dB below each channel's peak."""
    return np.log(power + 1e-10 * power.max(axis=-1, keepdims=True)) / 2


def in_bands(power: Array, bands: int) -> Array:
    """The last axis averaged into at most so many bands of nearly equal width."""
    edges = np.linspace(0, power.shape[-1], min(bands, power.shape[-1]) + 1).astype(int)
    return np.add.reduceat(power, edges[:-1], axis=-1) / np.diff(edges)
