"""The histories and forecasts that an answer draws: the health index, and each mechanism's damage."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from geartwin.prognosis.particles import priors
from geartwin.prognosis.particles.loads import Running
from geartwin.prognosis.particles.mechanism import Mechanism
from geartwin.prognosis.particles.posterior import Course
from geartwin.prognosis.particles.series import LEVEL
from geartwin.prognosis.particles.variants import refined
from geartwin.prognosis.rul import BAND, Trend
from geartwin.simulation.aliases import Array

if TYPE_CHECKING:
    from geartwin.prognosis.particles.answer import Situation

_POINTS = 24
_EVERY = 4  # particles; a band needs fewer than an answer


def trends(
    mechanisms: Sequence[Mechanism], situation: "Situation", rows: Array, ahead: Running, outlook: float
) -> tuple[Trend, ...]:
    """`rows` are the particles as they run on, for `outlook` seconds."""
    past, places, now = situation.course, situation.posterior.places[::_EVERY], ahead.edges[0]
    ahead = ahead.cut(now + np.linspace(0, outlook, _POINTS))
    count = max(int(np.searchsorted(ahead.edges, now + outlook)), 1)
    future = Course(mechanisms, ahead.rows(ahead.edges[: count + 1], slice(count)), np.zeros(len(mechanisms)), now)
    before, after = past.sizes(places), future.sizes(future(rows[::_EVERY], places[:, :, -1])[0])
    bands = np.quantile(before, BAND, axis=0), np.quantile(after, BAND, axis=0)
    drawn = []
    for index, mechanism in enumerate(mechanisms):
        unit, scale = mechanism.unit
        band, forecast = (scale * each[:, index] for each in bands)
        name = f"{mechanism.name}, {unit}"
        drawn.append(Trend(name, past.edges, band[1], scale * mechanism.limit, future.edges, forecast, band))
    return *_health_index(mechanisms, situation, bands[0][1], after, future.edges), *drawn


def _health_index(
    mechanisms: Sequence[Mechanism], situation: "Situation", medians: Array, after: Array, ages: Array
) -> list[Trend]:
    """How far the lines have moved since the first reading at the present speed and load.

    The forecast is the twin's own, scaled to fit what has been measured.
    """
    moving = [each for each in situation.evidence.latest if each.kind != LEVEL]
    if not moving or moving[0].values.shape[1] < 2:
        return []
    values, paths = (np.concatenate([getattr(each, key) for each in moving]) for key in ("values", "paths"))
    commonest = np.bincount(priors.variants_of(situation.posterior.rows, mechanisms)).argmax()
    paths = refined(paths.swapaxes(0, 1))[commonest]
    epochs = situation.evidence.ages[-values.shape[1] :]
    measured = np.linalg.norm(values - values[:, :1], axis=0)
    then = np.array([np.interp(epochs, situation.course.edges, each) for each in medians])

    def index_of(sizes: Array) -> Array:
        """For … × mechanisms × ages."""
        squares = np.zeros(sizes[..., 0, :].shape)
        for at, mechanism in enumerate(mechanisms):
            nodes = mechanism.signature_sizes
            start = np.array([np.interp(then[at, 0], nodes, path) for path in paths[:, at]])
            squares += np.interp(sizes[..., at, :], nodes, np.linalg.norm(paths[:, at] - start[:, None], axis=0)) ** 2
        return np.sqrt(squares)

    expected, doubt = index_of(then), (0.3 * measured.max()) ** 2 + np.finfo(float).tiny
    scale = (measured @ expected + doubt) / (expected @ expected + doubt)
    return [
        Trend("health index, m/s²", epochs, measured, None, ages, scale * np.quantile(index_of(after), BAND, axis=0))
    ]
