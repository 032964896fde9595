"""The two loops over particles: growing their damage, and holding their signatures against the measured ones."""

import math

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel

TAILS = 3.0
"""Degrees of freedom of the scale of each series's errors: a series that fits badly soon stops counting."""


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
def weigh(
    places: Array,
    variants: Array,
    classes: Array,
    log_gains: Array,
    spans: Array,
    paths: Array,
    whitened: Array,
    filters: Array,
    totals: Array,
    spreads: Array,
    weights: Array,
) -> Array:
    """Log likelihoods, particles × classes of transmission path, of series c = h s + errors.

    s is the twin's signature, read from `paths` (variants × series × mechanisms × nodes) at `places` (particles ×
    mechanisms × epochs). A series covers the epochs in `spans`. For each of the `classes` of teeth, `filters` holds the
    triangular matrix that whitens s as it did c, `totals` the sum of squares of c, and `weights` its share and its
    degrees of freedom. The complex gain h is integrated out: its phase is uniform, which gives a Bessel function, and
    its magnitude is lognormal about `log_gains` with `spreads`, which Laplace's method handles.
    """
    result = np.zeros(log_gains.shape)
    gains, last = np.exp(log_gains), paths.shape[3] - 2
    real, imaginary = np.empty(filters.shape[2]), np.empty(filters.shape[2])
    for particle in range(len(places)):
        teeth, variant = classes[particle], variants[particle]
        for series in range(len(spans)):
            power, product = 1e-200, 0j
            for step in range(spans[series, 1] - spans[series, 0]):
                signature = 0j
                for mechanism in range(paths.shape[2]):
                    place = places[particle, mechanism, spans[series, 0] + step]
                    node = min(int(place), last)
                    low = paths[variant, series, mechanism, node]
                    signature += low + (place - node) * (paths[variant, series, mechanism, node + 1] - low)
                real[step], imaginary[step] = signature.real, signature.imag
                along = across = 0.0
                for earlier in range(step + 1):
                    along += filters[teeth, series, step, earlier] * real[earlier]
                    across += filters[teeth, series, step, earlier] * imaginary[earlier]
                power += along**2 + across**2
                product += complex(along, -across) * whitened[teeth, series, step]
            match, total, freedom = (
                math.sqrt(product.real**2 + product.imag**2),
                totals[teeth, series],
                TAILS + weights[series, 1],
            )
            scale = (TAILS + max(total - match**2 / power, 0.0)) / (freedom - 1)
            power, match = power / scale, match / scale
            best = math.log(match / power + 1e-200)
            for path in range(gains.shape[1]):
                # A normal of this width has the lognormal's density at the best gain.
                away = min(max(best - log_gains[particle, path], -4.0), 8.0) + 1e-6
                ratio = min(max(match / power / gains[particle, path], math.exp(-4.0)), math.exp(8.0))
                chord = (ratio - 1) / away if abs(away) > 1e-3 else 1.0
                variance = (spreads[series, path] * chord * gains[particle, path]) ** 2
                gain = (gains[particle, path] + 2 * match * variance) / (1 + 2 * power * variance)
                root = math.sqrt((2 * gain * match) ** 2 + 2.25)
                fit = root - 1.5 - power * gain**2 - (gain - gains[particle, path]) ** 2 / (2 * variance)
                fit -= 0.5 * math.log((0.25 + root / 2) * (1 + 2 * power * (gain * spreads[series, path]) ** 2))
                result[particle, path] -= (
                    weights[series, 0] * freedom * math.log(1 + max(total - scale * fit, 0.0) / TAILS)
                )
    return result
