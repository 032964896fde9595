"""From filtered envelopes to a map of damaged teeth, by novelty and weighted majorities."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

import numpy as np

from geartwin.diagnosis.kurtosis.novelty import Novelty
from geartwin.diagnosis.kurtosis.spectral import (
    CELLS_PER_TOOTH,
    Residuals,
    filtered_envelopes,
    residual_kurtosis,
    significance_threshold,
)
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_VOTERS = 5
"""Realisations that vote on the latest: it has five votes, the one before it four, and so on."""
_CELL_VOTES = np.array([1, 2, 2, 1], np.float32)


@dataclass(frozen=True, eq=False)
class ToothMap(Shown):
    """Each step of the method, with a row for each realisation.

    `kurtosis` is at `harmonics` of the gear. `envelope`, in (m/s²)², and its single `anomalies` have four cells to a
    tooth. `damaged` has a column for each tooth, counted from the first recording's first tacho pulse.
    """

    resolution: float
    threshold: float
    harmonics: Array = field(repr=False)
    kurtosis: Array = field(repr=False)
    envelope: Array = field(repr=False)
    anomalies: Array = field(repr=False)
    damaged: Array = field(repr=False)
    healthy: Residuals = field(repr=False)

    @property
    def share(self) -> float:
        """Of the map that shows damage."""
        return float(self.damaged.mean())

    @property
    def teeth(self) -> tuple[int, ...]:
        """Where the damage is in the last realisation, counted from 1, worst first.

        A filter that opens lets noise through on every tooth, so one bad tooth can mark the whole map. These are the
        marked teeth whose envelope also passes all that the `healthy` residuals give behind the same filter.
        """
        same = np.tile(self.kurtosis[-1], (len(self.healthy), 1))
        limit = filtered_envelopes(self.healthy, self.harmonics, same, np.array([self.threshold])).max()
        levels = self.envelope[-1].reshape(-1, CELLS_PER_TOOTH).max(axis=1) * self.damaged[-1]
        return tuple(tooth + 1 for tooth in np.argsort(-levels).tolist() if levels[tooth] > limit)

    def __repr__(self) -> str:
        return f"ToothMap({self.share:.0%} of the map is marked; damaged teeth: {list(self.teeth)})"

    def plot(self) -> "Figure":
        """The kurtosis, the envelope, its anomalies and the damaged teeth."""
        from geartwin.plots.kurtosis import plot_tooth_map

        return plot_tooth_map(self)


@dataclass(frozen=True, eq=False)
class KurtosisDetector:
    """The method with one resolution and threshold, trained on one gear, healthy, at one speed and load."""

    resolution: float
    threshold: float
    healthy: Residuals = field(repr=False)
    novelty: Novelty = field(repr=False)

    @classmethod
    def fit(cls, healthy: Residuals, resolution: float = 1.0, threshold: float | None = None) -> Self:
        """By default the customary pair: the mesh frequency, and the threshold that noise passes once in 100."""
        if len(healthy) < _VOTERS:
            raise InputError(f"There are {len(healthy)} healthy realisations. Record {_VOTERS} or more.")
        spectrum = residual_kurtosis(healthy, resolution)
        threshold = significance_threshold(healthy.teeth * resolution) if threshold is None else threshold
        novelty = Novelty.fit(filtered_envelopes(healthy, *spectrum, np.array([threshold])))
        return cls(resolution, threshold, healthy, novelty)

    def diagnose(self, residuals: Residuals) -> ToothMap:
        """Realisations must be in the order in which they were taken. No row depends on a later one."""
        residuals = residuals.matched(self.healthy.teeth, self.healthy.harmonics)
        harmonics, kurtosis = residual_kurtosis(residuals, self.resolution)
        (envelope,) = filtered_envelopes(residuals, harmonics, kurtosis, np.array([self.threshold]))
        anomalies = self.novelty(envelope)
        steps = harmonics, kurtosis, envelope, anomalies, majority(anomalies)
        return ToothMap(self.resolution, self.threshold, *steps, self.healthy)


def majority(anomalies: Array) -> Array:
    """… × realisations × teeth. Recent realisations vote on each cell; then a tooth's cells vote on the tooth."""
    realisations = np.arange(anomalies.shape[-2])
    age = realisations[:, None] - realisations
    votes = np.where((age >= 0) & (age < _VOTERS), _VOTERS - age, 0).astype(np.float32)
    detected = votes @ anomalies.astype(np.float32) > votes.sum(axis=1, keepdims=True) / 2
    teeth = detected.reshape(-1, CELLS_PER_TOOTH) @ _CELL_VOTES >= _CELL_VOTES.sum() / 2
    return np.asarray(teeth.reshape(*anomalies.shape[:-1], -1))
