"""Expected values are closed forms, brute force, or the faults that were seeded."""

from itertools import pairwise

import numpy as np
import pytest
from constructed import PAIR, STEADY, impacts, recorded

from geartwin import InputError
from geartwin.diagnosis.kurtosis.adaptation import EffectivenessModel
from geartwin.diagnosis.kurtosis.novelty import Novelty
from geartwin.diagnosis.kurtosis.search import Search, Trial, consistency_vectors
from geartwin.diagnosis.kurtosis.spectral import (
    Residuals,
    filtered_envelopes,
    gear_residuals,
    significance_threshold,
    spectral_kurtosis,
)
from geartwin.diagnosis.kurtosis.tooth_map import KurtosisDetector, majority

GRID = (0.5, 1.0, 1.5, 2.0), tuple(np.geomspace(0.3, 12, 10))


def residuals(count, seed, bursts=0.0):
    """Noise over 16 teeth, with bursts on teeth 3 and 9."""
    samples = np.arange(1024)
    shape = sum(size * np.exp(-(((samples - at) / 20) ** 2)) for at, size in ((160, 1.0), (544, 0.6)))
    signals = np.random.default_rng(seed).normal(size=(count, 1024)) + bursts * shape * np.sin(1.5 * samples)
    return Residuals((np.fft.rfft(signals)[:, :410] / 512).astype(np.complex64), 16)


def trial(seed, bursts):
    return Trial(residuals(10, seed), residuals(6, seed + 1), residuals(6, seed + 2, bursts))


def test_kurtosis_of_noise_a_tone_and_bursts():
    """Noise that is on for a share p of the time has K = 2/p − 2."""
    samples = np.arange(1 << 17)
    noise = np.random.default_rng(0).normal(size=len(samples))
    frequencies, (plain, tone, bursts) = spectral_kurtosis(
        np.array([noise, 0.01 * noise + np.sin(np.pi / 2 * samples), noise * (samples % 32_768 < 8192)]), 64
    )
    assert plain.mean() == pytest.approx(0, abs=0.02)
    assert tone[frequencies == 0.25] == pytest.approx(-1, abs=1e-3)
    assert bursts.mean() == pytest.approx(6, abs=0.15)


def test_the_threshold_is_in_units_of_the_true_scatter():
    _, kurtosis = spectral_kurtosis(np.random.default_rng(0).normal(size=(40, 8192)), 64)
    assert significance_threshold(128) == pytest.approx(2.326 * kurtosis.std(), rel=0.07)


def test_the_filter_is_the_root_of_the_kurtosis_above_the_threshold():
    """Tones of amplitude 3 and 5 where K is 4 and 1; the squared envelope's mean is the sum of K × amplitude²."""
    spectra = np.zeros((1, 400), np.complex64)
    spectra[0, [100, 300]] = 3, 5
    kurtosis = np.array([[4, 0, 0, 0, 1]], np.float32)
    envelopes = filtered_envelopes(Residuals(spectra, 16), np.arange(100, 301, 50), kurtosis, np.array([0.5, 2, 5]))
    assert envelopes.mean(axis=(1, 2)) == pytest.approx([61, 36, 0])


def test_novelty_equals_brute_force():
    rng = np.random.default_rng(0)
    novelty, tests = Novelty.fit(rng.exponential(size=300) ** 2), np.linspace(-1, 80, 400)
    clusters = [novelty.values[start:stop] for start, stop in pairwise(novelty.edges) if stop > start]
    centres, inside = np.array([cluster.mean() for cluster in clusters]), np.zeros(len(tests), bool)
    for index, cluster in enumerate(clusters):
        assert set(np.abs(cluster[:, None] - centres).argmin(axis=1)) == {index}
        fellows = np.sort(np.abs(cluster[:, None] - cluster))[:, 1:6]
        size = fellows.mean(axis=1).max() if fellows.size else 0
        inside |= np.sort(np.abs(tests[:, None] - cluster))[:, :5].mean(axis=1) <= size
    assert novelty(tests).tolist() == (~inside).tolist()
    assert 0 < inside.mean() < 1


def test_majorities_ignore_a_lone_anomaly():
    anomalies = np.zeros((8, 12), bool)
    anomalies[4, :4] = anomalies[:, 4] = anomalies[3:, 9:11] = True
    assert np.argwhere(majority(anomalies)).tolist() == [[4, 2], [5, 2], [6, 2], [7, 2]]


def test_consistency_of_two_bands():
    kurtosis = np.array([[0, 2, 3, 0, 0, 0], [0, 4, 2, 0, 5, 0], [0, 2, 2, 0, 0, 0], [0] * 6], np.float32)
    assert consistency_vectors(kurtosis, np.ones(1))[0].tolist() == [[0.75, 0.25, 0], [2.25, 1.25, 0]]


def test_the_map_finds_the_damaged_teeth():
    detector = KurtosisDetector.fit(residuals(20, 0))
    found = detector.diagnose(residuals(8, 1, bursts=6))
    assert found.teeth == (3, 9)
    assert detector.diagnose(residuals(8, 2)).teeth == ()
    assert len(found.plot().axes) == 5


def test_the_shared_search_equals_running_each_pair():
    each = trial(0, 3.0)
    expected = [[each.correct(resolution, threshold) for threshold in GRID[1]] for resolution in GRID[0]]
    assert Search(each, *GRID).correct() == pytest.approx(np.array(expected))


def test_the_default_grid_fits_a_narrow_band():
    narrow = [Residuals(residuals(6, seed).spectra[:, :90], 16) for seed in range(3)]
    assert Search(Trial(*narrow)).correct().shape == (26, 25)


def test_adaptation_matches_the_exhaustive_search():
    new = Search(trial(10, 5.0), *GRID)
    adaptation = EffectivenessModel.fit(Search(trial(0, 3.0), *GRID)).adapt(new, goal=0)
    assert np.isfinite(adaptation.verified).sum() == 10
    assert adaptation.correct == new.correct().max() > new.correct().mean() + 0.05
    assert np.corrcoef(adaptation.predicted.ravel(), new.correct().ravel())[0, 1] > 0.7
    assert len(adaptation.plot().axes) == 2


def test_realisations_line_up_whatever_the_starting_angle():
    recordings = [recorded(STEADY + start, extra=impacts(STEADY + start, 1), noise=0.05) for start in (0, 0.4)]
    found = gear_residuals(recordings, PAIR, "pinion", seconds=2)
    assert len(found) == 4
    assert np.corrcoef(found.signals).min() > 0.95
    with pytest.raises(InputError, match="Record 5 or more"):
        KurtosisDetector.fit(found)


def test_a_realisation_of_no_length_is_refused():
    with pytest.raises(InputError, match="0 seconds long"):
        gear_residuals([recorded()], PAIR, "pinion", seconds=0)
