"""Expected values are those from which the signals are constructed, or those of the data's own description."""

import numpy as np
import pytest
from constructed import MESH, PAIR, STEADY, WANDERING, WHEEL, impacts, recorded, tones
from measured import oedi_gearbox, oedi_manifest, phm_gearbox, phm_manifest, recordings_of

from geartwin import InputError, Recording
from geartwin.diagnosis.analysis.recording import analyze
from geartwin.diagnosis.analysis.spectra import spectra
from geartwin.diagnosis.analysis.verdict import compare
from geartwin.identification import track

ECCENTRIC = MESH | {23 - WHEEL: 0.2, 23 + WHEEL: 0.2}


def noisy(seed, turns=WANDERING, lines=MESH, **more):
    return analyze(recorded(turns, lines, 0.1, seed, **more), PAIR)


@pytest.fixture(scope="module")
def healthy():
    return [noisy(seed) for seed in range(6)]


def test_lines_are_named_and_measured_between_bins():
    lines = {line.name: line for line in noisy(0, lines=ECCENTRIC | {2: 0.3, 31.41: 0.1}).lines}
    expected = {
        "1× main mesh": 1,
        "2× main mesh": 0.5,
        "2× pinion": 0.3,
        "1× main mesh − 1× wheel": 0.2,
        "unknown": 0.1,
    }
    assert {name: lines[name].amplitude for name in expected} == pytest.approx(expected, abs=0.005)
    assert lines["unknown"].order == pytest.approx(31.41, abs=0.002)


def test_the_envelope_names_a_slipping_bearing_under_a_loud_mesh():
    analysis = noisy(0, lines={23: 30.0, 46: 10.0}, extra=impacts(WANDERING, 3.55))
    assert {"1× outer race at pinion", "2× outer race at pinion"} <= {line.name for line in analysis.envelope_lines}


def test_the_envelope_of_a_band_gives_the_modulation():
    """(1 + m cos θ)² has a first harmonic of 2m over a mean of 1 + m²/2."""
    (first, *_) = analyze(recorded(lines=ECCENTRIC), PAIR, band=(15, 31)).envelope_lines
    assert (first.name, first.amplitude) == ("1× wheel", pytest.approx(0.8 / 1.08, rel=0.01))
    with pytest.raises(InputError, match="outside the spectrum"):
        analyze(recorded(), PAIR, band=(500, 600))


def test_the_cepstrum_peaks_at_the_damaged_shafts_period():
    cepstrum = noisy(0, extra=3 * impacts(WANDERING, WHEEL)).cepstrum
    beyond = cepstrum.turns > 0.5
    assert cepstrum.turns[beyond][cepstrum.values[0, beyond].argmax()] == pytest.approx(1 / WHEEL, rel=0.01)
    assert cepstrum.peak(WHEEL) > 5 * cepstrum.peak(1.0)


def test_sidebands_are_ranked_by_shaft():
    wheel, pinion = noisy(0, lines=ECCENTRIC | {22: 0.05, 24: 0.05}).sidebands
    assert (wheel.gear, pinion.gear) == ("wheel", "pinion")
    assert (wheel.level_db, wheel.lead_db) == pytest.approx(20 * np.log10([0.2 / 2**0.5, 4]), abs=0.3)


def test_a_synchronous_average_gets_lines_and_notes():
    turn = np.arange(1024) / 1024
    analysis = analyze(Recording(tones(turn, {37: 2.0, 38: 0.5}), samples_per_rev=1024, shaft="wheel"), PAIR)
    found = [(line.name, round(line.amplitude, 3)) for line in analysis.lines[:2]]
    assert found == [("1× main mesh", 2.0), ("1× main mesh + 1× wheel", 0.5)]
    assert '"pinion" has no average' in analysis.notes[0]
    assert len(analysis.plot().axes) == 6


def test_healthy_recordings_raise_no_alarm(healthy):
    states = [compare(one, [other]).state for one in healthy for other in healthy if other is not one]
    assert set(states) == {"as baseline"}
    assert compare(noisy(9, STEADY[:6000]), healthy).state == "as baseline"


@pytest.mark.parametrize(
    ("fault", "suspect"),
    [
        ({"lines": ECCENTRIC}, "wheel"),
        ({"extra": impacts(WANDERING, 1)}, "pinion"),
        ({"extra": impacts(WANDERING, 5.387)}, "inner race at pinion"),
    ],
)
def test_the_verdict_names_the_part(healthy, fault, suspect):
    verdict = compare(noisy(9, **fault), healthy)
    assert (verdict.state, verdict.suspect) == ("changed", suspect)


def test_a_change_of_gain_blames_no_gear(healthy):
    recording = recorded(WANDERING, noise=0.1, seed=9)
    verdict = compare(analyze(recording.replace(signals=3 * recording.signals), PAIR), healthy)
    assert (verdict.state, verdict.suspect) == ("changed", None)


@pytest.mark.parametrize("other", [{"turns": 1.2 * STEADY}, {"load": "heavy"}, {"channels": ("top",)}])
def test_no_verdict_at_another_condition(healthy, other):
    assert compare(noisy(9, lines=ECCENTRIC, **other), healthy).state == "not compared"


@pytest.mark.usefixtures("data")
def test_measured_eccentricity_and_speed():
    (recording,) = recordings_of(phm_manifest("spur", "spur 3_40hz_Low_1*"))
    with_tacho, blind = (analyze(each, phm_gearbox("spur")) for each in (recording, recording.replace(tacho=None)))
    assert blind.speed == pytest.approx(with_tacho.speed, rel=1e-3)
    assert with_tacho.sidebands[0].gear == blind.sidebands[0].gear == "g48"
    assert analyze(recordings_of(oedi_manifest())[1], oedi_gearbox()).speed_rpm == pytest.approx(60 * 29.69, rel=5e-4)


def test_the_order_spectrum_of_tracked_signals_has_the_mesh_lines():
    spectrum, _ = spectra(track(recorded(WANDERING, MESH, 0.1, 0), PAIR))
    assert [spectrum.highest(order)[0] for order in MESH] == pytest.approx(list(MESH.values()), abs=0.01)
