"""Generalized autoregressive (GAR) models: sinusoids at shaft and mesh orders, plus an autoregressive background.

    y[k] = Σ Re(cᵢ exp(iωᵢk)) + Σ aⱼ y[k − j] + e[k],   e white with variance σ²

for a signal y sampled evenly in shaft angle, less its mean.
"""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import blas, cholesky, solve_triangular
from scipy.special import chdtrc

from geartwin.identification.gar.basis import GarStructure, basis, lag_products
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A floor 120 dB below the signal keeps the normal equations solvable for one that is free of noise or oversampled.
_NOISE_FLOOR = 1e-12


@dataclass(frozen=True)
class Whiteness:
    """The residual's autocorrelation at lags 1, 2, …, its 95 % bound, and the Ljung-Box test of it."""

    autocorrelation: Array = field(repr=False)
    bound: float
    share_outside: float
    p_value: float

    @property
    def white(self) -> bool:
        """Whether whiteness stands at the 1 % level."""
        return self.p_value > 0.01


@dataclass(frozen=True, eq=False)
class GarModel:
    """A fitted GAR model: `ar` is a, `coefficients` is c and `variance` is σ².

    `coupling` and `ar_factor` are the blocks of `covariance_factor()` that belong to this signal.
    """

    structure: GarStructure
    variance: float
    ar: Array = field(repr=False)
    coefficients: Array = field(repr=False)
    coupling: Array = field(repr=False)
    ar_factor: Array = field(repr=False)

    @property
    def parameters(self) -> Array:
        """Re c₁, Im c₁, Re c₂, …, then a."""
        return np.concatenate([self.coefficients.view(float), self.ar])

    def covariance_factor(self) -> Array:
        """The upper triangle U for which (UᵀU)⁻¹ is the Cramér-Rao covariance of `parameters`."""
        blocks = [[basis(self.structure).factor.T, self.coupling], [np.zeros_like(self.coupling.T), self.ar_factor]]
        return np.block(blocks) / np.sqrt(self.variance)

    def whitening(self, orders: Array | None = None) -> Array:
        """A(ω) = 1 − Σ aⱼ exp(−iωj), at the lines or at other orders."""
        if orders is None:
            return 1 - self.ar @ basis(self.structure).lag_waves[1:]
        return np.polyval(np.append(-self.ar[::-1], 1), np.exp(-1j * self.structure.angles(orders)))

    @property
    def lines(self) -> Array:
        """Each line's complex amplitude in the signal itself, c / A(ω). Its size does not depend on the start angle."""
        return self.coefficients / self.whitening()

    def background(self, orders: Array | None = None) -> Array:
        """The RMS amplitude that the background alone puts in one line: the noise on `lines`."""
        return np.sqrt(4 * self.variance / self.structure.rows) / np.abs(self.whitening(orders))

    def residuals(self, signal: Array) -> Array:
        """The errors e[k] in predicting a signal one step ahead, for k ≥ n."""
        whitened = np.convolve(_centred(signal, self.structure), np.append(1, -self.ar), "valid")
        return whitened - basis(self.structure).synthesize(self.coefficients)[len(self.ar) :]

    def whiteness(self, signal: Array, lags: int = 100) -> Whiteness:
        """Check the residuals of the fitted signal, over this many lags beyond the AR order."""
        residuals, last = self.residuals(signal), min(len(self.ar) + lags, self.structure.rows // 2)
        count = len(residuals)
        products = np.correlate(np.append(residuals, np.zeros(last)), residuals)
        # Fitting the sinusoids takes their share of white noise out of the residual, which would show as correlation.
        taken = 2 * np.cos(np.outer(np.arange(1, last + 1), self.structure.angles())).sum(axis=1)
        kept = 1 - 2 * len(self.coefficients) / count
        correlation = products[1:] / products[0] * kept + taken / count
        statistic = count * (count + 2) * np.sum(correlation**2 / (count - np.arange(1, last + 1))) / kept
        bound = 1.96 / np.sqrt(count)
        outside = float(np.mean(np.abs(correlation) > bound))
        return Whiteness(correlation, float(bound), outside, float(chdtrc(last - len(self.ar), statistic)))

    def plot(self, signal: Array) -> "Figure":
        """The model over the order spectrum of the fitted signal, and the residual's autocorrelation."""
        from geartwin.plots.gar import plot_gar

        return plot_gar(self, signal)


def fit_gar(signal: Array, structure: GarStructure) -> GarModel:
    """Least squares on one channel, without ever forming the regressor.

    The sinusoids are projected out with a factor that all signals share, which leaves n equations for the AR part.
    """
    signal = _centred(signal, structure)
    shared, lags = basis(structure), structure.ar_order
    projected = blas.dtrmm(1.0, shared.inverse_factor, shared.cross_products(signal), lower=1)
    products = lag_products(signal, lags)
    remainder = products - projected.T @ projected + _NOISE_FLOOR * products[0, 0] * np.eye(lags + 1)
    # With the signal itself put last, one factorisation gives the AR part's factor, its right side and the residual.
    factor = cholesky(np.roll(remainder, -1, axis=(0, 1)), check_finite=False)
    ar = solve_triangular(factor[:-1, :-1], factor[:-1, -1], check_finite=False)
    coefficients = (projected[:, 0] - projected[:, 1:] @ ar) @ shared.inverse_factor
    variance = float(factor[-1, -1] ** 2 / (structure.rows - structure.parameters))
    return GarModel(structure, variance, ar, coefficients.view(complex), projected[:, 1:], factor[:-1, :-1])


def _centred(signal: Array, structure: GarStructure) -> Array:
    signal = np.asarray(signal, float)
    if signal.shape != (structure.samples,):
        raise InputError(f"This GAR model takes one channel of {structure.samples:,} samples, not {signal.shape}.")
    if not 0 < np.ptp(signal) < np.inf:
        raise InputError("A GAR model needs a signal that is finite and not constant. Check the channel.")
    return signal - signal.mean()
