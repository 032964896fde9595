"""Expected orders come from the tooth counts, and expected levels from the settings themselves."""

import math

import checks_dynamics as checks
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import hilbert
from scipy.stats import kstest

import geartwin as gt
from geartwin.simulation.noise import white_noise
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec import faults
from geartwin.simulation.spec.operation import SpeedRamp, TorqueRipple
from geartwin.simulation.spec.sensors import Acquisition

# At 660 rpm the pinion turns at 11 Hz and the wheel at 7.25 Hz, so 4 s hold whole turns of both.
SPEED, EXACT = "660 rpm", Acquisition(duration=4.0, snr=None, wander=0)
BINS = {"pinion": 44, "wheel": 29}


@pytest.fixture(scope="module")
def perfect():
    return Simulator(checks.rig(True, **{"stages[0].accuracy_grade": None}))


def power(recording):
    return np.square(np.abs(np.fft.rfft(recording.signals[0])))


@pytest.mark.parametrize("gear", BINS)
@pytest.mark.parametrize(
    ("kind", "size"),
    [
        (faults.Crack, {"depth": "1 mm"}),
        (faults.MissingTooth, {}),
        (faults.BrokenTooth, {"height": "2 mm"}),
        (faults.ChippedTooth, {"height": "2 mm"}),
        (faults.Spall, {"length": "1 mm"}),
        (faults.Pitting, {"area": "10 %"}),
        (faults.Wear, {"depth": "8 um", "tooth": 3}),
        (faults.Eccentricity, {"offset": "20 um"}),
        (faults.Imbalance, {"moment": 1e-2}),
    ],
)
def test_a_fault_shows_at_its_own_gears_orders(perfect, gear, kind, size):
    faulty, healthy = (perfect.record(SPEED, 40, health, EXACT, 0, 16) for health in ((kind(gear=gear, **size),), ()))
    spectrum = power(faulty.replace(signals=faulty.signals - healthy.signals))
    spectrum[:: 44 * 29] = 0  # the mesh harmonics
    assert spectrum[:: BINS[gear]].sum() > 0.97 * spectrum.sum()


def test_perfect_teeth_give_mesh_harmonics_alone(perfect):
    spectrum = power(perfect.record(SPEED, 40, (), EXACT))
    assert spectrum[:: 44 * 29].sum() > 0.9999 * spectrum.sum()


def test_a_bearing_defect_beats_at_its_race_order(perfect):
    """A 6205's outer race: 3.585 impacts a turn."""
    healthy, damaged = (
        perfect.record(SPEED, 40, health, EXACT).signals[0] for health in ((), (faults.BearingDefect(gear="pinion"),))
    )
    envelope = np.abs(np.fft.rfft(np.abs(hilbert(damaged - healthy))))
    assert (20 + np.argmax(envelope[20:])) / 44 == pytest.approx(3.585, rel=0.01)


def test_noise_has_the_stated_level(perfect):
    clean, noisy = (perfect.record(SPEED, 40, (), Acquisition(snr=snr)).signals for snr in (None, "20 dB"))
    assert (noisy - clean).std(axis=1) / clean.std(axis=1) == pytest.approx(0.1, rel=0.03)


def test_white_noise_is_normal_and_white():
    noise = white_noise(np.random.default_rng(0), (3, 33_333))
    assert kstest(noise.ravel(), "norm").pvalue > 0.01
    assert np.abs(np.corrcoef([*noise[:, 1:], *noise[:, :-1]]) - np.eye(6)).max() < 0.02


def test_nothing_above_the_band_folds_into_it(perfect):
    """The ninth harmonic, at 2,871 Hz, would fold to 2,249 Hz. Sampled faster, it is there."""
    slow, fast = (
        power(perfect.record(SPEED, 40, (), EXACT.model_copy(update={"sample_rate": rate}))) for rate in (5120, 10240)
    )
    assert slow[4 * 2249] < 1e-6 * fast[4 * 2871] / 4


