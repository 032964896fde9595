"""From what is believed of a health index to its RUL distribution and its forecast."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from geartwin.prognosis.degradation.history import History
from geartwin.prognosis.degradation.law import Law
from geartwin.prognosis.degradation.process import State
from geartwin.prognosis.rul import BAND, Distribution, Trend
from geartwin.simulation.aliases import Array

_NODES = ndtri((np.arange(50) + 0.5) / 50)  # equally likely values of a standard normal variable


class Belief(NamedTuple):
    """One account of a unit, and how probable it is."""

    weight: float
    law: Law
    state: State


def first_passage(beliefs: Sequence[Belief], now: float, thresholds: Array, horizon: float) -> Distribution:
    """How long from now the index takes to reach its threshold, over all beliefs and equally likely thresholds."""
    weights, limits = _shares(beliefs), [belief.law.level(thresholds)[:, None] for belief in beliefs]

    def cdf(times: Array) -> Array:
        pairs = zip(beliefs, limits, strict=True)
        chances = [state.first_passage(limit, _ahead(law, now, times)) for (_, law, state), limit in pairs]
        return weights @ np.mean(chances, axis=1)

    return Distribution.from_cdf(cdf, horizon)


def likely_thresholds(median: float, scatter: float, survived: float) -> Array:
    """Equally likely values of a lognormal threshold that is known to lie above a value which is below its median."""
    if not scatter:
        return np.array([median], float)
    passed = ndtr(np.log(survived / median) / scatter) if survived > 0 else 0
    return median * np.exp(scatter * ndtri(passed + (1 - passed) * ndtr(_NODES)))


def forecast(beliefs: Sequence[Belief], history: History, threshold: float, outlook: float) -> Trend:
    """The index's path for a time to come, over all beliefs."""
    now, times = history.times[-1], np.linspace(0, outlook, 40)

    def values(law: Law, state: State) -> Array:
        clock = _ahead(law, now, times)
        return law.value(state.level + state.drift * clock + np.outer(_NODES, np.sqrt(state.variance(clock))))

    paths = np.concatenate([values(law, state) for _, law, state in beliefs])
    order = np.argsort(paths, axis=0)
    below = np.cumsum(np.repeat(_shares(beliefs) / len(_NODES), len(_NODES))[order], axis=0)
    ranks = np.array([(below < share).sum(axis=0) for share in BAND])
    band = np.take_along_axis(np.take_along_axis(paths, order, axis=0), ranks, axis=0)
    ceiling = 2 * threshold - history.values.min()
    return Trend("value", history.times, history.values, threshold, now + times, np.minimum(band, ceiling))


def _shares(beliefs: Sequence[Belief]) -> Array:
    weights = np.array([belief.weight for belief in beliefs])
    return weights / weights.sum()


def _ahead(law: Law, now: float, times: Array) -> Array:
    return law.clock(now + times) - law.clock(np.array([now]))
