"""A gear's own pattern of tooth errors, and what is left of a recording once that pattern is taken out.

A gear's k-th harmonic is E(k) H(f): its teeth's errors E, which are rough in k and never change, through the path H,
which is smooth in frequency. Another speed, another mounting or another starting angle multiplies the harmonics by a
smooth complex gain. So a regression on healthy references, local in k, explains all but a change in the teeth.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from geartwin.diagnosis.features.conditions import Conditions
from geartwin.diagnosis.features.observation import Observation
from geartwin.simulation.aliases import Array

FEWEST_LINES = 16
_SAME = np.array([[0.01], [0.03]])  # speeds and torques this close are one condition
_MOST_KEPT = 48
_FAR = 0.1  # in speed: beyond it, the path differs as much as it ever does
_HOP = 16  # harmonics; a window of the regression spans two
_TERMS = (3, 3, 3, 2)  # of the gain's polynomial, for the nearest reference, the next, …
_RIDGE = 0.01
_LAGS = 12


@dataclass(frozen=True, eq=False)
class Remainder:
    """Channels × harmonics: the `lines` as recorded, the part of them that is `new`, and the variance of their `noise`.

    Harmonic k of the references has to be turned by k × `shift` turns to meet the recording.
    """

    lines: Array
    new: Array
    noise: Array
    shift: float


@dataclass(frozen=True, eq=False)
class References:
    """One family's own harmonics at each of some conditions, channels × harmonics, all at one angle."""

    family: int
    conditions: Conditions
    lines: tuple[Array, ...] = field(repr=False)

    @classmethod
    def of(cls, sound: Sequence[Observation], family: int, own: Array) -> Self:
        """From recordings in which its gears were sound. Those at one condition are averaged."""
        sound = [each for each in sound if each.counts[family] >= FEWEST_LINES]
        conditions = Conditions.of(sound)
        gaps = conditions.distances(conditions)
        leaders: list[int] = []
        nearest = np.full(len(sound), np.inf)
        while len(leaders) < _MOST_KEPT and nearest.max(initial=0) > 1:
            leaders.append(int(nearest.argmax()))
            nearest = np.minimum(nearest, (gaps[:, leaders[-1]] / _SAME).max(axis=0))
        kept, merged = [], []
        for leader in leaders:
            group = np.flatnonzero((gaps[:, leader] <= _SAME).all(axis=0)).tolist()
            for first, lines in _merged([(index, _own(sound[index], family, own)) for index in group]):
                kept.append(sound[first])
                merged.append(lines)
        conditions = Conditions.of(kept)
        apart = conditions.distances(conditions).sum(axis=0)
        for index in range(1, len(merged)):
            lines, other = merged[index], merged[apart[index, :index].argmin()]
            count = min(lines.shape[1], other.shape[1])
            shift = _shifts(other[:, :count], lines[None, :, :count])
            merged[index] = (lines * np.exp(2j * np.pi * shift * np.arange(lines.shape[1]))).astype(np.complex64)
        return cls(family, conditions, tuple(merged))

    def remainder(self, observation: Observation, own: Array, elsewhere: bool = False) -> Remainder | None:
        """None if the recording is too short, or its band too narrow, for this family.

        `elsewhere` uses no reference at the recording's own condition, and gives None if there is no other.
        """
        if observation.counts[self.family] < FEWEST_LINES:
            return None
        lines, noise = _own(observation, self.family, own), observation.lines(self.family)[1]
        gaps = self.conditions.distances(Conditions.of([observation]))[:, 0]
        chosen = np.argsort(np.minimum(gaps[0] / _FAR, 1) + gaps[0] + gaps[1], kind="stable")
        chosen = (chosen[(gaps[:, chosen] > _SAME).any(axis=0)] if elsewhere else chosen)[: len(_TERMS)]
        if not len(chosen):
            return None if elsewhere else Remainder(lines, lines, noise, 0.0)
        count = min(lines.shape[1], max(self.lines[index].shape[1] for index in chosen))
        references = np.zeros((len(chosen), len(lines), count), np.complex64)
        for reference, index in zip(references, chosen, strict=True):
            reference[:, : self.lines[index].shape[1]] = self.lines[index][:, :count]
        lines, noise = lines[:, :count], noise[:, :count]
        shifts = _shifts(lines, references)
        references *= np.exp(2j * np.pi * shifts[:, None, None] * np.arange(count)).astype(np.complex64)
        return Remainder(lines, _unexplained(lines, noise, references), noise, float(shifts[0]))


