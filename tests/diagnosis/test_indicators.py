"""Expected values are closed forms, or scipy's."""

import math

import numpy as np
import pytest
from constructed import MESH, PAIR, STEADY, WHEEL, recorded, tones
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from geartwin import InputError, Recording
from geartwin.diagnosis.analysis.gear_averages import gear_averages
from geartwin.diagnosis.analysis.indicators import indicator_table, indicator_values
from geartwin.diagnosis.analysis.statistics import signal_statistics
from geartwin.diagnosis.analysis.timefrequency import morlet_scalogram, stft

MODULATED = {23: 1.0, 22: 0.1, 24: 0.1, 46: 0.5, 60: 0.2}


def of_gear(recording, gear="pinion"):
    values = indicator_values(recording, PAIR)
    return {key.split(".")[2]: value for key, value in values.items() if f".{gear}." in key}


def test_statistics_of_a_sine():
    found = signal_statistics(5 + 2 * np.sin(0.1234 * np.arange(200_000))[None])
    mean_root = math.gamma(0.75) / (math.sqrt(math.pi) * math.gamma(1.25))
    expected = {"mean": 5, "rms": 2**0.5, "std": 2**0.5, "peak": 2, "kurtosis": 1.5, "skewness": 0}
    expected |= {"crest_factor": 2**0.5, "shape_factor": math.pi / 8**0.5, "impulse_factor": math.pi / 2}
    for name, value in (expected | {"clearance_factor": mean_root**-2}).items():
        assert found[name][0] == pytest.approx(value, abs=1e-3), name


def test_noise_and_distortion_of_a_tone():
    """Powers: 0.5 in the tone, 0.005 in its third harmonic, 0.0025 in the noise. It is long enough for two blocks."""
    phases = 0.3 * np.arange(1_200_000)
    x = np.sin(phases) + 0.1 * np.sin(3 * phases) + 0.05 * np.random.default_rng(0).normal(size=len(phases))
    found = signal_statistics(x[None])
    ratios = [found[name][0] for name in ("snr_db", "sinad_db", "thd_db")]
    assert ratios == pytest.approx(10 * np.log10([200, 0.5 / 0.0075, 0.01]), abs=0.1)
    assert found["kurtosis"][0] == pytest.approx(stats.kurtosis(x, fisher=False), rel=1e-4)


def test_indicators_of_a_modulated_mesh():
    """The difference signal is the sine at order 60. The mesh's envelope is 1 + 0.2 cos θ."""
    x = tones(np.arange(100_000) / 100_000, MODULATED)
    rms, residual = math.sqrt(1.31 / 2), tones(np.arange(1024) / 1024, {22: 0.1, 24: 0.1, 60: 0.2})
    expected = {"rms": rms, "fm4": 1.5, "m6a": 2.5, "m8a": 4.375, "nb4": 1.5, "modulation_rms": 0.2 / 2**0.5}
    expected |= {"difference_rms": 0.2 / 2**0.5, "residual_rms": 0.03**0.5, "energy_ratio": 0.2 / 1.27**0.5}
    expected |= {"mesh_amplitude": 1, "sideband_energy_ratio": 0.2, "sideband_index": 0.1, "ci1": 1.9, "ci2": 1.9}
    expected |= {"sideband_level_factor": 0.2 / rms, "peak_to_peak": np.ptp(x), "fm0": np.ptp(x) / 1.5}
    expected |= {"crest_factor": 1.9 / rms, "kurtosis": stats.kurtosis(x) + 3, "na4": stats.kurtosis(residual) + 3}
    found = of_gear(recorded(lines=MODULATED))
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=5e-3)


def test_the_energy_operator_of_two_tones_is_a_beat():
    """For close tones x[i]² − x[i−1] x[i+1] is nearly a constant plus one sine, whose kurtosis is 1.5."""
    assert of_gear(recorded(lines={23: 1.0, 24: 0.3}))["energy_operator"] == pytest.approx(1.5, rel=1e-2)


def test_derived_signals_split_the_lines():
    average = gear_averages(recorded(lines=MODULATED | {1: 0.3}), PAIR)["pinion"]
    for x, orders in (
        (average.regular, [1, 22, 23, 24, 46]),
        (average.residual, [22, 24, 60]),
        (average.difference, [60]),
    ):
        assert np.flatnonzero(np.abs(np.fft.rfft(x[0])) > 0.01 * average.samples).tolist() == orders


def test_na4_remembers_each_units_past():
    """A sine residual of amplitude a has m4 = 3a⁴/8 and m2 = a²/2."""
    history = [recorded(lines=MESH | {60: size}, unit_id=unit) for size, unit in ((0.1, "A"), (0.3, "B"), (0.2, "A"))]
    table = indicator_table(history, PAIR, baseline=history[:1], workers=1).query("gear == 'pinion'")
    assert table.na4.tolist() == pytest.approx([1.5, 1.5, 1.5 * (4 / 2.5) ** 2], rel=1e-3)
    assert table.na4_star.tolist() == pytest.approx([1.5, 1.5 * 81, 1.5 * 16], rel=1e-3)


def test_keys_stay_when_a_gear_cannot_be_averaged():
    average = Recording(tones(np.arange(512) / 512, MODULATED), samples_per_rev=512)
    assert list(indicator_values(average, PAIR)) == list(indicator_values(recorded(), PAIR))
    assert math.isnan(of_gear(average, "wheel")["rms"])
    assert of_gear(average)["fm4"] == pytest.approx(1.5)


@given(st.floats(0, 37), st.floats(1e-3, 1e3))
def test_indicators_ignore_the_starting_angle_the_gain_and_the_channel_order(start, gain):
    lines = MODULATED | {50 * WHEEL: 0.2, 53 * WHEEL: 0.1}
    plain, turned = recorded(lines=lines), recorded(STEADY + start, lines)
    other = tones(STEADY + start, MESH)
    swapped = turned.replace(signals=gain * np.vstack([other, turned.signals]), channels=("other", "channel_1"))
    before, after = indicator_values(plain, PAIR), indicator_values(swapped, PAIR)
    for gear in PAIR.gears:
        for name, scale in (("fm4", 1), ("m8a", 1), ("fm0", 1), ("ci2", 1), ("rms", gain), ("residual_rms", gain)):
            key = f"channel_1.{gear}.{name}"
            assert after[key] == pytest.approx(scale * before[key], rel=0.02), key


def test_stft_equals_scipys():
    x = np.random.default_rng(0).normal(size=(2, 2000))
    expected = signal.stft(x, window="hamming", nperseg=226, nfft=256, boundary=None, padded=False)[2]
    assert stft(x, 226, window="hamming", fft_length=256) == pytest.approx(2 * expected)
    with pytest.raises(InputError, match="does not fit"):
        stft(x, 4096)


def test_scalogram_equals_a_direct_convolution():
    x = np.random.default_rng(0).normal(size=500)
    t = np.arange(-60, 61) / 8
    wavelet = 2 * np.exp(5j * t - t**2 / 2) / (8 * math.sqrt(2 * math.pi))
    assert morlet_scalogram(x)[7] == pytest.approx(np.abs(np.convolve(x - x.mean(), wavelet, "same")), abs=1e-5)
