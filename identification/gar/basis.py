"""A GAR model's structure, and the part of its least-squares problem that all recordings share."""

import math
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from scipy.linalg import LinAlgError, cholesky, lapack, toeplitz

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError


@dataclass(frozen=True)
class GarStructure:
    """GAR(n, d) on `turns` turns of the input shaft: n is `ar_order`, and the d sinusoids lie at `orders`.

    `fundamentals` gives for each line the order of the gear or mesh whose harmonic it is. Lines with one fundamental
    keep their phases to each other, wherever a recording starts. By default each line stands alone.
    """

    samples_per_rev: int
    turns: int
    ar_order: int
    orders: tuple[float, ...] = field(repr=False)
    fundamentals: tuple[float, ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if not self.orders or not 0 < min(self.orders) <= max(self.orders) < self.samples_per_rev / 2:
            raise InputError(f"A GAR model needs orders above 0 and below {self.samples_per_rev / 2:g}.")
        if self.ar_order < 1 or self.rows < 2 * self.parameters:
            raise InputError(
                f"GAR({self.ar_order}, {len(self.orders)}) cannot be fitted to {self.samples:,} samples. It needs an "
                "AR order of at least 1 and two samples for each parameter."
            )

    @property
    def samples(self) -> int:
        return self.samples_per_rev * self.turns

    @property
    def rows(self) -> int:
        """Equations in the regression: the samples that have all their lags."""
        return self.samples - self.ar_order

    @property
    def parameters(self) -> int:
        return self.ar_order + 2 * len(self.orders)

    def angles(self, orders: Array | None = None) -> Array:
        """Radians per sample, of its own orders or of others."""
        return 2 * np.pi / self.samples_per_rev * np.asarray(self.orders if orders is None else orders)


class Basis:
    """The sinusoids S of a structure. Columns come in pairs, cos ωk and −sin ωk, which read as one complex number."""

    def __init__(self, structure: GarStructure) -> None:
        self.structure = structure
        angles, lags, samples = structure.angles(), structure.ar_order, structure.samples

        def waves(steps: Array) -> Array:
            return np.exp(-1j * np.outer(steps, angles))

        # exp(−iω(aB + b)) is a product of two short tables, which stay in the processor's cache.
        self._block = math.isqrt(samples) + 1
        self._within = waves(np.arange(self._block))
        self._between = waves(np.arange(self._block) * self._block)
        self.lag_waves = waves(np.arange(lags + 1))
        self._last_waves = waves(np.arange(samples - 1, samples - 1 - lags, -1))
        self.gram = _gram(angles, lags, samples)
        try:
            self.factor = cholesky(self.gram, lower=True)
        except LinAlgError:
            raise InputError(
                f"Some orders lie too close to be told apart in {structure.turns} turns. Drop them or take more turns."
            ) from None
        self.inverse_factor = lapack.dtrtri(self.factor, lower=1)[0]

    def cross_products(self, signal: Array) -> Array:
        """Sᵀ y[k − j] for j = 0 … n, as 2d × (n + 1): one Fourier sum, less the samples that each lag leaves out."""
        lags = self.structure.ar_order
        blocks = np.zeros((self._block, self._block))
        blocks.reshape(-1)[: len(signal)] = signal
        whole = np.einsum("ai,ai->i", (blocks @ self._within.view(float)).view(complex), self._between)
        first = signal[:lags, None] * self.lag_waves[:lags]
        steps = np.empty_like(self.lag_waves)
        steps[0] = whole - first.sum(axis=0)
        steps[1:] = first[::-1] - signal[: -lags - 1 : -1, None] * self._last_waves
        return (np.cumsum(steps, axis=0) * self.lag_waves).view(float).T

    def synthesize(self, amplitudes: Array) -> Array:
        """Σ Re(amplitude · exp(iωk)) at every sample k."""
        blocks = (self._between * amplitudes.conj()) @ self._within.T
        return blocks.real.reshape(-1)[: self.structure.samples]


def lag_products(signal: Array, lags: int) -> Array:
    """Σ y[k − i] y[k − j] over k ≥ lags, for i, j = 0 … lags: the autocorrelation, less the rows that overhang."""
    zeros = np.zeros(lags + 1)
    whole = toeplitz(np.correlate(np.concatenate([signal, zeros[1:]]), signal))
    head = toeplitz(signal[:lags], zeros)
    tail = toeplitz(zeros[1:], np.concatenate([zeros[:1], signal[: -lags - 1 : -1]]))
    return whole - head.T @ head - tail.T @ tail


def _gram(angles: Array, first: int, stop: int) -> Array:
    """SᵀS over samples first … stop − 1, from the closed form of Σ exp(iωk)."""

    def total(angle: Array) -> Array:
        count, cycles = stop - first, angle / (2 * np.pi)
        return count * np.sinc(count * cycles) / np.sinc(cycles) * np.exp(0.5j * angle * (first + stop - 1))

    below, above = total(angles[:, None] - angles), total(angles[:, None] + angles)
    gram = np.empty((2 * len(angles), 2 * len(angles)))
    gram[::2, ::2], gram[1::2, 1::2] = (below + above).real, (below - above).real
    gram[::2, 1::2], gram[1::2, ::2] = (below - above).imag, -(below + above).imag
    return gram / 2


@lru_cache(maxsize=8)
def basis(structure: GarStructure) -> Basis:
    """The basis of a structure, built once."""
    return Basis(structure)
