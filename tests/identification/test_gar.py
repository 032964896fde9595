from dataclasses import replace

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from geartwin.identification.gar.basis import GarStructure
from geartwin.identification.gar.distance import mahalanobis
from geartwin.identification.gar.model import GarModel, fit_gar
from geartwin.identification.gar.recordings import choose_structure, fit_recording
from geartwin.identification.gar.selection import candidate_structure, select_structure
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording, Tacho
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.store.container import read_tree, write_tree

GEARS = {"driver": {"name": "pinion", "teeth": 17}, "driven": {"name": "wheel", "teeth": 29}}
GEARBOX = Gearbox.model_validate({"stages": [{"name": "main", "module": 2e-3, "face_width": 0.02, **GEARS}]})
WHEEL = 17 / 29
LINES = {1.0: 1.0, 17 - WHEEL: 0.8j, 17.0: 30.0, 17 + WHEEL: -0.7, 18.0: 1 + 1j, 34.0: 8j, 51.0: 3 - 2j}
STRUCTURE = GarStructure(128, 30, 2, tuple(LINES), (1.0, WHEEL, 17.0, WHEEL, 1.0, 17.0, 17.0))
AR = (1.2, -0.7)


def tones(turns, lines=LINES):
    return sum((amplitude * np.exp(2j * np.pi * order * turns)).real for order, amplitude in lines.items())


def signal(seed, start=0.0, lines=LINES, ar=AR):
    noise = lfilter([1], np.append(1, np.negative(ar)), np.random.default_rng(seed).normal(size=3840))
    return tones(start + np.arange(3840) / 128, lines) + noise


@given(st.integers(1, 20), st.integers(0, 1000))
def test_fit_and_covariance_equal_dense_least_squares(lags, seed):
    y = signal(seed, start=seed / 7)
    model = fit_gar(y + 5, replace(STRUCTURE, ar_order=lags))
    y -= y.mean()
    phases = np.outer(np.arange(lags, len(y)), STRUCTURE.angles())
    waves = np.stack([np.cos(phases), -np.sin(phases)], axis=2).reshape(len(phases), -1)
    regressor = np.column_stack([waves, *(y[lags - lag : -lag] for lag in range(1, lags + 1))])
    expected = np.linalg.lstsq(regressor, y[lags:])[0]
    assert model.parameters == pytest.approx(expected, abs=1e-5)
    assert model.residuals(y) == pytest.approx(y[lags:] - regressor @ expected, abs=1e-5)
    factor = model.covariance_factor()
    assert factor.T @ factor * model.variance == pytest.approx(regressor.T @ regressor, abs=1e-4)
    other = fit_gar(signal(seed + 1), model.structure)
    dense = np.linalg.norm(regressor @ (other.parameters - model.parameters)) / np.sqrt(model.variance)
    assert mahalanobis(model, other, align=False) == pytest.approx(dense)


def test_lines_scatter_about_the_truth_as_the_background_says():
    models = [fit_gar(signal(seed), STRUCTURE) for seed in range(200)]
    errors = np.array([model.lines for model in models]) - list(LINES.values())
    assert np.sqrt(np.mean(np.abs(errors) ** 2, axis=0)) == pytest.approx(models[0].background(), rel=0.15)


def test_a_signal_without_noise_is_fitted():
    model = fit_gar(tones(np.arange(3840) / 128), replace(STRUCTURE, ar_order=8))
    assert model.lines == pytest.approx(list(LINES.values()), abs=1e-3)


def test_distance_ignores_the_start_angle_and_sees_a_change():
    reference = fit_gar(signal(0), STRUCTURE)
    starts = np.random.default_rng(0).uniform(0, 29, 40)
    others = [fit_gar(signal(seed + 1, start), STRUCTURE) for seed, start in enumerate(starts)]
    assert max(mahalanobis(reference, other) for other in others) < 10
    assert np.median([mahalanobis(reference, other, align=False) for other in others]) > 100
    # A change d in one line is d |A(ω)| √(N/2) / σ standard deviations.
    changed = fit_gar(signal(50, 3.3, LINES | {34.0: 12j}), STRUCTURE)
    gain = abs(np.polyval([-AR[1], -AR[0], 1], np.exp(-2j * np.pi * 34 / 128)))
    assert mahalanobis(reference, changed) == pytest.approx(4 * gain * np.sqrt(3840 / 2), rel=0.06)


def test_selection_finds_the_union_of_lines_and_the_highest_ar_order():
    signals = [signal(1), signal(2, lines={17.0: 10, 33.0: 1}, ar=(0.5, -0.3, 0.2, -0.4))]
    structure = select_structure(signals, candidate_structure(GEARBOX, 128, 30, max_ar_order=12))
    assert structure.orders == pytest.approx(sorted([*LINES, 33]))
    assert structure.ar_order == 4


def test_whiteness_holds_its_level_and_rejects_too_low_an_order():
    crowded = candidate_structure(GEARBOX, 128, 30, max_ar_order=2)
    rejected = [not fit_gar(signal(seed), crowded).whiteness(signal(seed)).white for seed in range(100)]
    assert sum(rejected) <= 4
    assert not fit_gar(signal(0), replace(crowded, ar_order=1)).whiteness(signal(0)).white


def test_recordings_at_different_speeds_share_a_structure():
    def recording(hertz):
        times = np.arange(8000) / 4000
        noise = np.random.default_rng(hertz).normal(size=8000)
        return Recording(tones(hertz * times) + noise, 4000, tacho=Tacho(np.arange(2 * hertz) / hertz))

    recordings = [recording(20), recording(25)]
    structure = choose_structure(recordings, GEARBOX)
    for each in recordings:
        (model,) = fit_recording(each, GEARBOX, structure)
        found = dict(zip(np.round(structure.orders, 6), np.abs(model.lines), strict=True))
        assert [found[round(order, 6)] for order in LINES] == pytest.approx(np.abs(list(LINES.values())), abs=0.1)


def test_model_is_stored_and_drawn(tmp_path):
    model = fit_gar(signal(0), STRUCTURE)
    with h5py.File(tmp_path / "model.h5", "w") as file:
        write_tree(file, GarModel, model)
        assert mahalanobis(read_tree(file, GarModel), model) < 1e-6
    assert model.plot(signal(0)).axes[0].get_title("left") == "GAR(2, 7)"


@pytest.mark.parametrize("bad", [np.zeros(3840), np.full(3840, np.nan), np.arange(100.0)])
def test_unusable_signals_are_refused(bad):
    with pytest.raises(InputError):
        fit_gar(bad, STRUCTURE)
