"""What a healthy machine's features are expected to be at a speed and load, and how far they scatter.

Each feature is a Gaussian process over log speed and log torque. A few recordings cannot tell its trend or its scatter,
so both start from a `Guide`, which simulated units give, and yield to the measurements as those grow in number.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from geartwin.diagnosis.examples import evenly
from geartwin.diagnosis.features.conditions import Conditions
from geartwin.diagnosis.features.gaps import known_mean, or_zero
from geartwin.diagnosis.features.observation import Observation, with_channels
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError

_MOST = 200  # recordings, taken evenly
_SPEED_REACH, _TORQUE_REACH = 0.15, 1.0  # a line crosses a resonance within a few per cent of speed
_LEVEL = 100.0  # prior variance of the mean, in effect unbounded
_NAMED_LOAD = 6.0  # that of a load of unknown size, whose effect no guide can tell
_GRID = np.linspace(-2.0, 2.0, 9)  # natural logarithms of the scatter, about the guide's
_LEAST = 0.04  # scatter between recordings, in nepers: a sensor's gain drifts about so much
_DOUBT = 0.6  # of a guide's scatter, in nepers


@dataclass(frozen=True, eq=False)
class Guide:
    """For each flattened feature: `slopes` against log speed and log torque, and standard deviations: of the `rough`
    remainder over conditions, between `repeats`, and between `units` of one design.
    """

    slopes: Array = field(repr=False)
    rough: Array = field(repr=False)
    repeats: Array = field(repr=False)
    units: Array = field(repr=False)

    @classmethod
    def vague(cls, size: int) -> Self:
        """With no simulations."""
        return cls(np.zeros((2, size)), np.full(size, 0.4), np.full(size, 0.1), np.full(size, 0.8))

    @classmethod
    def of(cls, units: Sequence[Sequence[Observation]]) -> Self:
        """From simulated healthy units, each at several speeds and torques."""
        slopes, means = [], []
        for unit in units:
            conditions, values = Conditions.of(unit), _values(unit)
            places, mean = or_zero(conditions.places(conditions)), known_mean(values)
            slopes.append(np.linalg.solve(places @ places.T + 0.02 * np.eye(2), places @ or_zero(values - mean)))
            means.append(mean)
        vague = cls.vague(len(means[0]))
        trend = cls(np.mean(slopes, axis=0), vague.rough, vague.repeats, vague.units)
        fits = [Expected.fit(unit, trend) for unit in units]
        rough, repeats = np.exp(np.log([(fit.rough, fit.repeats) for fit in fits]).mean(axis=0))
        spread = np.sqrt(known_mean((np.array(means) - known_mean(np.array(means))) ** 2))
        return cls(trend.slopes, rough, repeats, np.fmax(spread, 2 * repeats))


@dataclass(frozen=True, eq=False)
class Departure:
    """Features × channels, NaN if unknown: the `change` from what is expected, and the healthy `scatter` about it."""

    change: Array
    scatter: Array

    @property
    def z(self) -> Array:
        """The change in standard deviations."""
        return np.asarray(self.change / self.scatter)


@dataclass(frozen=True, eq=False)
class Expected:
    """`weights` and `spreads` are features × the eigenvectors in `basis` of the conditions' covariance."""

    conditions: Conditions
    channels: tuple[str, ...]
    duration: float | None
    band: float | None
    guide: Guide
    mean: Array = field(repr=False)
    rough: Array = field(repr=False)
    repeats: Array = field(repr=False)
    basis: Array = field(repr=False)
    weights: Array = field(repr=False)
    spreads: Array = field(repr=False)
    patchy: Array = field(repr=False)
    """Whether a feature was out of the band in some of the recordings."""

    @classmethod
    def fit(cls, healthy: Sequence[Observation], guide: Guide | None = None) -> Self:
        """From one healthy recording or more."""
        if not len(healthy):
            raise InputError("There is no healthy recording to compare with. Give at least one.")
        healthy = [healthy[index] for index in evenly(len(healthy), _MOST)]
        conditions, values = Conditions.of(healthy), _values(healthy)
        guide = guide or Guide.vague(values.shape[1])
        values = values - or_zero(conditions.places(conditions)).T @ guide.slopes
        mean = known_mean(values)
        variances, basis = np.linalg.eigh(_covariance(conditions, conditions))
        variances, rotated = np.maximum(variances, 0), or_zero(values - mean).T @ basis
        rough, repeats = _scatters(rotated[:, :-1], variances[:-1], guide)
        spreads = 1 / (variances + (repeats / rough)[:, None] ** 2)
        durations, bands = (
            [value for each in healthy if (value := getattr(each, key))] for key in ("duration", "band")
        )
        duration, band = float(np.median(durations)) if durations else None, min(bands, default=None)
        parts = mean, rough, repeats, basis, rotated * spreads, spreads, np.isnan(values).any(axis=0)
        return cls(conditions, healthy[0].channels, duration, band, guide, *parts)

    def departure(self, observation: Observation, other_unit: bool = False) -> Departure:
        """Of a recording of this machine, or of another unit of its design."""
        observation = with_channels(observation, self.channels)
        there, shape = Conditions.of([observation]), observation.features.shape
        place = or_zero(self.conditions.places(there))[:, 0]
        shared = _covariance(self.conditions, there)[0] @ self.basis
        change = observation.features.ravel() - (self.mean + place @ self.guide.slopes + self.weights @ shared)
        prior = 1 + _LEVEL + place @ place + _NAMED_LOAD * there.nominal[0]
        open_share = np.maximum(prior - self.spreads @ shared**2, 0)
        variance = self.rough**2 * (open_share + self.patchy) + self.repeats**2 + other_unit * self.guide.units**2
        if self.duration and observation.duration:
            longer = 0.5 * math.log(observation.duration / self.duration)  # the noise in a line falls by so much
            variance += (longer * or_zero(observation.noise_shares.ravel())) ** 2
        return Departure(change.reshape(shape), np.sqrt(variance).reshape(shape))


