"""The two loops over particles: growing their damage, and holding their signatures against the measured ones."""

import math

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel


@kernel
def grow(
    starts: Array,
    factors: Array,
    shifts: Array,
    durations: Array,
    rates: Array,
    tilts: Array,
    drives: Array,
    recent: Array,
    limit: int,
) -> tuple[Array, Array]:
    """Each particle's place among a mechanism's nodes after each stretch of running, and when it reaches node `limit`.

    `rates` (stretches × intervals) are in intervals per second; the first interval is the time before the damage
    starts. A row of `factors` holds the logarithms by which a particle's initiation and growth are faster; the share by
    which its exponent is larger, which acts on `tilts`; the `drives` (stretches × nodes) below which it stands still
    and above which it breaks; and the logarithm by which its `recent` growth is faster. `shifts` make each of its
    intervals faster still.
    """
    places, reached = np.empty((len(starts), len(durations))), np.empty(len(starts))
    for particle in range(len(starts)):
        place, clock = starts[particle], 0.0
        onset, growth, exponent, threshold, toughness, drift = factors[particle]
        reached[particle] = 0.0 if place >= limit else math.inf
        for stretch in range(len(durations)):
            left = durations[stretch]
            while left > 0 and place < rates.shape[1]:
                node = int(place)
                faster = growth + recent[stretch] * drift if node else onset
                rate = rates[stretch, node] * math.exp(
                    faster + shifts[particle, node] + exponent * tilts[stretch, node]
                )
                if node > 1 and rate > 0:
                    drive = drives[stretch, node]
                    rate = 1.0 if drive + drives[stretch, node + 1] > 2 * toughness else rate * (drive > threshold)
                if rate * left < node + 1 - place:
                    place, left = place + rate * left, 0.0
                else:
                    left, place = left - (node + 1 - place) / rate, node + 1.0
                    if node + 1 == limit:
                        reached[particle] = clock + durations[stretch] - left
            clock += durations[stretch]
            places[particle, stretch] = place
    return places, reached


@kernel
def project(
    places: Array, variants: Array, classes: Array, paths: Array, filters: Array, whitened: Array
) -> tuple[Array, Array]:
    """The length of each particle's whitened signature, and that of the measured values along it: series × particles.

    The signature is read from `paths` (variants × mechanisms × nodes × parts) at `places` (particles × mechanisms ×
    epochs). For each of the `classes` of teeth, `filters` (epochs × epochs × parts) holds the triangular matrix that
    whitens it, as it did the values in `whitened` (epochs × parts). The real parts come before the imaginary ones.
    """
    epochs, parts, last = whitened.shape[1], whitened.shape[2], paths.shape[2] - 2
    count = parts // 2
    lengths, matches = np.empty((count, len(places))), np.empty((count, len(places)))
    signature, white, sums = np.empty((epochs, parts)), np.empty(parts), np.empty((3, count))
    for particle in range(len(places)):
        teeth, variant = classes[particle], variants[particle]
        signature[:], sums[:] = 0.0, 0.0
        for step in range(epochs):
            for mechanism in range(paths.shape[1]):
                node = min(int(places[particle, mechanism, step]), last)
                share = places[particle, mechanism, step] - node
                for part in range(parts):
                    low = paths[variant, mechanism, node, part]
                    signature[step, part] += low + share * (paths[variant, mechanism, node + 1, part] - low)
            white[:] = 0.0
            for earlier in range(step + 1):
                for part in range(parts):
                    white[part] += filters[teeth, step, earlier, part] * signature[earlier, part]
            for series in range(count):
                real, imaginary = white[series], white[count + series]
                along, across = whitened[teeth, step, series], whitened[teeth, step, count + series]
                sums[0, series] += real**2 + imaginary**2
                sums[1, series] += real * along + imaginary * across
                sums[2, series] += real * across - imaginary * along
        for series in range(count):
            lengths[series, particle] = math.sqrt(sums[0, series]) + 1e-100
            matches[series, particle] = math.hypot(sums[1, series], sums[2, series]) / lengths[series, particle]
    return lengths, matches
