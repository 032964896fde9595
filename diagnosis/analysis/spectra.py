"""Order spectra, envelope spectra and the cepstrum of tracked signals."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import fft

from geartwin.identification.spectra import floor_under, hann
from geartwin.identification.tracking import Tracked
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError

FLOOR_BINS = 256
_LOUDEST = 5.0
"""No line may stand higher over the floor, in amplitude, when the envelope is taken: meshes would drown impacts."""
_REPEATS = 4
"""A synchronous average is repeated so often, which puts its lines clear of each other under a Hann window."""


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Channels × amplitudes at orders 0, `step`, 2 `step`, … of the input shaft, through a Hann window."""

    amplitudes: Array = field(repr=False)
    step: float

    @property
    def orders(self) -> Array:
        return self.step * np.arange(self.amplitudes.shape[1])

    @property
    def floor(self) -> Array:
        """The amplitude between the lines."""
        return np.sqrt(floor_under(self.amplitudes**2, FLOOR_BINS))

    def highest(self, order: float, tolerance: float = 0.0) -> Array:
        """Each channel's greatest amplitude within a bin and a relative `tolerance` of an order; NaN above the band."""
        near = np.abs(self.orders - order) <= self.step + tolerance * order
        return np.asarray(self.amplitudes[:, near].max(axis=1) if near.any() else self.amplitudes[:, 0] * np.nan)


@dataclass(frozen=True, eq=False)
class Cepstrum:
    """Channels × values at 0, `step`, 2 `step`, … turns of the input shaft.

    Lines that lie o orders apart, whether harmonics or sidebands, make a peak at 1 / o turns.
    """

    values: Array = field(repr=False)
    step: float

    @property
    def turns(self) -> Array:
        return self.step * np.arange(self.values.shape[1])

    def peak(self, order: float) -> Array:
        """Each channel's height for lines that lie this many orders apart; NaN if the spectrum cannot resolve them."""
        near = self.values[:, max(round(1 / (order * self.step)) - 2, 0) :][:, :5]
        return np.asarray(near.max(axis=1) if near.size else self.values[:, 0] * np.nan)


class RunningSpectra:
    """Welch's means over the blocks of one recording, in segments of at most `turns` turns of the input shaft.

    The envelope is that of a `band` of orders. With none it is that of the whole band, whitened and with its lines
    cut down, so that impacts show wherever they ring.
    """

    def __init__(self, turns: float, band: tuple[float, float] | None = None) -> None:
        self._turns, self._band = turns, band
        self._sums: list[Array] = []
        self._segments, self._step = 0, 0.0

    def add(self, tracked: Tracked) -> None:
        """Take in the next block, which must be no shorter than the first."""
        signals = (tracked.signals - tracked.signals.mean(axis=1, keepdims=True)).astype(np.float32)
        if tracked.angle is None:
            signals = np.tile(signals, _REPEATS)
            self._step = tracked.rate / signals.shape[1]
        elif not self._step:
            self._step = 1 / fft.prev_fast_len(math.ceil(min(self._turns, tracked.turns)), real=True)
        length = round(tracked.rate / self._step)
        bins = min(math.floor(tracked.highest_order / self._step), length // 2 - 1) + 1
        window = hann(length)
        for start in np.linspace(0, signals.shape[1] - length, math.ceil(1.5 * signals.shape[1] / length - 0.5)):
            segment = signals[:, int(start) : int(start) + length]
            spectrum = fft.rfft(segment * window)[:, :bins] * np.float32(4 / length)
            power = spectrum.real**2 + spectrum.imag**2
            powers = [power, _envelope_power(self._passed(spectrum, power))]
            self._sums = [total + part for total, part in zip(self._sums or (0, 0), powers, strict=True)]
            self._segments += 1

    def result(self) -> tuple[Spectrum, Spectrum]:
        """The order spectrum in m/s², and that of the squared envelope as a share of its mean."""
        order, envelope = (Spectrum(np.sqrt(total / self._segments), self._step) for total in self._sums)
        return order, envelope

    def _passed(self, spectrum: Array, power: Array) -> Array:
        if self._band is None:
            return np.asarray(spectrum / np.sqrt(np.maximum(floor_under(power, FLOOR_BINS), power / _LOUDEST**2)))
        low, high = self._band
        if not 0 <= low < min(high, (power.shape[1] - 1) * self._step) - 8 * self._step:
            raise InputError(
                f"The band from order {low:g} to {high:g} is too narrow, or lies outside the spectrum. Give one "
                f"between 0 and {power.shape[1] * self._step:.4g}."
            )
        return spectrum[:, math.ceil(low / self._step) : math.floor(min(high / self._step, power.shape[1])) + 1]


def spectra(tracked: Tracked, band: tuple[float, float] | None = None) -> tuple[Spectrum, Spectrum]:
    """The order spectrum and the envelope spectrum of tracked signals, as finely as their length allows."""
    running = RunningSpectra(math.inf, band)
    running.add(tracked)
    return running.result()


def cepstrum(spectrum: Spectrum) -> Cepstrum:
    """The real cepstrum: the inverse transform of the log amplitudes, twice oversampled."""
    logs = np.log(np.maximum(spectrum.amplitudes, 1e-6 * spectrum.amplitudes.max(axis=1, keepdims=True)))
    length = fft.next_fast_len(4 * logs.shape[1], real=True)
    values = fft.irfft(logs - logs.mean(axis=1, keepdims=True), length)[:, : length // 2]
    return Cepstrum(values * (length / (2 * logs.shape[1])), 1 / (length * spectrum.step))


def _envelope_power(band: Array) -> Array:
    """Up to half the band's width. The segment's window is in the envelope already, squared."""
    length = fft.next_fast_len(math.ceil(1.5 * band.shape[1]), real=True)
    analytic = fft.ifft(band, length)
    squared = analytic.real**2 + analytic.imag**2
    lines = fft.rfft(squared / squared.sum(axis=1, keepdims=True))[:, : max(band.shape[1] // 2, 3)]
    lines[:, :3] = 0  # the mean, spread by the window
    return np.asarray(4 * (lines.real**2 + lines.imag**2))
