"""Combs of a gearbox's lines, and the ridge along which one fits a spectrogram best."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import fft

from geartwin.identification.spectra import floor_under, hann
from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.stages import PlanetaryStage

PADDING = 2
_HARMONICS = 6
_SIDEBANDS = 4
_SHAFT_HARMONICS = 64
_MINOR_WEIGHT = 0.25


@dataclass(frozen=True)
class Comb:
    """Lines, in cycles per some angle, and how much each counts."""

    lines: Array
    weights: Array

    def below(self, cycles: float) -> Self:
        """The part that lies below a frequency."""
        return type(self)(self.lines[self.lines < cycles], self.weights[self.lines < cycles])

    def scores(self, salience: Array, bins_per_cycle: float, ratios: Array) -> Array:
        """Frames × ratios: the weighted sum of `salience` (frames × bins) at the lines, stretched by each ratio."""
        return _scores(np.ascontiguousarray(salience, np.float32), self.lines * bins_per_cycle, self.weights, ratios)


@kernel
def _scores(salience: Array, bins: Array, weights: Array, ratios: Array) -> Array:
    scores = np.zeros((salience.shape[0], len(ratios)), np.float32)
    for frame in range(salience.shape[0]):
        for line in range(len(bins)):
            weight = np.float32(weights[line])
            for index in range(len(ratios)):
                at = int(bins[line] * ratios[index] + 0.5)
                if at < salience.shape[1]:
                    scores[frame, index] += weight * salience[frame, np.uint64(at)]
    return scores


@lru_cache(maxsize=16)
def gear_comb(gearbox: Gearbox, turns: float, minor: bool) -> Comb:
    """Mesh harmonics, in cycles per so many input turns. The `minor` lines are sidebands and shaft harmonics."""
    motion = kinematics(gearbox)
    weights: dict[Fraction, float] = {}
    for gear in motion.gears.values() if minor else ():
        centres = gear.teeth * np.arange(1, _HARMONICS + 1)
        sidebands = (centres[:, None] + np.arange(-_SIDEBANDS, _SIDEBANDS + 1)).ravel().tolist()
        weights |= {gear.order * line: _MINOR_WEIGHT for line in (*range(1, _SHAFT_HARMONICS + 1), *sidebands)}
    for harmonic in range(_HARMONICS, 0, -1):
        for stage, orders in zip(gearbox.stages, motion.stages, strict=True):
            lines = {harmonic * orders.mesh_order}
            if isinstance(stage, PlanetaryStage) and stage.fixed == "ring":
                # Seen from the housing, evenly spaced planets cancel all but multiples of their passing order.
                passing = abs(orders.carrier) * stage.planets
                lines = {passing * whole(min(lines) / passing) for whole in (math.floor, math.ceil)}
            weights |= dict.fromkeys(lines, harmonic**-0.5)
    return Comb(np.array([float(line) * turns for line in weights]), np.array(list(weights.values())))


def frame_power(frames: Array) -> Array:
    """Power spectra of Hann-windowed frames (the last axis), padded so that a line between two bins is not missed."""
    centred = (frames - frames.mean(axis=-1, keepdims=True)).astype(np.float32, copy=False)
    spectra = fft.rfft(centred * hann(frames.shape[-1]), fft_length(frames.shape[-1]))
    return np.asarray(spectra.real**2 + spectra.imag**2)


def fft_length(samples: int) -> int:
    """That of `frame_power`."""
    return int(fft.next_fast_len(PADDING * samples, real=True))


def salience(power: Array, width: int) -> Array:
    """Frames × bins: how far each bin of channels × frames × bins stands above the floor. About 0 for noise."""
    return np.asarray(np.log1p(power / floor_under(power.mean(axis=1), width)[:, None]).mean(axis=0) - 0.6)


def best_ridge(scores: Array, agility: float) -> Array:
    """Viterbi's path through the scores of frames × states, where a move of n states costs (n / agility)²."""
    moves = np.arange(-math.ceil(4 * agility), math.ceil(4 * agility) + 1)
    totals = np.pad(scores.astype(np.float32), ((0, 0), (moves[-1], moves[-1])), constant_values=-np.inf)
    costs = ((moves / agility) ** 2).astype(np.float32)
    _accumulate(totals, costs)
    path = [int(totals[-1].argmax())]
    for earlier in totals[-2::-1]:
        path.append(path[-1] + moves[(earlier[path[-1] + moves] - costs).argmax()])
    return np.array(path[::-1]) - moves[-1]


@kernel
def _accumulate(totals: Array, costs: Array) -> None:
    """Add to each score that of the best way to it."""
    best = np.empty(totals.shape[1] - len(costs) + 1, np.float32)
    for frame in range(1, len(totals)):
        for move in range(len(costs)):
            earlier, cost = totals[frame - 1, move:], costs[move]
            for state in range(len(best)):
                offer = earlier[state] - cost
                best[state] = offer if move == 0 or offer > best[state] else best[state]
        for state in range(len(best)):
            totals[frame, len(costs) // 2 + state] += best[state]
