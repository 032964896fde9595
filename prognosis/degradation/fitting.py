"""Learning a process from a fleet by maximum likelihood, or from the one history that there is."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import chdtri, softmax

from geartwin.prognosis.degradation.process import Path, Process, Steps, Sums
from geartwin.simulation.aliases import Array

_READINGS, _MOST_STRANDS = 6, 6
_DRIFT_SCATTER = 0.5  # the prior's scale for the scatter of drifts between units, as a share of their size
_RATIOS = np.geomspace(1e-3, 1e13, 120)  # variance of drifts between units, over that of one unit's estimate
_LOG_NOISES = np.linspace(-4, 6, 6)  # ln of noise over diffusion, in a typical step
_SCALE_QUANTILES, _SCALE_WEIGHTS = np.array([0.02, 0.15, 0.5, 0.85, 0.98]), np.array([0.06, 0.24, 0.4, 0.24, 0.06])


class _Strands:
    """Paths dealt into interleaved strands of at most `_READINGS` readings, which together count once.

    A forecast spans a good part of a life. Real growth rates wander slowly, so a diffusion fitted to the short steps
    of a densely read path would be too small for it, and intervals would depend on the density.
    """

    def __init__(self, paths: Sequence[Path]) -> None:
        strands, weights = [], []
        for path in paths:
            count = math.ceil(len(path.clock) / _READINGS)
            firsts = np.linspace(0, count - 1, min(count, _MOST_STRANDS)).round().astype(int)
            strands += [Path(*(axis[first::count] for axis in path)) for first in firsts]
            weights += [1 / len(firsts)] * len(firsts)
        self.steps, self.weights = Steps(strands), np.array(weights)
        self.freedom = max(self.weights @ self.steps.counts - 1, 1)
        self.log_gains = self.weights @ [np.log(strand.gains[1:]).sum() for strand in strands]
        self._typical_noise = math.sqrt(np.median(self.steps.clock / self.steps.noise))

    def sums(self, log_noise: float) -> tuple[float, Sums]:
        """The noise and the sums at unit diffusion."""
        noise = math.exp(log_noise) * self._typical_noise
        return noise, self.steps.sums(1.0, noise)

    def deviance(self, sums: Sums, ratios: Array, variance: float | None = None) -> tuple[Array, Array, Array, Array]:
        """−2 ln of the restricted likelihood, for each ratio drift_sd² / diffusion².

        With it come the mean drift, its precision at unit diffusion, and the likeliest diffusion².
        """
        spread = 1 + np.outer(ratios, sums.precision)
        shares = self.weights * sums.precision / spread
        precision = shares.sum(axis=1)
        drift = shares @ sums.slope / precision
        square = self.weights @ sums.misfit + (shares * (sums.slope - drift[:, None]) ** 2).sum(axis=1)
        fit = self.freedom * np.log(square) if variance is None else square / variance
        deviance = fit + (np.log(spread) + sums.log_determinant) @ self.weights + np.log(precision)
        return deviance, drift, precision, square / self.freedom


def fit_process(paths: Sequence[Path]) -> Process:
    """Diffusion and noise by restricted maximum likelihood. A unit that never failed counts like any other.

    The scatter of drifts is averaged over its posterior, since with few units the likeliest one is often zero, and
    `drift_sd` includes the error of the mean.
    """
    strands = _Strands(paths)

    def best(log_noise: float) -> tuple[float, float]:
        _, sums = strands.sums(log_noise)
        deviance, _, _, variance = strands.deviance(sums, _RATIOS / sums.precision.mean())
        return deviance.min(), variance[deviance.argmin()]

    start = min(_LOG_NOISES, key=best)
    log_noise = minimize_scalar(lambda x: best(x)[0], bounds=(start - 2, start + 2), options={"xatol": 0.02}).x
    (noise, sums), variance = strands.sums(log_noise), best(log_noise)[1]

    size = math.sqrt(np.average(sums.slope**2, weights=strands.weights) + variance / (strands.weights @ sums.precision))
    scatters = np.geomspace(1e-4, 3, 240) * size
    deviance, drift, precision, _ = strands.deviance(sums, scatters**2 / variance, variance)
    posterior = softmax(np.log(scatters) - (deviance + (scatters / (_DRIFT_SCATTER * size)) ** 2) / 2)
    drift_sd, diffusion = math.sqrt(posterior @ (scatters**2 + variance / precision)), math.sqrt(variance)
    return Process(float(posterior @ drift), drift_sd, diffusion, noise * diffusion)


def plausible_processes(path: Path) -> Iterator[tuple[float, Process]]:
    """Processes that span what one rising path leaves open, each with the log of its weight.

    The weight is the evidence for the readings before they were straightened, so it compares laws too. Drift and
    diffusion have scale-free priors.
    """
    strands = _Strands([path])
    scales = np.sqrt(strands.freedom / chdtri(strands.freedom, _SCALE_QUANTILES))
    for log_noise in _LOG_NOISES:
        noise, sums = strands.sums(log_noise)
        (deviance,), (drift,), (precision,), (variance,) = strands.deviance(sums, np.zeros(1))
        evidence = strands.log_gains - (deviance + math.log(drift**2 + variance / precision)) / 2
        for diffusion, weight in zip(scales * math.sqrt(variance), _SCALE_WEIGHTS, strict=True):
            yield evidence + math.log(weight), Process(0.0, math.inf, diffusion, noise * diffusion)
