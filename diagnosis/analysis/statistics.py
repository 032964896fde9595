"""The 13 statistics of a raw signal. They need no gearbox and no shaft angle."""

import math
from itertools import pairwise

import numpy as np
from scipy import fft

from geartwin.simulation.aliases import Array
from geartwin.simulation.recording import SignalSource

_BLOCK = 1 << 20
_SEGMENT = 8192
_BLACKMAN_HARRIS = (0.35875, -0.48829, 0.14128, -0.01168)
_LOBE = 4
"""Bins on each side of a tone that hold its power under that window."""
_HARMONICS = 6


def signal_statistics(signals: SignalSource) -> dict[str, Array]:
    """Each by its name, for each row of channels (or windows) × samples.

    An accelerometer's offset is no vibration: it is given as `mean`, and taken out before all else. With p the peak,
    the crest, impulse and clearance factors are p / rms, p / mean |x| and p / (mean √|x|)²; the shape factor is
    rms / mean |x|. The last three compare the strongest tone with the noise, with all else, and its harmonics 2 to 6
    with it.
    """
    rows, samples = signals.shape
    edges = np.linspace(0, samples, math.ceil(samples / _BLOCK) + 1).astype(int)
    sums, peak, length = np.zeros((6, rows)), np.zeros(rows), min(samples, _SEGMENT)
    power = np.zeros((rows, length // 2 + 1))
    for start, stop in pairwise(edges):
        block = np.asarray(signals[:, start:stop])
        offset = block.mean(axis=1, dtype=float)
        x = np.subtract(block, offset[:, None], out=np.empty(block.shape, np.float32), casting="same_kind")
        top = np.maximum(x.max(axis=1), -x.min(axis=1)).astype(float)
        x /= np.maximum(top, 1e-30).astype(np.float32)[:, None]  # Fourth powers must fit single precision.
        size, square = np.abs(x), x * x
        terms = {1: size, 0.5: np.sqrt(size), 2: square, 3: square * x, 4: square * square}
        sums += [offset * (stop - start), *(term.sum(axis=1) * top**degree for degree, term in terms.items())]
        peak = np.maximum(peak, top)
        power += _power(x, length) * top[:, None] ** 2
    mean, size, root, m2, m3, m4 = sums / samples
    tone, overtones, noise = _tone_powers(power)
    with np.errstate(divide="ignore", invalid="ignore"):
        rms = np.sqrt(m2)
        return {
            "rms": rms,
            "mean": mean,
            "std": rms * math.sqrt(samples / (samples - 1)),
            "skewness": m3 / rms**3,
            "kurtosis": m4 / m2**2,
            "peak": peak,
            "crest_factor": peak / rms,
            "shape_factor": rms / size,
            "impulse_factor": peak / size,
            "clearance_factor": peak / root**2,
            "snr_db": 10 * np.log10(tone / noise),
            "sinad_db": 10 * np.log10(tone / (noise + overtones)),
            "thd_db": 10 * np.log10(overtones / tone),
        }


def _power(signals: Array, length: int) -> Array:
    """Summed periodograms of segments that cover the signals."""
    angles = 2 * np.pi * np.arange(length, dtype=np.float32) / length
    window = sum(weight * np.cos(index * angles) for index, weight in enumerate(_BLACKMAN_HARRIS))
    starts = np.linspace(0, signals.shape[1] - length, math.ceil(signals.shape[1] / length)).astype(int)
    segments = np.lib.stride_tricks.sliding_window_view(signals, length, axis=1)[:, starts]
    return np.asarray((np.abs(fft.rfft(segments * window)) ** 2).sum(axis=1))


def _tone_powers(power: Array) -> tuple[Array, Array, Array]:
    """The power of the strongest tone, of its harmonics, and of the noise, which goes on beneath them."""
    bins = np.arange(power.shape[1])
    power = power * (bins >= min(_LOBE, len(bins) // 4))
    tone = np.abs(bins - power.argmax(axis=1)[:, None]) <= _LOBE
    tone_power = power.sum(axis=1, where=tone)
    centre = ((power * bins).sum(axis=1, where=tone) / np.maximum(tone_power, 1e-300))[:, None]
    nearest = np.clip(np.rint(bins / np.maximum(centre, 1)), 2, _HARMONICS)
    overtones = (np.abs(bins - nearest * centre) <= _LOBE + 0.5) & ~tone
    noise = power.sum(axis=1, where=~(tone | overtones))
    beneath = np.partition(power, len(bins) // 2, axis=1)[:, len(bins) // 2] * (tone | overtones).sum(axis=1)
    # A tone with no harmonic in the band has no distortion to show: that reads -120 dB, and not minus infinity.
    return tone_power, np.maximum(power.sum(axis=1, where=overtones), 1e-12 * tone_power), noise + beneath
