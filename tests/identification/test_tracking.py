"""Expected values are the angles and amplitudes from which the signals are constructed."""

from dataclasses import replace

import numpy as np
import pytest
from constructed import MESH, PAIR, RATE, RUN_UP, STEADY, TIMES, WANDERING, WHEEL, pulses, recorded, tones
from scipy.signal import butter, lfilter

from geartwin import Gearbox, InputError, Recording, Tacho
from geartwin.diagnosis.analysis.gear_averages import RunningAverages
from geartwin.identification.angle import shaft_angle
from geartwin.identification.averages import harmonics, hunting_tooth_average, order_spectrum, synchronous_average
from geartwin.identification.planets import planet_averages
from geartwin.identification.tacho import pulse_times, pulses_from_speed
from geartwin.identification.tracking import track, track_blocks

RPM_1500 = 50 * np.pi
NOISE = np.random.default_rng(1).normal(size=len(TIMES))
TTL = 2.5 + 2.5 * np.tanh(12 * (np.sin(2 * np.pi * 4 * WANDERING) - 0.5))


def mesh_lines(recording):
    return np.abs(order_spectrum(track(recording, PAIR), PAIR, "pinion")[0, list(MESH)])


def angle_error(angle, turns):
    """The greatest error in turns, apart from where angle zero lies."""
    return np.ptp(np.interp(angle.times, TIMES, turns) - angle.turns) / 2


@pytest.mark.parametrize(
    "times",
    [
        pulse_times(TTL, RATE),
        pulse_times(-TTL, RATE),
        pulse_times(lfilter(*butter(1, 60, "high", fs=RATE), TTL), RATE),
        pulse_times(TTL + 0.25 * NOISE, RATE),
        pulses(WANDERING, 4),
        pulses_from_speed(2 * np.pi * np.gradient(WANDERING, TIMES), RATE, 4),
    ],
    ids=["ttl", "negative", "ac-coupled", "noisy", "times", "rpm"],
)
def test_every_kind_of_tacho_gives_the_same_angle(times):
    assert angle_error(shaft_angle(recorded(WANDERING, tacho=Tacho(times, None, 4)), PAIR), WANDERING) < 1e-3


def test_missed_and_bounced_pulses_are_repaired_and_counted():
    true = pulses(WANDERING, 4)
    faulty = np.sort(np.r_[np.delete(true, [20, 21, 150]), true[[60, 90]] + 2e-4, true[300] + 0.004])
    angle = shaft_angle(recorded(WANDERING, tacho=Tacho(faulty, None, 4)), PAIR)
    assert angle.repaired == 6
    assert angle_error(angle, WANDERING) < 1e-4


def test_uneven_tacho_teeth_do_not_show_as_speed():
    teeth = (np.arange(99)[:, None] + [0, 0.26, 0.49, 0.76]).ravel()
    angle = shaft_angle(recorded(tacho=Tacho(teeth / 25, None, 4)), PAIR)
    assert angle.speeds == pytest.approx(RPM_1500, rel=1e-3)


def test_a_tacho_on_the_output_shaft():
    recording = recorded(WANDERING, tacho=Tacho(pulses(WANDERING * WHEEL, 2), "wheel", 2))
    assert mesh_lines(recording) == pytest.approx(list(MESH.values()), rel=2e-3)


@pytest.mark.parametrize("turns", [STEADY, WANDERING, RUN_UP], ids=["steady", "wandering", "run-up"])
@pytest.mark.parametrize("tacho", [True, False], ids=["tacho", "comb"])
def test_lines_stay_sharp_when_the_stated_speed_is_three_per_cent_off(turns, tacho):
    recording = recorded(turns, noise=0.2, speed=1.03 * RPM_1500, **({} if tacho else {"tacho": None}))
    angle = shaft_angle(recording, PAIR)
    true = np.diff(np.interp(angle.times[[0, -1]], TIMES, turns)) / np.ptp(angle.times)
    assert angle.speed == pytest.approx(2 * np.pi * true[0], rel=1e-3)
    assert mesh_lines(recording) == pytest.approx(list(MESH.values()), rel=0.05)


def test_a_run_up_too_steep_to_follow_is_flagged():
    recording = recorded(8 * TIMES + 4.25 * TIMES**2, noise=0.2, speed=1.03 * RPM_1500, tacho=None)
    assert "lost" in shaft_angle(recording, PAIR).doubt
    assert shaft_angle(recorded(RUN_UP, noise=0.2, speed=RPM_1500, tacho=None), PAIR).doubt is None


def test_a_sideband_above_the_mesh_line_does_not_mislead():
    recording = recorded(WANDERING, MESH | {24: 3.0}, noise=0.2, speed=1.04 * RPM_1500, tacho=None)
    assert shaft_angle(recording, PAIR).speed == pytest.approx(RPM_1500, rel=2e-3)


@pytest.mark.parametrize("known", [{}, {"tacho": None}], ids=["tacho", "comb"])
@pytest.mark.parametrize("factor", [0.5, 2])
def test_a_speed_off_by_a_factor_is_refused_with_both_speeds(known, factor):
    with pytest.raises(InputError, match=rf"(149\d|150\d).* rpm .* {1500 * factor:.0f} rpm"):
        track(recorded(noise=0.2, speed=factor * RPM_1500, **known), PAIR)


