"""How far a gear's sidebands have moved over a run, from all their lines and sensors at once.

They hold the unit's own tooth errors and pass through its own housing, which no twin knows. But damage moves them along
one direction, the first principal axis of the readings; and it passes through the same housing as the tooth errors do,
so each line's change is taken as a share of the level about it. A small crack lies under the noise in every band, and
is found only in all of them together.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from geartwin.prognosis.particles.families import Family
from geartwin.simulation.aliases import Array

_NEAR, _WIDE = 6.0, 30.0  # lines, over which a resonance and a sensor's mounting change the gain
_ROUGHNESS = 0.1  # the share by which a line changes with speed and torque, apart from its neighbours
_GATE = 0.025  # turns, over which the change's energy is smoothed
_UNEVEN = 2.5  # how much more speed and torque may move the tooth that they move most
_SMEARED = 0.015  # what taking out the gains adds to that, as a share of the damage's own power
_MOST_GAIN = 2.0
_TINY = 1e-60


class Movement(NamedTuple):
    """For each epoch, its `place` along the axis and the `variance` of that, as shares of the level. `shares` are what
    each line counted for.
    """

    place: Array
    variance: Array
    shares: Array


def movement(family: Family, lines: Array, noise: Array, counts: Array, faint: bool) -> Movement:
    """From channels × harmonics × epochs, three epochs or more. A line that is 0 throughout does not count.

    If the damage is `faint` beside the tooth errors, these tell each epoch's gain, which is taken out.
    """
    mean = (lines @ counts / counts.sum())[..., None]
    clean = np.abs(mean) ** 2 - (noise @ counts**2)[..., None] / counts.sum() ** 2
    level = np.maximum(_smooth(clean, _NEAR), _TINY)
    changes = lines - mean
    if faint:
        products, power = lines * mean.conj(), np.abs(mean) ** 2 + _TINY
        near, wide = (_smooth(products / level, each) / _smooth(power / level, each) for each in (_NEAR, _WIDE))
        changes = (lines - near * mean) / np.clip(np.abs(wide), 1 / _MOST_GAIN, _MOST_GAIN)
        changes -= (changes @ counts / counts.sum())[..., None]
    steps = np.mean(np.abs(np.diff(changes)) ** 2 / (1 / counts[1:] + 1 / counts[:-1]), axis=-1)
    scatter, level = np.maximum(np.mean(noise * counts, axis=-1), _smooth(steps, 1.0)), level[..., 0]
    weights = (mean[..., 0] != 0) * level / (scatter + _ROUGHNESS**2 * level) ** 2
    shares = weights * level / np.sum(weights * level)
    weights /= max(np.sum(weights * clean[..., 0]), 0.1 * np.sum(weights * level))

    changes = changes * np.sqrt(weights)[..., None] * np.sqrt(counts)
    gated = faint and family.local
    products, others, kept = _at_the_tooth(changes, family.harmonics) if gated else (_products(changes), None, 1.0)
    powers, axes = np.linalg.eigh(products)
    effective = 2 * kept * np.sum(weights * scatter) ** 2 / np.sum((weights * scatter) ** 2 + _TINY)
    signal, variance = _spike(powers[-1], np.maximum(powers[1:-1], 1e-9 * powers[-1] + 1e-24), effective)
    if others is not None:  # as far as the other teeth move in step, it is not this one's damage
        in_step = max(axes[:, -1] @ others @ axes[:, -1] - np.median(np.linalg.eigvalsh(others)[1:]), 0.0)
        variance += max(_UNEVEN * in_step - _SMEARED * signal, 0.0) / (len(counts) - 1)
    return Movement(axes[:, -1] * np.sqrt(signal / counts), variance / counts, shares)


def _products(changes: Array) -> Array:
    """Epochs × epochs."""
    flat = changes.reshape(-1, changes.shape[-1])
    return np.asarray((flat.conj().T @ flat).real)


def _at_the_tooth(changes: Array, harmonics: Array) -> tuple[Array, Array, float]:
    """The changes' products at the angles where they gather; as much of those far from there; and that share of a turn.

    Speed and torque change every tooth alike. The gate takes no account of the epochs' order, so it invents no trend.
    """
    turn = np.zeros((len(changes), fft.next_fast_len(int(harmonics[-1]) + 1), changes.shape[2]), complex)
    turn[:, harmonics] = changes
    turn = fft.ifft(turn, axis=1, norm="ortho")
    energy = gaussian_filter1d(np.square(np.abs(turn)).sum(axis=(0, 2)), _GATE * turn.shape[1], mode="wrap")
    excess = energy - np.median(energy)
    gate = np.clip(4 * excess / (excess.max() + np.finfo(np.float32).tiny) - 0.2, 0.01, 1)
    far = excess <= 0
    return (
        _products(turn * np.sqrt(gate)[:, None]),
        _products(turn[:, far]) * gate.sum() / far.sum(),
        float(gate.mean()),
    )


def _spike(top: float, rest: Array, dimensions: float) -> tuple[float, float]:
    """The signal's power θ in the top eigenvalue, and the variance of each epoch's place.

    With n epochs of noise m in all and v along any one axis, the top eigenvalue is m + θ + n v (1 + m/θ), as in the
    spiked covariance model, and the others scatter about m with variance n v m. Under θ = √(n v m) nothing can be told.
    """
    count, noise = len(rest) + 1, float(rest.mean())
    along = max(noise / dimensions, float(rest.var()) / (count * noise))
    half, least = (top - noise - count * along) / 2, count * along * noise
    signal = max(half + math.sqrt(max(half**2 - least, 0.0)), math.sqrt(least))
    return signal, along * (1 + noise / signal)


def _smooth(values: Array, lines: float) -> Array:
    return np.asarray(gaussian_filter1d(values, lines, axis=1, truncate=3.0))
