"""What a fleet shows of a law's being wrong: the bands of the index that all its units cross faster or slower."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from geartwin.prognosis.degradation.history import History
from geartwin.prognosis.degradation.law import Law
from geartwin.simulation.aliases import Array

_BANDS = 6
_FEWEST_UNITS = 3  # that must have crossed a band for it to be judged


@dataclass(frozen=True)
class Bend:
    """Moves the levels `edges` to `places`. Outside them the axis is shifted but not stretched."""

    edges: tuple[float, ...]
    places: tuple[float, ...]


@dataclass(frozen=True)
class Bent(Law):
    """A law with its level axis stretched band by band."""

    law: Law
    bend: Bend

    def clock(self, times: Array) -> Array:
        return self.law.clock(times)

    def level(self, values: Array) -> Array:
        return _moved(self.law.level(values), self.bend.edges, self.bend.places)

    def slope(self, values: Array) -> Array:
        stretches = np.r_[1, np.diff(self.bend.places) / np.diff(self.bend.edges), 1]
        return self.law.slope(values) * stretches[np.searchsorted(self.bend.edges, self.law.level(values))]

    def value(self, levels: Array) -> Array:
        return self.law.value(_moved(levels, self.bend.places, self.bend.edges))


def fit_bend(law: Law, units: Sequence[History]) -> Bend | None:
    """The stretch that evens out the time spent in each band, shrunk by its error; None if it is lost in the scatter.

    A band's time is a unit's pace times the band's stretch, so it does no harm that only fast units reach the top.
    """
    if len(units) < _FEWEST_UNITS:
        return None
    paths = [History(*law.path(unit)[:2]) for unit in units]
    pairs = zip(units, paths, strict=True)
    bottom = np.median([path.values[0] for path in paths])
    top = np.sort([path.values.max() for path in paths])[-_FEWEST_UNITS]
    if not top > bottom:
        return None
    # Bands in which the fleet spends equal times: a curved index would hide half its life in the first of equal ones.
    lived = np.concatenate(
        [np.interp(np.linspace(unit.times[0], unit.times[-1], 50), unit.times, path.values) for unit, path in pairs]
    )
    edges = np.quantile(np.r_[bottom, lived[(bottom < lived) & (lived < top)], top], np.linspace(0, 1, _BANDS + 1))
    widths = np.diff(edges)
    reached = [[path.crossing(edge) if path.values[0] <= edge else None for edge in edges] for path in paths]
    times = np.diff(np.array(reached, float))
    times = times[(times > 0).sum(axis=1) > 1]
    seen, times = times > 0, np.nan_to_num(times)
    freedom = seen.sum() - len(times) - _BANDS + 1
    if freedom < _BANDS or not seen.any(axis=0).all():
        return None
    even = widths
    for _ in range(20):
        paces = times.sum(axis=1) / (seen @ even)
        even = times.sum(axis=0) / (paces @ seen)
    errors = np.sum((times / np.outer(paces, even) - 1)[seen] ** 2) / freedom / seen.sum(axis=0)
    stretches = np.log(even / widths) - np.log(even / widths).mean()
    if (real := np.mean(stretches**2) - 2 * errors.mean()) <= 0:
        return None
    widths = widths * np.exp(stretches * real / (real + errors))
    places = bottom + np.append(0, np.cumsum(widths)) * (top - bottom) / widths.sum()
    return Bend(tuple(edges.tolist()), tuple(places.tolist()))


def _moved(levels: Array, old: Sequence[float], new: Sequence[float]) -> Array:
    return levels + np.interp(levels, old, np.subtract(new, old))
