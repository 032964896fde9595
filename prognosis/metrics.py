"""Scores of RUL estimates (Saxena et al. 2010) and of health indices (Coble and Hines 2009).

`estimates` are the answers for one unit in order of age, and `life` is the age at which it failed. An answer without a
number is never dropped: it misses every bound and errs by one whole life.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from geartwin.prognosis.rul import Distribution, Rul
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError


def life_error(estimate: Rul, life: float) -> float:
    """|median − true RUL| as a share of life. A median beyond the horizon counts as no number."""
    return 1.0 if estimate.median is None else abs(estimate.age + estimate.median - life) / life


def covers(estimate: Rul, life: float, level: float = 0.9) -> bool:
    """Whether the central interval holds the true RUL."""
    if not estimate.remaining:
        return False
    (low, high), truth = estimate.interval(level), life - estimate.age
    return (estimate.remaining.horizon if low is None else low) <= truth and (high is None or truth <= high)


def crps(distribution: Distribution, truth: float, cap: float | None = None) -> float:
    """∫ (cdf(u) − [u ≥ truth])² du, in units of time. Longer times count as `cap`, by default the horizon."""
    times, cdf = distribution.times, distribution.probabilities
    end = max(distribution.horizon if cap is None else cap, truth)

    def integral(start: float, stop: float, target: float) -> float:
        inside = (times > start) & (times <= stop)
        miss = np.r_[distribution.cdf(start), cdf[inside], distribution.cdf(stop)] - target
        return float(
            np.diff(np.r_[start, times[inside], stop]) @ (miss[:-1] ** 2 + miss[:-1] * miss[1:] + miss[1:] ** 2)
        )

    return (integral(0, truth, 0) + integral(truth, end, 1)) / 3


def life_crps(estimate: Rul, life: float) -> float:
    """CRPS as a share of life. It is taken up to one life past the failure, so models' horizons do not enter."""
    truth = max(life - estimate.age, 0)
    return crps(estimate.remaining, truth, truth + life) / life if estimate.remaining else 1.0


def alpha_lambda(estimates: Sequence[Rul], life: float, alpha: float = 0.2, at: float = 0.5, beta: float = 0.5) -> bool:
    """Whether a share `beta` of the estimate lies within ±`alpha` of the true RUL, at λ = `at`.

    λ runs from 0 at the first estimate to 1 at failure; the latest estimate by then is judged.
    """
    age = estimates[0].age + at * (life - estimates[0].age)
    estimate = [each for each in estimates if each.age <= age][-1]
    return _mass_within(estimate, life, alpha * (life - estimate.age)) >= beta


def prognostic_horizon(estimates: Sequence[Rul], life: float, alpha: float = 0.1, beta: float = 0.5) -> float:
    """How long before failure a share `beta` of the estimate comes within ±`alpha` · life of the truth, and stays."""
    held = list(takewhile(lambda each: _mass_within(each, life, alpha * life) >= beta, reversed(estimates)))
    return life - held[-1].age if held else 0.0


def convergence(ages: Array, errors: Array) -> float:
    """From the first age to the centroid of the area under an error curve. Smaller is faster."""
    areas = np.diff(ages) * errors[:-1]
    if not areas.sum() > 0:
        return 0.0
    centroid = np.average([(ages[:-1] + ages[1:]) / 2 - ages[0], errors[:-1] / 2], axis=1, weights=areas)
    return float(np.hypot(*centroid))


def monotonicity(histories: Iterable[Array]) -> float:
    """The mean over units of |rises − falls| / steps. Noise lowers it quickly."""
    return float(np.mean([abs(np.sign(np.diff(values)).mean()) for values in histories]))


def trendability(histories: Iterable[Array]) -> float:
    """The least |correlation| between two units' histories, stretched to one length. A constant one gives 0."""
    paths = np.array([np.interp(np.linspace(0, len(each) - 1, 200), np.arange(len(each)), each) for each in histories])
    return float(np.abs(np.corrcoef(paths)).min()) if np.ptp(paths, axis=1).all() else 0.0


def prognosability(histories: Iterable[Array]) -> float:
    """exp(−std(final values) / mean |final − first|)."""
    first, final = np.transpose([(values[0], values[-1]) for values in histories])
    travel = np.abs(final - first).mean()
    return float(np.exp(-final.std() / travel)) if travel else 0.0


@dataclass(frozen=True)
class RulScores:
    """Over many lives. Errors, CRPS, horizon and convergence are shares of life; `coverage` is of 90 % intervals."""

    lives: int
    estimates: int
    unanswered: int
    mean_error: float
    error_p95: float
    worst_error: float
    coverage: float
    crps: float
    alpha_lambda: float
    prognostic_horizon: float
    convergence: float


def score_lives(lives: Iterable[tuple[Sequence[Rul], float]], start: float = 0.0) -> RulScores:
    """From pairs of (estimates, life), using the estimates from a share `start` of life until failure."""
    rows, per_life = [], []
    for estimates, life in lives:
        if kept := [each for each in estimates if start * life <= each.age < life]:
            errors = np.array([life_error(each, life) for each in kept])
            checks = [(each.median is None, covers(each, life), life_crps(each, life)) for each in kept]
            rows.append(np.column_stack([errors, checks]))
            speed = convergence(np.array([each.age for each in kept]) / life, errors)
            per_life.append((alpha_lambda(kept, life), prognostic_horizon(kept, life) / life, speed))
    if not rows:
        raise InputError("There is nothing to score. Give units that ran to failure, with estimates before it.")
    errors, unanswered, covered, scores = np.concatenate(rows).T
    figures = errors.mean(), np.quantile(errors, 0.95), errors.max(), covered.mean(), scores.mean()
    return RulScores(len(rows), len(errors), int(unanswered.sum()), *map(float, (*figures, *np.mean(per_life, axis=0))))


def _mass_within(estimate: Rul, life: float, margin: float) -> float:
    truth, remaining = life - estimate.age, estimate.remaining
    return remaining.cdf(truth + margin) - remaining.cdf(truth - margin) if remaining else 0.0
