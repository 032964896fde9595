"""How the signatures of units of one design differ, by their tooth errors alone."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from geartwin.prognosis.particles.families import Family
from geartwin.prognosis.particles.series import CHANGE, LEVEL, LINE
from geartwin.simulation.aliases import Array

_TINY = 1e-60
_MOST = 0.5


@dataclass(frozen=True, eq=False)
class Likeness:
    """For each kind of series, in the three ways in which a wrong twin differs too: standard deviations of the
    logarithm of its gain, of its offset as a share of its level, and of its straying as a share of its change.
    """

    gain: Array = field(repr=False)
    offset: Array = field(repr=False)
    straying: Array = field(repr=False)

    @classmethod
    def among(cls, families: tuple[Family, ...], signatures: list[Array]) -> Self:
        """From each family's units × mechanisms × nodes × channels × values."""
        found: list[list[Array]] = [[], [], []]
        for family, units in zip(families, signatures, strict=True):
            if not (bands := len(family.bands)):
                found[LINE].append(_differences(units))
                continue
            held = np.isfinite(units[..., bands:]).all(axis=(0, 1, 2, 3))
            found[CHANGE].append(_differences(units[..., :bands]))
            found[LEVEL].append(
                _differences(np.exp(np.log(units[..., bands:][..., held]).mean(axis=-1, keepdims=True)))
            )
        return cls(*np.transpose([np.mean(each, axis=0) if each else np.zeros(3) for each in found]))


def _differences(units: Array) -> Array:
    """Of the median series, between a new unit and the mean of these."""
    units = np.moveaxis(units, (1, 2), (-2, -1))
    units = units[:, np.isfinite(units).all(axis=(0, -2, -1))]
    mean, paths = units.mean(axis=0), (-2, -1)
    power = np.square(np.abs(mean))
    gains = (units * mean.conj()).sum(axis=paths, keepdims=True) / (power.sum(axis=paths, keepdims=True) + _TINY)
    misses = units - gains * mean
    offsets = np.abs(misses[..., 0]) ** 2 / (power.mean(axis=-1) + _TINY)
    changes = np.square(np.abs(units - units[..., :1])).max(axis=paths)
    # Over its length, a bridge's mean square is a sixth of its scale's.
    strays = 6 * np.square(np.abs(misses - misses[..., :1])).mean(axis=-1).max(axis=-1) / (changes + _TINY)
    squares = [np.median(each.mean(axis=0)) for each in (np.log(np.abs(gains) + _TINY) ** 2, offsets, strays)]
    return np.minimum(np.sqrt(np.array(squares) * (len(units) + 1) / (len(units) - 1)), _MOST)
