"""Every pair of resolution and threshold at once: how well it diagnoses, and its consistency vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from geartwin.diagnosis.kurtosis.novelty import Novelty
from geartwin.diagnosis.kurtosis.spectral import Residuals, filtered_envelopes, residual_kurtosis
from geartwin.diagnosis.kurtosis.tooth_map import KurtosisDetector, majority
from geartwin.simulation.aliases import Array
from geartwin.simulation.compiled import kernel

_FINEST, _COARSEST, _RESOLUTIONS = 0.5, 8.0, 26
THRESHOLDS = tuple(np.geomspace(0.3, 4.0, 25).round(3).tolist())
BANDS = 3
"""The paper found three to six consistent bands best."""


@dataclass(frozen=True, eq=False)
class Trial:
    """Residuals at one speed and load: healthy ones for `training`, other `healthy` ones, and `damaged` ones."""

    training: Residuals
    healthy: Residuals
    damaged: Residuals

    def correct(self, resolution: float = 1.0, threshold: float | None = None) -> float:
        """The probability of correct diagnosis: the mean of the healthy map's clear and the other's marked share."""
        detector = KurtosisDetector.fit(self.training, resolution, threshold)
        return (1 - detector.diagnose(self.healthy).share + detector.diagnose(self.damaged).share) / 2


@dataclass(frozen=True, eq=False)
class Search:
    """A trial on a grid. The averages, the residuals and each resolution's kurtosis are computed once."""

    trial: Trial = field(repr=False)
    resolutions: Sequence[float] = ()
    """Default: 26 from 0.5 to 8 mesh frequencies, or to a fifth of the band if that is less."""
    thresholds: Sequence[float] = THRESHOLDS

    def __post_init__(self) -> None:
        if not len(self.resolutions):
            coarsest = min(_COARSEST, self.trial.training.harmonics / self.trial.training.teeth / 5)
            resolutions = np.geomspace(_FINEST, max(coarsest, _FINEST), _RESOLUTIONS)
            object.__setattr__(self, "resolutions", tuple(resolutions.round(3).tolist()))

    def correct(self) -> Array:
        """Resolutions × thresholds: `Trial.correct` of every pair."""
        return np.array([self.correct_at(row, np.array(self.thresholds)) for row in range(len(self.resolutions))])

    def correct_at(self, row: int, thresholds: Array) -> Array:
        """The same for one resolution, by its index, and any thresholds."""
        envelopes = filtered_envelopes(self._all, *self._kurtosis[row], thresholds)
        trained = len(self.trial.training)
        anomalies = np.stack([Novelty.fit(each[:trained])(each[trained:]) for each in envelopes])
        healthy, damaged = (
            majority(part).mean(axis=(1, 2)) for part in np.split(anomalies, [len(self.trial.healthy)], 1)
        )
        return np.asarray((1 - healthy + damaged) / 2)

    def consistency(self) -> Array:
        """Resolutions × thresholds × (healthy, damaged) × (share of realisations, mean peak) × bands."""
        vectors = np.zeros((len(self.resolutions), len(self.thresholds), 2, 2, BANDS))
        for row, (_, kurtosis) in enumerate(self._kurtosis):
            for state, part in enumerate(np.split(kurtosis, [len(kurtosis) - len(self.trial.damaged)])):
                vectors[row, :, state] = consistency_vectors(
                    np.ascontiguousarray(part), np.array(self.thresholds, float)
                )
        return vectors

    @cached_property
    def _all(self) -> Residuals:
        teeth, harmonics = self.trial.training.teeth, self.trial.training.harmonics
        parts = (self.trial.training, self.trial.healthy, self.trial.damaged)
        return Residuals(np.vstack([part.matched(teeth, harmonics).spectra for part in parts]), teeth)

    @cached_property
    def _kurtosis(self) -> list[tuple[Array, Array]]:
        signals = self._all.signals
        return [residual_kurtosis(self._all, resolution, signals) for resolution in self.resolutions]


@kernel
def consistency_vectors(kurtosis: Array, thresholds: Array) -> Array:
    """Thresholds × 2 × bands, from realisations × bins: the share of realisations with a peak, and the mean peak.

    A run of bins above the threshold is one peak, which marks all its bins. A band is a local maximum of the mean
    peak over the bins. The most consistent come first, and missing ones are zero.
    """
    count, bins = kurtosis.shape
    vectors = np.zeros((len(thresholds), 2, BANDS))
    for index in range(len(thresholds)):
        hits, peaks, found = np.zeros(bins + 2), np.zeros(bins + 2), vectors[index]
        for row in range(count):
            start, peak = 0, -np.inf
            for end in range(bins + 1):
                if end < bins and kurtosis[row, end] > thresholds[index]:
                    peak = max(peak, kurtosis[row, end])
                    continue
                for inside in range(start, end):
                    hits[inside + 1] += 1
                    peaks[inside + 1] += peak
                start, peak = end + 1, -np.inf
        rising = False
        for at in range(1, bins + 2):
            if rising and peaks[at] < peaks[at - 1]:
                share, mean = hits[at - 1] / count, peaks[at - 1] / count
                for band in range(BANDS):
                    if (share, mean) > (found[0, band], found[1, band]):
                        share, mean, found[0, band], found[1, band] = found[0, band], found[1, band], share, mean
            rising = peaks[at] > peaks[at - 1] or (rising and peaks[at] == peaks[at - 1])
    return vectors
