"""A surrogate at one operating point: lines plus a stable autoregressive background, and recordings of it."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import fft
from scipy.linalg import solve_toeplitz

from geartwin.identification.surrogate.lines import Lines
from geartwin.simulation.aliases import Array, Seed
from geartwin.simulation.dynamics.motion import prescribe
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.recording import Recording
from geartwin.simulation.sensing import tacho_pulses
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.quantities import TIME
from geartwin.simulation.spec.sensors import Acquisition

_MOST_SAMPLES = 1 << 26  # over all channels
_LONGEST_PERIOD = 1e4  # turns over which the starting angle is drawn
_WANDER = Acquisition().wander


def autoregression(density: Array, sample_rate: float) -> tuple[Array, Array]:
    """A `LocalModel`'s `ar` and `variances`, from its background's spectrum: channels × frequencies, in (m/s²)²/Hz.

    The Yule-Walker equations of a positive spectrum have a stable solution, whatever point it was interpolated at.
    """
    covariances = fft.irfft(density)[:, : density.shape[1] - 1] * sample_rate / 2
    ar = np.array([solve_toeplitz(each[:-1], each[1:], check_finite=False) for each in covariances])
    return ar, covariances[:, 0] - np.sum(ar * covariances[:, 1:], axis=1)


@dataclass(frozen=True, eq=False)
class LocalModel:
    """Each channel is Re Σ amplitude · exp(2πi · order · turns) + x, with x[k] = Σ arⱼ x[k − j] + e[k].

    `amplitudes` is channels × lines, `ar` is channels × lags, and `variances` are of e.
    """

    gearbox: Gearbox = field(repr=False)
    channels: tuple[str, ...]
    sample_rate: float
    speed: float
    torque: float
    lines: Lines = field(repr=False)
    amplitudes: Array = field(repr=False)
    ar: Array = field(repr=False)
    variances: Array = field(repr=False)

    def background(self, size: int) -> Array:
        """The spectrum of x in (m/s²)²/Hz, at the frequencies of a real FFT of this size."""
        polynomial = np.column_stack([np.ones(len(self.ar)), -self.ar])
        response = fft.rfft(polynomial, size)
        return self.variances[:, None] * 2 / self.sample_rate / (response.real**2 + response.imag**2)

    def record(self, duration: float | str = 5.0, seed: Seed = 0, wander: float = _WANDER, **known: Any) -> Recording:
        """One recording with its tacho, from a random angle. `wander` is the RMS of the slow change in speed."""
        duration, rate, rng = TIME.parse(duration, "The duration"), self.sample_rate, np.random.default_rng(seed)
        if not 0 < (samples := round(duration * rate)) <= (most := _MOST_SAMPLES // len(self.channels)):
            raise InputError(f"The duration is {duration:g} s. Give one above 0 and up to {most / rate:.0f} s.")
        period = min(float(kinematics(self.gearbox).period()), _LONGEST_PERIOD)
        motion = prescribe(self.speed, wander, rng.random() * period, 0.0, duration, duration, rng)
        turns, ends = motion.turns_at(np.arange(samples) / rate), motion.turns_at((0, duration))
        # Filtering in the frequency domain has no start-up transient.
        size = fft.next_fast_len(samples + 2 * self.ar.shape[1], real=True)
        spectrum = rng.standard_normal((len(self.channels), size // 2 + 1, 2), np.float32).view(np.complex64)[..., 0]
        spectrum *= np.sqrt(self.background(size) * rate * size / 4, dtype=np.float32)
        signals = fft.irfft(spectrum, size)[:, :samples]
        for family in range(len(self.lines.bases)):
            signals += self.lines.signal(self.amplitudes, turns, family)
        speed = float(2 * math.pi * (ends[1] - ends[0]) / duration)
        tacho = tacho_pulses(self.gearbox, motion, 0.0, ends)
        return Recording(signals, rate, channels=self.channels, tacho=tacho, speed=speed, torque=self.torque, **known)
