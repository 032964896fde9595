"""Sequential Monte Carlo: particles from the prior are weighed, resampled and moved until they follow the data."""

from collections.abc import Callable

import numpy as np

from geartwin.simulation.aliases import Array

PARTICLES = 256
_FIRST_DRAWS = 1024
_EFFECTIVE = 100  # particles that must share the weight at each step
_MOVES, _LAST_MOVES = 4, 4
_ALONG_THE_RIDGE = 0.2
_MOST_STEPS = 24


def sample(
    draw: Callable[[np.random.Generator, int], Array],
    densities: Callable[[Array], tuple[Array, Array]],
    rng: np.random.Generator,
    ridge: Array | float = 0.0,
) -> Array:
    """Equally likely particles (rows) of the posterior.

    `densities` gives the log prior and the log likelihood of rows. The likelihood is raised to a power that grows from
    0 to 1 (Del Moral, Doucet and Jasra 2006). A move adds the difference of two other particles (ter Braak 2006), which
    follows a ridge of any width, and Metropolis's rule accepts it. Some moves go along a `ridge` that is known
    beforehand, which the particles would otherwise be slow to fill.
    """
    points = draw(rng, _FIRST_DRAWS)
    prior, likelihood = densities(points)
    power, steps, kept = 0.0, 0, []
    while power < 1:
        steps += 1
        rise = _largest_rise(likelihood, 1 - power) if steps < _MOST_STEPS else 1 - power
        power = 1.0 if rise == 1 - power else power + rise
        chosen = _resample(np.exp(rise * (likelihood - likelihood.max())), rng)
        points, prior, likelihood = points[chosen], prior[chosen], likelihood[chosen]
        for _ in range(_MOVES if power < 1 else _LAST_MOVES):
            moved = points + _jumps(points, ridge, rng)
            new_prior, new_likelihood = densities(moved)
            accepted = -rng.exponential(size=PARTICLES) < new_prior - prior + power * (new_likelihood - likelihood)
            points = np.where(accepted[:, None], moved, points)
            prior, likelihood = np.where(accepted, new_prior, prior), np.where(accepted, new_likelihood, likelihood)
            kept.append(points)
    return np.concatenate(kept[-_LAST_MOVES:])


def _largest_rise(likelihood: Array, most: float) -> float:
    """Of the power, such that enough particles keep a share of the weight."""
    rises = most * np.geomspace(1, 1e-5, 40)
    weights = np.exp(np.outer(rises, likelihood - likelihood.max()))
    enough = weights.sum(axis=1) ** 2 >= _EFFECTIVE * np.square(weights).sum(axis=1)
    return float(rises[np.argmax(enough) if enough.any() else -1])


def _resample(weights: Array, rng: np.random.Generator) -> Array:
    total = np.cumsum(weights)
    return np.searchsorted(total, (rng.random() + np.arange(PARTICLES)) / PARTICLES * total[-1])


def _jumps(points: Array, ridge: Array | float, rng: np.random.Generator) -> Array:
    """Of several lengths. Half of them change only some coordinates, so that those which the data leave free mix."""
    first, second = rng.integers(len(points), size=(2, len(points)))
    changed = (rng.random(points.shape) < 0.4) | (rng.random((len(points), 1)) < 0.5)
    lengths = rng.choice((0.25, 0.5, 1.0), (len(points), 1))
    jumps = changed * lengths * (points[first] - points[second] + 1e-3 * rng.standard_normal(points.shape))
    along = (rng.random(lengths.shape) < _ALONG_THE_RIDGE) & np.any(ridge)
    return np.where(along, lengths * rng.standard_normal(lengths.shape) * ridge, jumps)
