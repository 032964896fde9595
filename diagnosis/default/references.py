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

from geartwin.diagnosis.default import kernels
from geartwin.diagnosis.features.conditions import Conditions
from geartwin.diagnosis.features.observation import Observation
from geartwin.simulation.aliases import Array

FEWEST_LINES = 16
_SAME = np.array([[0.01], [0.03]])  # speeds and torques this close are one condition
_MOST_KEPT = 48
_FAR = 0.1  # in speed: beyond it, the path differs as much as it ever does
_TERMS = (3, 3, 3, 2)  # of the gain's polynomial, for the nearest reference, the next, …
_LAGS = 12
_OVER_A_TURN = fft.fft(np.diag(1 - np.arange(_LAGS, dtype=np.float32) / _LAGS), 1024)  # of each lag, tapered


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
            return None if elsewhere else Remainder(lines, lines, noise.copy(), 0.0)
        count = min(lines.shape[1], max(self.lines[index].shape[1] for index in chosen))
        references = np.zeros((len(chosen), len(lines), count), np.complex64)
        for reference, index in zip(references, chosen, strict=True):
            reference[:, : self.lines[index].shape[1]] = self.lines[index][:, :count]
        lines, noise = lines[:, :count].copy(), noise[:, :count].copy()
        shifts = _shifts(lines, references)
        references *= np.exp(2j * np.pi * shifts[:, None, None] * np.arange(count)).astype(np.complex64)
        kernels.regress(lines, noise, references, *_window(len(chosen)), new := np.empty_like(lines))
        return Remainder(lines, new, noise, float(shifts[0]))


def _own(observation: Observation, family: int, own: Array) -> Array:
    lines = observation.lines(family)[0]
    return np.ascontiguousarray(lines * own[: lines.shape[1]])


def _level(lines: Array) -> Array:
    rows = np.ascontiguousarray(lines, np.complex64).reshape(-1, lines.shape[-1])
    kernels.level(rows, levelled := np.empty_like(rows))
    return levelled.reshape(lines.shape)


def _shifts(lines: Array, references: Array) -> Array:
    """In turns. Only neighbouring harmonics are compared, so the gain's own phase does not matter."""
    products = np.zeros((*references.shape[:2], lines.shape[1] + _LAGS), np.complex64)
    products[..., :-_LAGS] = _level(lines) * _level(references).conj()
    flat = products.reshape(len(products), -1)
    lags = np.array([np.vecdot(flat[:, :-_LAGS], flat[:, lag : lag - _LAGS]) for lag in range(_LAGS)])
    return np.asarray((lags.T @ _OVER_A_TURN).real.argmax(axis=1) / _OVER_A_TURN.shape[1])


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
    places = (np.arange(2 * kernels.HOP) + 0.5) / kernels.HOP - 1
    basis = np.polynomial.legendre.legvander(places, max(_TERMS) - 1).T * 0.5 ** np.arange(max(_TERMS))[:, None]
    owners, terms = np.array([(owner, term) for owner in range(references) for term in range(_TERMS[owner])]).T.copy()
    return np.cos(np.pi * places / 2) ** 2 + 0.01, np.ascontiguousarray(basis[terms]), owners