def test_the_tacho_follows_a_run_up(perfect):
    recording = perfect.record(SpeedRamp(ramp=("300 rpm", "1500 rpm")), 40, (), EXACT)
    times = recording.tacho.times
    assert 1 / np.diff(times) == pytest.approx(5 + 5 * (times[1:] + times[:-1]) / 2, rel=1e-6)
    assert recording.speed == pytest.approx(30 * math.pi, rel=1e-4)


def test_torque_ripple_puts_sidebands_at_its_frequency(perfect):
    spectrum = power(perfect.record(SPEED, TorqueRipple(mean=40, ripple=0.2, frequency=5), (), EXACT))
    around = spectrum[3 * 1276 + 1 : 3 * 1276 + 200]
    assert np.argmax(around) + 1 == 4 * 5


def test_wander_has_the_stated_size(perfect):
    recording = perfect.record(SPEED, 40, (), Acquisition(duration=100, wander="1 %", sample_rate=1024))
    assert np.std(np.log(np.diff(recording.tacho.times))) == pytest.approx(0.01, rel=0.2)


def test_a_seed_repeats_and_units_differ():
    first, again, other = (Simulator(checks.rig(serial=n)).record(SPEED, 40, (), EXACT).signals for n in (1, 1, 2))
    assert np.array_equal(first, again)
    assert checks.relative_rms(first, other) > 0.1


@st.composite
def stages(draw, number):
    module, teeth = draw(st.floats(0.5e-3, 12e-3)), st.integers(12, 90)
    common = {"module": module, "face_width": module * draw(st.floats(3, 20)), "helix_angle": draw(st.floats(0, 0.6))}
    common["accuracy_grade"] = draw(st.sampled_from([None, 3, 6, 9]))

    def gear(name, count):
        return {"name": f"{name}{number}", "teeth": count}

    kind, first, second = (
        draw(st.sampled_from(["parallel", "parallel", "planetary", "bevel"])),
        draw(teeth),
        draw(teeth),
    )
    if kind == "planetary":
        gears = {"sun": gear("a", first), "planet": gear("b", second), "ring": gear("c", first + 2 * second)}
        return {"kind": kind, **common, **gears, "fixed": draw(st.sampled_from(["ring", "sun", "carrier"]))}
    more = {"mesh_stiffness": 3e8} if kind == "bevel" else {}
    return {"kind": kind, **common, "driver": gear("a", first), "driven": gear("b", second), **more}


@settings(max_examples=40)
@given(st.data())
def test_any_gearbox_gives_physical_signals_or_a_clear_refusal(data):
    train = [data.draw(stages(number)) for number in range(data.draw(st.integers(1, 3)))]
    module, gear = train[0]["module"], data.draw(st.sampled_from(["a0", "b0"]))
    size = module * data.draw(st.floats(0.01, 2.5))
    choices = [
        faults.Crack(gear=gear, depth=size),
        faults.MissingTooth(gear=gear, count=data.draw(st.integers(1, 3))),
        faults.BrokenTooth(gear=gear, height=size),
        faults.Pitting(gear=gear, area=data.draw(st.floats(0, 1))),
        faults.Wear(gear=gear, depth=size / 50),
        faults.BearingDefect(gear=gear),
    ]
    health = data.draw(st.lists(st.sampled_from(choices), max_size=2, unique=True))
    radius = module * train[0].get("driver", train[0].get("sun"))["teeth"] / 2
    torque = data.draw(st.floats(0, 1e8)) * module * train[0]["face_width"] * radius  # up to 100 MPa on module × face
    speed = data.draw(st.floats(0.05, 25)) / radius  # m/s at the pitch line
    try:
        recording = Simulator(gt.Gearbox(stages=train)).record(speed, torque, health, Acquisition(duration=0.05))
    except gt.InputError as error:
        assert len(str(error)) > 30
    else:
        assert np.isfinite(recording.signals).all()
        assert np.abs(recording.signals).max() < 1e6
