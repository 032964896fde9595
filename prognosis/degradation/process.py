"""A Wiener process with random drift, seen through noise: likelihood, Bayesian update and first passage.

    level = start + μ · clock + diffusion · B(clock),   μ ~ N(drift, drift_sd²),   reading = level + noise · gain · ε

The start is unknown, so only the steps between readings count. Their covariance for a given μ is tridiagonal.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.special import erfcx, log_ndtr, ndtr

from geartwin.simulation.aliases import Array


class Path(NamedTuple):
    """Readings on straightened axes. `gains` is how much of each reading's noise reaches its level."""

    clock: Array
    levels: Array
    gains: Array


class Sums(NamedTuple):
    """All that the likelihood needs of each path, for clock steps t and level steps y with covariance S."""

    precision: Array
    """tᵀS⁻¹t."""
    slope: Array
    """The path's own drift, tᵀS⁻¹y / precision."""
    misfit: Array
    """rᵀS⁻¹r for r = y − slope · t."""
    log_determinant: Array
    last: Array
    """The last elements of S⁻¹t, of S⁻¹y and of the diagonal of S⁻¹."""


class Steps:
    """The steps of many paths, each of two readings or more, laid end to end so that one solve serves them all."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.counts = np.array([len(path.clock) - 1 for path in paths])
        self.starts = np.cumsum(self.counts) - self.counts
        self.clock = np.concatenate([np.diff(path.clock) for path in paths])
        self.levels = np.concatenate([np.diff(path.levels) for path in paths])
        self.noise = np.concatenate([path.gains[1:] ** 2 + path.gains[:-1] ** 2 for path in paths])
        self._shared_noise = np.concatenate([np.append(path.gains[1:-1] ** 2, 0) for path in paths])

    def sums(self, diffusion: float, noise: float) -> Sums:
        # One spare row, because the LAPACK wrapper refuses a system of one equation.
        diagonal = np.append(diffusion**2 * self.clock + noise**2 * self.noise, 1)
        steps = np.zeros((2, len(diagonal)))
        steps[:, :-1] = self.clock, self.levels
        pivots, _, solved, _ = lapack.dptsv(diagonal, -(noise**2) * self._shared_noise, steps.T)
        pivots, (clock, levels) = pivots[:-1], solved[:-1].T
        products = [self.clock * clock, self.clock * levels, self.levels * levels, np.log(pivots)]
        precision, moment, square, log_determinant = np.add.reduceat(products, self.starts, axis=1)
        slope, ends = moment / precision, self.starts + self.counts - 1
        misfit = np.maximum(square - slope * moment, 1e-10 * square)  # a path without scatter leaves only rounding
        return Sums(precision, slope, misfit, log_determinant, np.array([clock[ends], levels[ends], 1 / pivots[ends]]))


@dataclass(frozen=True)
class State:
    """What is known of one unit now: a normal distribution of its level and its drift."""

    level: float
    drift: float
    diffusion: float
    level_variance: float = 0.0
    drift_variance: float = 0.0
    covariance: float = 0.0

    def variance(self, ahead: Array) -> Array:
        """Of the level, so much clock ahead."""
        growth = 2 * self.covariance + self.diffusion**2 + self.drift_variance * ahead
        return np.maximum(self.level_variance + growth * ahead, 1e-300)

    def first_passage(self, threshold: float | Array, ahead: Array) -> Array:
        """The chance of having reached a level within so much clock (Si et al. 2013); exact if the level is known.

        It is the chance of being past the threshold then, plus that of having been past it and come back. The textbook
        writes the second as exp(…) Φ(−z), which overflows; here it is a normal density times Mills's ratio at z.
        """
        distance, total = threshold - self.level, self.variance(ahead)
        past = (self.drift * ahead - distance) / np.sqrt(total)
        distance, rate = np.maximum(distance, 0), self.diffusion**2
        moving = np.maximum((rate + self.drift_variance * ahead) * ahead, 1e-300)
        z = (distance + (self.drift + 2 * self.drift_variance * distance / rate) * ahead) / np.sqrt(moving)
        rising = np.exp(-(np.minimum(np.abs(past), 40) ** 2) / 2) * erfcx(np.abs(z) / math.sqrt(2)) / 2
        exponent = 2 * distance / rate * (self.drift + self.drift_variance * distance / rate)
        falling = np.exp(np.minimum(exponent + log_ndtr(-np.minimum(z, 0)), 0))
        return ndtr(past) + np.where(z > 0, rising, falling) * np.sqrt(moving / np.maximum(total, moving))


@dataclass(frozen=True)
class Process:
    """The process of a fleet. An infinite `drift_sd` says that nothing is known of the drift."""

    drift: float
    drift_sd: float
    diffusion: float
    noise: float = 0.0

    def prior(self, path: Path) -> State:
        """At a path's last reading, with nothing learnt of its drift."""
        return State(path.levels[-1], self.drift, self.diffusion, (self.noise * path.gains[-1]) ** 2, self.drift_sd**2)

    def update(self, path: Path) -> State:
        """After two readings or more. It is what a Kalman filter on level and drift would give."""
        sums = Steps([path]).sums(self.diffusion, self.noise)
        variance = 1 / (self.drift_sd**-2 + sums.precision[0])
        drift = variance * (self.drift / self.drift_sd**2 + sums.precision[0] * sums.slope[0])
        noise = (self.noise * path.gains[-1]) ** 2
        lean, excess, explained = noise * sums.last[:, 0]
        level_variance = max(noise * (1 - explained), 0) + lean**2 * variance
        level = path.levels[-1] - excess + lean * drift
        return State(level, drift, self.diffusion, level_variance, variance, lean * variance)

    def log_likelihood(self, path: Path) -> float:
        """Of a path's steps."""
        sums = Steps([path]).sums(self.diffusion, self.noise)
        spread = 1 + self.drift_sd**2 * sums.precision
        square = sums.misfit + (sums.slope - self.drift) ** 2 * sums.precision / spread
        constant = (len(path.clock) - 1) * math.log(2 * math.pi)
        return float(-(constant + sums.log_determinant + np.log(spread) + square)[0] / 2)
