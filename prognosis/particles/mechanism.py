"""One kind of damage on one gear: how fast the twin's damage law moves it, and how well its constants are known."""

from dataclasses import dataclass, field

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.faults import GearFault

STEPS = 13
"""Intervals from the damage's first size to its limit."""
BEYOND = (1.12, 1.3, 1.6)
"""Sizes past the limit, relative to it, by which a unit that has run too long is known."""
LIMIT = 2 + STEPS
"""The node of the limit. Node 0 is the new gear, node 1 the end of initiation and node 2 the damage's first size."""
NODES = np.arange(LIMIT + len(BEYOND) + 1.0)
AT_ONCE = 1e3
"""Intervals per second, for one that takes no time."""
_LARGEST_TILT = 3.0
_UNITS = {"wear": ("µm", 1e6), "pitting": ("%", 100.0)}


@dataclass(frozen=True, eq=False)
class Mechanism:
    """`sizes` are at the nodes, in SI. `log_rates` (speeds × torques × intervals) are of intervals per radian of the
    input shaft, at the median constants; `usual` are their values at which a change of exponent changes nothing. With
    other flanks, growth is faster by the logarithms in `shifts` (variants × intervals).

    A crack's `intensities` are K at the nodes, in Pa √m for each N·m, and `thresholds` are the medians of the K at
    which it starts to grow and at which it breaks. `onset` is the time to start, in s, where the load does not decide
    it.

    `scatters` are standard deviations of the logarithms of: the time to start, the growth rate, the exponent and the
    two thresholds; None where there is no such thing. `assumed` names the constants that span the literature's range.
    """

    kind: str
    gear: str
    sizes: Array = field(repr=False)
    speeds: Array = field(repr=False)
    torques: Array = field(repr=False)
    log_rates: Array = field(repr=False)
    usual: Array = field(repr=False)
    shifts: Array = field(repr=False)
    intensities: Array = field(repr=False)
    thresholds: tuple[float, float]
    onset: float | None
    scatters: tuple[float | None, ...]
    assumed: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return f"{self.kind.replace('_', ' ')} on {self.gear}"

    @property
    def limit(self) -> float:
        return float(self.sizes[LIMIT])

    @property
    def unit(self) -> tuple[str, float]:
        """In which a size is shown, and how many of it make one in SI."""
        return _UNITS.get(self.kind, ("mm", 1e3))

    @property
    def signature_sizes(self) -> Array:
        """At which the twin is simulated: healthy, and then from the first size on."""
        return np.append(0.0, self.sizes[2:])

    def is_of(self, fault: GearFault) -> bool:
        return (dict(fault)["kind"], fault.gear) == (self.kind, self.gear)

    def rates(self, speeds: Array, torques: Array) -> Array:
        """Conditions × intervals per second. Past the table, torque keeps its power and speed only counts cycles."""
        row, up = _between(self.speeds, np.clip(speeds, *self.speeds[[0, -1]]))
        column, right = _between(self.torques, np.maximum(torques, 1e-3 * self.torques[0]))
        low, high = (
            (1 - right) * self.log_rates[each, column] + right * self.log_rates[each, column + 1]
            for each in (row, row + 1)
        )
        rates = np.minimum(speeds[:, None] * np.exp(np.minimum(low + up * (high - low), 50.0)), AT_ONCE)
        rates[:, 1] = AT_ONCE
        if self.onset is not None:
            rates[:, 0] = 1 / max(self.onset, 1 / AT_ONCE)
        return np.asarray(rates)

    def tilts(self, rates: Array, speeds: Array) -> Array:
        """Logarithms of the growth in one cycle, relative to the usual. A larger exponent stretches them."""
        logs = np.log((rates + np.finfo(float).tiny) / speeds[:, None])
        return np.asarray(np.clip(logs - self.usual, -_LARGEST_TILT, _LARGEST_TILT) * (NODES[:-1] > 1))


def _between(grid: Array, values: Array) -> tuple[Array, Array]:
    below = np.clip(np.searchsorted(grid, values) - 1, 0, len(grid) - 2)
    return below, (np.log(values / grid[below]) / np.log(grid[below + 1] / grid[below]))[:, None]
