"""Shaft angle without a tacho, from the comb of mesh harmonics.

A single peak misleads: a sideband or another shaft's line may outgrow the mesh line. So all harmonics of all stages
vote on a ridge through the spectrogram, which gives the speed roughly, also in a run-up. `locking` then makes it exact.
"""

import math
from itertools import pairwise

import numpy as np
from scipy import fft

from geartwin.identification.locking import FLOOR_BINS, FRAME_HOPS, Lock, whole_hops
from geartwin.identification.resampling import PASSBAND
from geartwin.identification.ridges import Comb, best_ridge, fft_length, frame_power, gear_comb, salience
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.units import RPM

_FRAME_SECONDS, _FRAME_TURNS = 0.3, (3, 8)
"""Short enough to follow wander; but so many turns of the fastest shaft that its sidebands are not taken for wander."""
_SEARCH_FRAMES = 256
_WIDEST_RATIO = 4.0
_SEGMENT_HOPS = 128
_SEGMENT_SAMPLES = 1 << 21
_MOST_LOST = 0.1
_CLEAR = 1.5
"""A ridge's score over the norm of the comb's weights. Noise reaches about 1."""
_PRESENT, _CERTAIN = 6.0, 3.0
"""In standard deviations: the best speed's score over that of chance, and over the runner-up's."""


def comb_angle(
    recording: Recording, gearbox: Gearbox, sample_rate: float, speed: float, tolerance: float
) -> tuple[Array, float, str | None]:
    """Times in s of evenly spaced angles; the input turns from one to the next (a hop); and any reason for doubt."""
    turns = recording.samples / sample_rate * speed / (2 * math.pi)
    fastest = float(max(map(abs, kinematics(gearbox).shafts)))
    frame = int(np.clip(_FRAME_SECONDS * fastest * speed / (2 * math.pi), *_FRAME_TURNS)) / fastest
    step = min(frame, turns / 2) / FRAME_HOPS
    hop = step * recording.samples / turns
    meshes, everything = (gear_comb(gearbox, step, minor) for minor in (False, True))
    if meshes.lines.min() >= PASSBAND * hop:
        raise InputError(f"no mesh line lies below {PASSBAND * sample_rate:.4g} Hz. Give a tacho, or sample faster.")
    knots, clear = _rough_knots(recording, meshes, hop, speed, tolerance)
    segments = math.ceil(len(knots) / np.clip(_SEGMENT_SAMPLES / hop, 8 * FRAME_HOPS, _SEGMENT_HOPS))
    edges = np.linspace(0, len(knots) - 1, segments + 1).astype(int)
    positions: list[Array] = []
    hops: list[Array] = []
    doubt = None
    for start, stop in pairwise(edges):
        rough = knots[max(start - 2 * FRAME_HOPS, 0) : stop + 2 * FRAME_HOPS + 1]
        band = PASSBAND * np.diff(rough).mean() * (1 + tolerance)
        lock = Lock(recording.source, meshes.below(max(band, 1.01 * meshes.lines.min())), everything.below(band))
        part, contrast, margin, lost = lock.refine(rough, clear, tolerance)
        when = f"from {rough[0] / sample_rate:.3g} s to {rough[-1] / sample_rate:.3g} s"
        if contrast < _PRESENT and not clear:
            raise InputError(
                f"{when} there are no mesh lines within {tolerance:.0%} of {speed / RPM:.5g} rpm. Is the "
                "machine stopped, or changing speed fast? Check the speed, sample rate and teeth, or give a tacho."
            )
        if lost > _MOST_LOST:
            doubt = doubt or f"{when} the mesh lines are lost for {lost:.0%} of the time; a tacho would settle it"
        if margin < _CERTAIN:
            doubt = doubt or f"{when} another speed fits the mesh lines nearly as well; a tacho would settle it"
        # Segments overlap, and are joined in the middle of the overlap, where both are at their best.
        own = np.flatnonzero(part > knots[start]) if start else np.arange(len(part))
        shift = np.interp(part[own[0]], positions[-1], hops[-1]) - own[0] if start else 0.0
        if start:
            earlier = hops[-1] < own[0] + shift - 0.5
            positions[-1], hops[-1] = positions[-1][earlier], hops[-1][earlier]
        positions.append(part[own])
        hops.append(own + shift)
    knots = whole_hops(np.concatenate(hops), np.concatenate(positions))
    return knots[(knots >= 0) & (knots < recording.samples)] / sample_rate, step, doubt


