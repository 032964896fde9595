"""The phase-free features of a recording. Each is the natural logarithm of an amplitude or of a ratio of two."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import fft

from geartwin.diagnosis.features.comb_fit import CombFit, Family, families
from geartwin.identification.spectra import floor_under
from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.gearbox import Gearbox

MESH_LINES = 5
BANDS = ((0.0, 1.5), (1.5, 3.5), (3.5, math.inf))
"""Of a gear's harmonics, in multiples of its mesh frequency."""
FLOOR_BANDS = 4
_SIDEBAND_HARMONICS = 3
_ENVELOPE_HARMONICS = 8
_LOUDEST = 3.0  # no bin stands higher over the floor when the envelope is taken
_IMPACT_ORDERS = (1.5, 16.0)  # where bearing defects lie: from this multiple of the slowest gear to that of the fastest


@dataclass(frozen=True)
class Feature:
    """What one row of features measures, and on which gear; a mesh is under each of its gears.

    `kind` is one of: mesh (line `number`), turn (shaft order `number`), sidebands (first about the mesh lines), near
    (second to fourth), residual (a gear's own lines in band `number`), peak (crest factor of their whitened envelope),
    modulation (of the non-synchronous rest, in step with the gear), rms, floor (the rest in quarter `number` of the
    band), impacts (the strongest envelope line that is in step with no gear) and kurtosis (of the whitened rest).
    """

    kind: str
    gear: str | None = None
    number: int = 0

    def __str__(self) -> str:
        return ".".join(filter(None, (self.gear, f"{self.kind}_{self.number}" if self.number else self.kind)))

    @property
    def is_ratio(self) -> bool:
        """Whether a sensor's gain leaves it as it is."""
        return self.kind in ("peak", "modulation", "impacts", "kurtosis")


OF_A_GEAR = (
    *(("mesh", number + 1) for number in range(MESH_LINES)),
    ("turn", 1),
    ("turn", 2),
    ("sidebands", 0),
    ("near", 0),
    *(("residual", number + 1) for number in range(len(BANDS))),
    ("peak", 0),
    ("modulation", 0),
)
OF_THE_WHOLE = (("rms", 0), *(("floor", number + 1) for number in range(FLOOR_BANDS)), ("impacts", 0), ("kurtosis", 0))


def feature_layout(gearbox: Gearbox) -> tuple[Feature, ...]:
    """Each gear's features in order from the input, then those of the whole."""
    return _layout(tuple(gearbox.gears))


@lru_cache(maxsize=16)
def _layout(gears: tuple[str, ...]) -> tuple[Feature, ...]:
    own = (Feature(kind, gear, number) for gear in gears for kind, number in OF_A_GEAR)
    return (*own, *(Feature(kind, None, number) for kind, number in OF_THE_WHOLE))


def feature_values(fit: CombFit, gearbox: Gearbox, rms: Array) -> tuple[Array, Array, float]:
    """Features × channels, NaN where the band or the length cannot show one; the share of each that is noise, and so
    depends on the length; and the order of the strongest impacts that follow no gear.
    """
    members, rest = families(gearbox), np.abs(fit.rest) ** 2
    envelope, kurtosis = _envelope(fit.rest, rest)
    rows = {}
    for family, lines, noise in zip(members, fit.lines, fit.noise, strict=True):
        shared = [_peak(family, lines, noise), _modulation(envelope, family.order / fit.step)]
        for gear, teeth in zip(family.gears, family.teeth, strict=True):
            groups = _groups(family, teeth)[:, : lines.shape[1]]
            rows[gear] = [*zip(groups @ np.abs(lines.T) ** 2, groups @ noise.T, strict=True), *shared]
    impacts, order = _impacts(envelope, members, fit.step)
    floors = [part.sum(axis=1) / 3 for part in np.array_split(rest, FLOOR_BANDS, axis=1)]
    whole = [*((power, 0 * rms) for power in (rms**2, *floors)), impacts, (kurtosis**2, 0 * rms)]
    power, noise = np.array([*(row for gear in gearbox.gears for row in rows[gear]), *whole]).transpose(1, 0, 2)
    power = _shown(power, noise)
    return 0.5 * np.log(power), noise / power, order


