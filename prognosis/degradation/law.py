"""The interface of a degradation law: a change of axes that makes the mean path a straight line."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.optimize import minimize_scalar

from geartwin.prognosis.degradation.history import History
from geartwin.prognosis.degradation.process import Path
from geartwin.simulation.aliases import Array


@dataclass(frozen=True)
class Law:
    """On the axes `clock` and `level` the index is a Wiener process. `shape` is the law's one parameter.

    A law overrides the axis that it bends; as they stand, both are left alone.
    """

    name: ClassVar[str]
    shape_name: ClassVar[str]
    shapes: ClassVar[tuple[float, ...]]
    """Plausible values of `shape`, in rising order."""
    usual: ClassVar[float]
    """The shape to take where the readings cannot tell."""
    lowest: ClassVar[float] = -np.inf
    """The law holds for values above this."""

    shape: float

    def clock(self, times: Array) -> Array:
        return times

    def level(self, values: Array) -> Array:
        return values

    def slope(self, values: Array) -> Array:
        """d level / d value."""
        return np.ones_like(values)

    def value(self, levels: Array) -> Array:
        """The inverse of `level`."""
        return levels

    def path(self, history: History) -> Path:
        """A history on this law's axes."""
        return Path(self.clock(history.times), self.level(history.values), self.slope(history.values))


def straightest(kind: type[Law], histories: Sequence[History]) -> Law:
    """The law of a kind under which the histories are straightest: the least Σ rise² (1 − R²).

    Each reading counts by the time that it stands for. A likelihood would choose the shape that evens out the
    scatter of short steps, which says little about where a path is heading.
    """
    curved = [(each, np.gradient(each.times)) for each in histories if len(each) > 2 and np.ptp(each.values)]

    def crookedness(shape: float) -> float:
        law, total = kind(shape), 0.0
        for history, weights in curved:
            axes = np.array([law.clock(history.times), law.level(history.values)])
            axes -= (axes @ weights / weights.sum())[:, None]
            (xx, xy), (_, yy) = axes * weights @ axes.T
            total += np.ptp(history.values) ** 2 * (1 - xy / xx * xy / yy)
        return total

    if not curved:
        return kind(kind.usual)
    return kind(float(minimize_scalar(crookedness, bounds=(kind.shapes[0], kind.shapes[-1])).x))