GOOD = tones(STEADY, MESH) + 0.1 * NOISE


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"signals": np.where(TIMES == 1, np.nan, GOOD)}, "NaN or infinity at sample 8001"),
        ({"signals": np.zeros_like(GOOD)}, "dead"),
        ({"signals": np.where(TIMES > 3, 0, GOOD)}, "dead"),
        ({"signals": [GOOD, 1e-5 * NOISE], "channels": ("a", "b")}, '"b" is dead'),
        ({"signals": np.clip(GOOD, -2, 1.5)}, "clipped"),
        ({"signals": GOOD[:900]}, "too few revolutions"),
        ({"tacho": Tacho(np.empty(0))}, "stopped"),
        ({"signals": NOISE, "tacho": None, "speed": RPM_1500}, "stopped"),
        ({"tacho": Tacho(np.r_[0:30, 70:100] / 25)}, "no pulses from"),
        ({"tacho": None}, "neither a tacho nor a speed"),
    ],
)
def test_an_unfit_recording_is_named(changes, message):
    with pytest.raises(InputError, match=f"^run 7.*{message}"):
        track(recorded(name="run 7").replace(**changes), PAIR)


def test_resampling_does_not_alias():
    """At 64 samples a turn, order 46 would fold onto 18, and 69 onto 5."""
    lines = np.abs(harmonics(track(recorded(WANDERING), PAIR, samples_per_rev=64), 1.0)[0])
    assert lines[23] == pytest.approx(1, rel=1e-3)
    assert np.delete(lines, 23).max() < 3e-4


def test_each_average_keeps_its_own_shaft():
    tracked = track(recorded(WANDERING, {23: 1.0, 5: 0.3, 7 * WHEEL: 0.2}), PAIR)
    for gear, expected in (("pinion", {23: 1.0, 5: 0.3}), ("wheel", {37: 1.0, 7: 0.2})):
        lines = np.abs(np.fft.rfft(synchronous_average(tracked, PAIR, gear, 256)[0])) / 128
        assert lines == pytest.approx([expected.get(order, 0) for order in range(129)], abs=2e-3)
    hunting = hunting_tooth_average(tracked, PAIR)[0]
    lines = 2 * np.abs(np.fft.rfft(hunting)) / len(hunting)
    assert lines[[23 * 37, 5 * 37, 7 * 23]] == pytest.approx([1.0, 0.3, 0.2], rel=2e-3)


@pytest.mark.parametrize("known", [{}, {"tacho": None, "speed": RPM_1500}], ids=["tacho", "comb"])
def test_blocks_add_up_coherently(known):
    times = np.arange(400_000) / RATE
    turns = 25 * times + 0.1 * np.sin(times)
    running = RunningAverages(PAIR)
    for tracked in track_blocks(recorded(turns, MESH | {40 * WHEEL: 0.2}, 0.3, **known), PAIR, block_samples=30_000):
        running.add(tracked)
    assert np.abs(running.result()["wheel"].spectrum[0, [37, 111, 40]]) == pytest.approx([1, 0.25, 0.2], rel=0.02)


def test_a_synchronous_average_is_analysed_as_it_is():
    tracked = track(Recording(tones(np.arange(512) / 512, {37: 2.0}), samples_per_rev=512, shaft="wheel"), PAIR)
    assert order_spectrum(tracked, PAIR, "wheel")[0, 37] == pytest.approx(2)
    with pytest.raises(InputError, match="another shaft"):
        order_spectrum(tracked, PAIR, "pinion")


def test_only_the_damaged_planet_shows_the_impact():
    """Sun 21, planets 29, ring 78: the carrier turns at 7/33 of the input, and a planet at 78/29 of that within it."""
    gears = {name: {"name": name, "teeth": teeth} for name, teeth in (("sun", 21), ("planet", 29), ("ring", 78))}
    gearbox = Gearbox.model_validate({"stages": [{"name": "main", "kind": "planetary", "planets": 3, **gears}]})
    turns = 25 * np.arange(100_000) / RATE
    carrier = turns * 7 / 33
    nearness = [np.exp(4 * np.cos(2 * np.pi * (carrier - 0.1 - planet / 3)) - 4) for planet in range(3)]
    impact = np.exp(-(((carrier * 78 / 29 % 1 - 0.5) / 0.01) ** 2))
    tracked = track(recorded(turns, {}, extra=sum(nearness) * tones(carrier, {78: 1}) + nearness[1] * impact), gearbox)
    lines = np.fft.rfft(planet_averages(tracked, gearbox, "planet", 464)[:, 0])
    lines[:, ::29] = 0
    peaks = np.sort(np.fft.irfft(lines).max(axis=1))
    assert peaks[2] > 0.6
    assert peaks[1] < 0.15
    with pytest.raises(InputError, match="never mesh near the sensor"):
        planet_averages(
            replace(tracked, signals=tracked.signals[:, : 5 * tracked.samples_per_rev], turns=5), gearbox, "planet"
        )


@pytest.mark.parametrize("key", ["speed", "torque", "age"])
def test_a_condition_that_is_not_a_number_is_refused(key):
    """A table's empty cell is NaN, which compares as false with every limit."""
    with pytest.raises(InputError, match=f"run 7: its {key} is nan"):
        recorded(name="run 7", **{key: np.nan})


def test_an_average_of_no_samples_is_refused():
    with pytest.raises(InputError, match="-3 samples"):
        synchronous_average(track(recorded(), PAIR), PAIR, "pinion", -3)
