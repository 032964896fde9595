"""What is believed of a unit before its readings are seen.

A particle is a row with six columns for each mechanism and six for the twin. Each column is a mixture of normals about
0: the stated scatter, constants that are wrong by a few times, and constants that are wrong altogether. A twin that
fits the signals exactly is likelier to have the right constants too, so the shares depend on the class of its path.
"""

from collections.abc import Sequence

import numpy as np

from geartwin.prognosis.particles.mechanism import Mechanism
from geartwin.prognosis.particles.variants import variant_numbers
from geartwin.simulation.aliases import Array

ONSET, RATE, EXPONENT, THRESHOLD, TOUGHNESS, HEAD_START, COLUMNS = range(7)
RELIEF, CROWNING, TEETH, GAIN, SIZE, DRIFT = range(-6, 0)

_TEETH_EDGES = np.array([-0.4, 0.0, 0.55, 1.2])  # of a standard normal: the classes hold 34, 16, 21, 18 and 11 %
_FIRST_FLEXIBLE = 2  # the classes before it are of the twin itself
_PATH_SHARES = np.log([[0.7, 0.15, 0.1, 0.05], [0.1, 0.4, 0.3, 0.2], *[[1e-6, 0.1, 0.5, 0.4]] * 3])
"""For each class of teeth, those of the classes of path."""
_RIDGE = (-0.4, 0.3)  # slower growth that shows as larger gives nearly the same signals
_UNITS_DIFFER = 0.03  # in growth rate, by their tooth errors alone
_WRONG, _WRONG_WITH_A_POWER = (1.1, 4.0), (1.7, 4.0)  # an exponent adds its own error, and magnifies that of the load
_LEAST_HEAD_START = 0.8

_Column = tuple[tuple[tuple[float, ...], tuple[float, ...]], tuple[tuple[float, ...], tuple[float, ...]]]
"""Shares and standard deviations if the path is exact, and if it is not."""


def _normal(exact: float, inexact: float) -> _Column:
    return ((1 / 3,) * 3, (exact,) * 3), ((1 / 3,) * 3, (inexact,) * 3)


def _constant(stated: float | None, wrong: tuple[float, float]) -> _Column | None:
    if stated is None:
        return None
    widths = tuple(np.hypot(stated, (_UNITS_DIFFER, *wrong)))
    return ((0.96, 0.03, 0.01), widths), ((0.3, 0.65, 0.05), widths)


_HEAD_START = ((0.97, 0.0, 0.03), (0.25, 0.25, 1.2)), ((0.9, 0.0, 0.1), (0.25, 0.25, 1.2))
_GAIN = (((0.97, 0.0, 0.03), (1.0, 1.0, 6.0)),) * 2  # a sensor may have been changed since the calibration
_SIZE = _normal(0.01, 0.18)  # between the size that all lines show and the true one, by the stiffness and the torque
_DRIFT = ((0.95, 0.04, 0.01), (0.01, 0.15, 0.8)), ((0.8, 0.15, 0.05), (0.04, 0.2, 0.8))


class Prior:
    """Over the columns that matter; `full` puts them among all."""

    def __init__(self, mechanisms: Sequence[Mechanism]) -> None:
        columns: list[_Column | None] = []
        for each in mechanisms:
            onset, rate, exponent, *thresholds = each.scatters
            wrong = _WRONG if exponent is None else _WRONG_WITH_A_POWER
            columns += [
                _constant(onset, wrong),
                _constant(rate, wrong),
                _normal(*np.hypot(exponent or 0.0, (0.02, 0.15))),
            ]
            columns += [*(_constant(scatter, (0.15, 0.7)) for scatter in thresholds), _HEAD_START]
        columns += [
            *[_normal(1, 1) if len(mechanisms[0].shifts) > 2 else None] * 2,
            _normal(1, 1),
            _GAIN,
            _SIZE,
            _DRIFT,
        ]
        self._used = np.array([each is not None for each in columns])
        # Exact or not × columns × components.
        self._shares, self._widths = np.array([each for each in columns if each]).transpose(2, 1, 0, 3)
        parts = -0.5 / self._widths**2, self._shares / self._widths
        self._curvatures, self._heights = (np.moveaxis(each, 2, 0)[..., None].astype(np.float32) for each in parts)
        ridge = np.zeros(len(columns))
        ridge[RATE:RELIEF:COLUMNS], ridge[SIZE] = _RIDGE
        self.ridge = ridge[self._used]

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """Rows of the columns that matter."""
        normals = rng.standard_normal((count, self._shares.shape[1]))
        inexact = (rng.random(count) > np.exp(_PATH_SHARES[teeth_classes(normals), 0])).astype(int)
        parts = (rng.random((*normals.shape, 1)) > self._shares.cumsum(axis=2)[inexact, :, :2]).sum(axis=2)
        return np.asarray(normals * self._widths[inexact[:, None], np.arange(normals.shape[1]), parts])

    def densities(self, points: Array) -> Array:
        """Logarithms of the joint density of each row and each class of path."""
        terms = np.exp(np.maximum(self._curvatures * np.square(points.T.astype(np.float32, order="C")), -70))
        exact, inexact = np.log((self._heights * terms).sum(axis=0)).sum(axis=1)
        return np.asarray(_PATH_SHARES[teeth_classes(points)] + np.column_stack([exact, *[inexact] * 3]))

    def full(self, points: Array) -> Array:
        """With 0 in the columns that do not matter."""
        rows = np.zeros((len(points), len(self._used)))
        rows[:, self._used] = points
        return rows


def teeth_classes(points: Array) -> Array:
    """How wrong each row takes the twin's teeth to be, from 0."""
    return np.searchsorted(_TEETH_EDGES, points[:, TEETH])


def variants_of(rows: Array, mechanisms: Sequence[Mechanism]) -> Array:
    """Each row's variant of the gearbox."""
    return variant_numbers(teeth_classes(rows) >= _FIRST_FLEXIBLE, rows[:, RELIEF:TEETH], len(mechanisms[0].shifts))


def head_starts(column: Array) -> Array:
    """Damage at age 0, as a share of the limit. Mostly there is none, but ages may count from first monitoring."""
    return np.maximum(column - _LEAST_HEAD_START, 0.0)