def _values(observations: Sequence[Observation]) -> Array:
    return np.array([with_channels(each, observations[0].channels).features.ravel() for each in observations], float)


def _covariance(known: Conditions, other: Conditions) -> Array:
    speeds, torques = known.distances(other)
    by_speed, by_torque = np.exp(-speeds / _SPEED_REACH), np.exp(-torques / _TORQUE_REACH)
    trend = or_zero(known.places(other)).T @ or_zero(known.places(known))
    named = other.nominal[:, None] & known.nominal & (torques == 0)
    return _LEVEL + trend + _NAMED_LOAD * named + 0.4 * by_speed + 0.3 * by_torque + 0.3 * by_speed * by_torque


def _scatters(rotated: Array, variances: Array, guide: Guide) -> tuple[Array, Array]:
    """The posterior RMS of each feature's two scatters. All first agree on how far the guide is off as a whole."""
    rough, repeats = guide.rough[:, None] * np.exp(_GRID), np.maximum(guide.repeats[:, None] * np.exp(_GRID), _LEAST)
    total = rough[:, :, None, None] ** 2 * variances + repeats[:, None, :, None] ** 2
    fit = -0.5 * (np.log(total) + rotated[:, None, None] ** 2 / total).sum(axis=3)
    likelihood = np.exp(fit - fit.max(axis=(1, 2), keepdims=True))
    priors = np.exp(-0.5 * ((_GRID[:, None] - _GRID) / _DOUBT) ** 2)
    priors /= priors.sum(axis=1, keepdims=True)
    # Features move together, so all of them count as about ten.
    agreement = 10 * np.log(priors @ likelihood @ priors.T + 1e-300).mean(axis=0)
    agreement -= 0.5 * (_GRID[:, None] ** 2 + _GRID**2)
    shifts = np.exp(agreement - agreement.max())
    posterior = likelihood * (priors.T @ shifts @ priors)
    posterior /= posterior.sum(axis=(1, 2), keepdims=True)
    of_rough, of_repeats = posterior.sum(axis=2), posterior.sum(axis=1)
    return np.sqrt((of_rough * rough**2).sum(axis=1)), np.sqrt((of_repeats * repeats**2).sum(axis=1))