def strongest_impacts(fit: CombFit, gearbox: Gearbox) -> tuple[float, float]:
    """The feature `impacts` by itself: its `over_chance`, and its order."""
    (power, noise), order = _impacts(_envelope(fit.rest, np.abs(fit.rest) ** 2)[0], families(gearbox), fit.step)
    return over_chance(noise / _shown(power, noise)), order


def over_chance(noise_shares: Array) -> float:
    """A feature's power over what chance gives, in the channel where that is most; 0 if it cannot be told."""
    return float(np.fmax.reduce(1 / np.maximum(noise_shares, 1e-9), initial=0.0))


def _shown(power: Array, noise: Array) -> Array:
    return np.where(power > 0, np.maximum(power, noise), np.nan)


@lru_cache(maxsize=64)
def _groups(family: Family, teeth: int) -> Array:
    """Which harmonics each of a gear's line features sums."""
    harmonics = np.arange(len(family.own))
    meshes = np.rint(harmonics / teeth)
    offsets = np.abs(harmonics - teeth * meshes)
    about = family.own & (meshes >= 1) & (meshes <= _SIDEBAND_HARMONICS)
    groups = [harmonics == teeth * (number + 1) for number in range(MESH_LINES)]
    groups += [harmonics == 1, harmonics == 2, about & (offsets == 1), about & (offsets > 1) & (offsets <= 4)]
    groups += [family.own & (harmonics > max(low * teeth, 2)) & (harmonics <= high * teeth) for low, high in BANDS]
    return np.array(groups, np.float32)


def _peak(family: Family, lines: Array, noise: Array) -> tuple[Array, Array]:
    if lines.shape[1] < 16:
        return np.zeros(len(lines)), np.zeros(len(lines))
    lines = lines * family.own[: lines.shape[1]]
    power = np.abs(lines) ** 2
    white = lines / np.sqrt(np.maximum(floor_under(power, 32) + noise, power / _LOUDEST**2))
    envelope = np.abs(fft.ifft(white, fft.next_fast_len(2 * lines.shape[1]))) ** 2
    return envelope.max(axis=1) / (envelope.mean(axis=1) + 1e-30), np.zeros(len(lines))


def _envelope(rest: Array, power: Array) -> tuple[Array, Array]:
    """The power spectrum of the whitened rest's squared envelope, relative to its mean, and the rest's kurtosis."""
    white = rest / np.sqrt(np.maximum(floor_under(power, 128), power / _LOUDEST**2))
    squared = np.abs(fft.ifft(white, fft.next_fast_len(math.ceil(1.2 * rest.shape[1]), real=True))) ** 2
    squared /= squared.mean(axis=1, keepdims=True) + 1e-30
    lines = np.abs(fft.rfft(squared, norm="forward")) ** 2
    return 4 * lines, np.mean(squared**2, axis=1)  # the window makes 3 of a Gaussian's complex kurtosis, 2


def _bins_of(spacing: float, bins: int) -> tuple[Array, Array]:
    """The two bins on either side of each multiple of a spacing."""
    below = np.arange(spacing, bins - 2, spacing).astype(int)
    return below, below + 1


def _modulation(envelope: Array, spacing: float) -> tuple[Array, Array]:
    bins = np.concatenate([part[:_ENVELOPE_HARMONICS] for part in _bins_of(spacing, envelope.shape[1])])
    if spacing < 4 or not len(bins):
        return np.zeros(len(envelope)), np.zeros(len(envelope))
    return envelope[:, bins].sum(axis=1), len(bins) * np.median(envelope[:, 3 : bins.max() + 8], axis=1) / math.log(2)


def _impacts(envelope: Array, members: tuple[Family, ...], step: float) -> tuple[tuple[Array, Array], float]:
    envelope = envelope[:, : math.ceil(_IMPACT_ORDERS[1] * max(members[0].order, 1) / step)]
    free = np.arange(envelope.shape[1]) >= max(_IMPACT_ORDERS[0] * members[-1].order / step, 4)
    for family in (family for family in members if family.order >= 8 * step):
        for bins in _bins_of(family.order / step, len(free)):
            free[bins - 1] = free[bins + 1] = False
    if not free.any():
        return (np.zeros(len(envelope)), np.zeros(len(envelope))), math.nan
    candidates = envelope[:, free]
    by_chance = np.median(candidates, axis=1) * math.log2(free.sum() + 1)
    return (candidates.max(axis=1), by_chance), float(np.flatnonzero(free)[candidates.sum(axis=0).argmax()] * step)