def _rough_knots(recording: Recording, comb: Comb, hop: float, speed: float, tolerance: float) -> tuple[Array, bool]:
    """Sample positions a hop apart, from the spectrogram's ridge; and whether single frames show that ridge clearly."""
    length = min(fft.next_fast_len(round(FRAME_HOPS * hop), real=True), recording.samples)
    count = min(round((recording.samples - length) / hop) + 1, _SEARCH_FRAMES)
    starts = np.linspace(0, recording.samples - length, count).astype(int)
    scale = fft_length(length) / hop
    bins = min(round(PASSBAND * fft_length(length)), math.ceil(_WIDEST_RATIO * scale * comb.lines.max()))
    groups = np.array_split(starts, min(math.ceil(count * length / _SEGMENT_SAMPLES), count))
    frames = (np.stack([recording.source[:, start : start + length] for start in group], axis=1) for group in groups)
    heights = salience(np.concatenate([frame_power(part)[..., :bins].copy() for part in frames], axis=1), FLOOR_BINS)
    seen = comb.below(PASSBAND * hop)
    spacing = float(np.clip(1 / (scale * seen.lines.max()), 1e-3, 5e-3))
    logs = np.arange(-math.log(_WIDEST_RATIO), math.log(_WIDEST_RATIO), spacing)
    scores = comb.scores(heights, scale, np.exp(logs))
    agility = min(0.01 * math.sqrt(max(np.ptp(starts) / (count * hop), 1)), 0.03) / spacing
    near = np.flatnonzero(np.abs(logs) <= -math.log(1 - tolerance))
    ratios, free = np.exp(logs[near][best_ridge(scores[:, near], agility)]), np.exp(logs[best_ridge(scores, agility)])
    if free.min() < 1 < free.max() and abs(math.log(free.mean())) < 3 * tolerance:  # A run-up through the stated speed.
        ratios = free
    (own, own_weights), (other, other_weights) = (_along(heights, comb, scale, ridge) for ridge in (ratios, free))
    norm = np.linalg.norm(own_weights)
    # Half the speed always fits as well, by its even harmonics. It must bring strong mesh lines of its own.
    if (
        other @ other_weights > own @ own_weights + 2 * norm
        and np.average(other, weights=other_weights) > 1.1 * np.average(own, weights=own_weights)
        and other[comb.weights == 1].max() > 0.9 * own.max()
    ):
        raise InputError(
            f"the mesh lines give {free.mean() * speed / RPM:.4g} rpm at the input shaft, but the stated "
            f"speed is {speed / RPM:.5g} rpm. Check the speed, the sample rate and the tooth counts."
        )
    grid = np.linspace(0, recording.samples - 1, math.ceil(recording.samples / hop) + 1)
    rates = np.interp(grid, starts + length / 2, ratios) / hop
    hops = np.r_[0, np.cumsum(np.diff(grid) * (rates[1:] + rates[:-1]) / 2)]
    return whole_hops(hops, grid), bool(own @ own_weights > _CLEAR * norm)


def _along(heights: Array, comb: Comb, scale: float, ratios: Array) -> tuple[Array, Array]:
    """Each line's mean salience along a ridge, and its weight for the share of frames in which it is in the band."""
    bins = np.rint(np.outer(ratios, comb.lines * scale)).astype(int)
    inside = bins < heights.shape[1]
    total = (np.take_along_axis(heights, bins * inside, axis=1) * inside).sum(axis=0)
    return total / np.maximum(inside.sum(axis=0), 1), comb.weights * inside.mean(axis=0) + 1e-9