def smooth(power: Array, width: int = 9) -> Array:
    """A running mean along the harmonics."""
    return np.maximum(uniform_filter1d(power.astype(float), width, axis=-1), 1e-30)


def _own(observation: Observation, family: int, own: Array) -> Array:
    lines = observation.lines(family)[0]
    return np.asarray(lines * own[: lines.shape[1]])


def _level(lines: Array) -> Array:
    return np.asarray(lines / np.sqrt(smooth(np.abs(lines) ** 2, 5)))


def _shifts(lines: Array, references: Array) -> Array:
    """In turns. Only neighbouring harmonics are compared, so the gain's own phase does not matter."""
    products = _level(lines) * _level(references).conj()
    spectra = np.abs(fft.fft(products, fft.next_fast_len(lines.shape[1] + _LAGS))) ** 2
    lags = fft.ifft(spectra.sum(axis=1))[:, :_LAGS] * (1 - np.arange(_LAGS) / _LAGS)
    return np.asarray(fft.fft(lags, 1024).real.argmax(axis=1) / 1024)


def _merged(group: list[tuple[int, Array]]) -> list[tuple[int, Array]]:
    """The mean of those that are turned copies of the first. The rest, as of another unit, are merged in their turn."""
    count = min(lines.shape[1] for _, lines in group)
    (first, total), members, rest = group[0], 1, []
    total, harmonics = total[:, :count], np.arange(count)
    for index, lines in group[1:]:
        levels = _level(total), _level(lines[:, :count])
        product = (levels[0] * levels[1].conj()).sum(axis=0)
        angle = 2 * np.pi * fft.fft(product, 16 * count).real.argmax() / (16 * count)
        turned = product * np.exp(-1j * angle * harmonics)
        angle += harmonics @ turned.imag / max(harmonics**2 @ turned.real, 1e-30)
        if turned.real.sum() > 0.5 * np.linalg.norm(levels[0]) * np.linalg.norm(levels[1]):
            total, members = total + lines[:, :count] * np.exp(1j * angle * harmonics), members + 1
        else:
            rest.append((index, lines))
    kept = [(first, (total / members).astype(np.complex64))]
    return kept + _merged(rest)[:2] if rest and len(group) - len(rest) >= len(group) // 8 else kept


@lru_cache(maxsize=8)
def _window(references: int) -> tuple[Array, Array, Array]:
    """The taper, the polynomials, and the reference that each multiplies."""
    places = (np.arange(2 * _HOP) + 0.5) / _HOP - 1
    basis = np.polynomial.legendre.legvander(places, max(_TERMS) - 1)
    owners, terms = zip(*((owner, term) for owner in range(references) for term in range(_TERMS[owner])), strict=True)
    return np.cos(np.pi * places / 2) ** 2, basis[:, terms] * 0.5 ** np.array(terms), np.array(owners)


def _unexplained(lines: Array, noise: Array, references: Array) -> Array:
    """The residuals of ridge regressions in overlapping windows, scaled for the freedom that the fit has used."""
    taper, basis, owners = _window(len(references))
    count = lines.shape[1]
    scale = np.sqrt(smooth(np.abs(lines) ** 2, 5) * 0.01 + noise)
    starts = np.clip(np.arange(-_HOP // 2, count - _HOP, _HOP), 0, max(count - 2 * _HOP, 0))
    starts = np.unique(np.append(starts, max(count - 2 * _HOP, 0)))
    at = (starts[:, None] + np.arange(2 * _HOP))[:, :count]
    taper, basis = taper[:count] + 0.01, basis[:count]
    target, regressors = (lines / scale)[:, at], (references / scale * (lines != 0))[:, :, at]
    regressors /= np.linalg.norm(regressors, axis=-1, keepdims=True) + 1e-30
    design = np.moveaxis(regressors[owners], 0, -1) * basis
    adjoint = design.conj().swapaxes(-1, -2)
    inverse = np.linalg.solve(adjoint @ design + _RIDGE**2 * np.eye(len(owners)), adjoint)
    leverage = np.einsum("cwlp,cwpl->cwl", design, inverse).real
    residuals = (target - (design @ (inverse @ target[..., None]))[..., 0]) / np.sqrt(np.maximum(1 - leverage, 0.05))
    new, weights = np.zeros(lines.shape, complex), np.zeros(count)
    for window, places in enumerate(at):
        new[:, places] += taper * residuals[:, window]
        weights[places] += taper
    return np.asarray(new * scale / weights)
