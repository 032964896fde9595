"""Lives of made-up signals whose mesh harmonics grow with the share of life used, so that every RUL is known."""

import h5py
import numpy as np
import pytest

from geartwin.prognosis.prognoser import Lives
from geartwin.prognosis.registry import prognoser_type
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording, Tacho
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.truth import Truth
from geartwin.store.container import read_tree, write_tree

GEARS = {"driver": {"name": "pinion", "teeth": 11}, "driven": {"name": "wheel", "teeth": 17}}
GEARBOX = Gearbox.model_validate({"stages": [{"module": 2e-3, "face_width": 0.02, **GEARS}]})
HOUR, TIMES = 3600.0, np.arange(2048) / 2048


def recording(hours, life, hertz=20.0, gain=1.0, **known):
    """At 25 Hz a resonance doubles what the damage adds."""
    rng = np.random.default_rng([round(hours), round(life)])
    start, added = 17 * rng.random(), hours / life * (2 if hertz > 22 else 1)
    lines = {1: 0.2, 3: 0.2j, 10: 0.3, 11: 1 + added, 11 + 11 / 17: 0.3, 22: 0.5j + added}
    signal = sum((line * np.exp(2j * np.pi * order * (start + hertz * TIMES))).real for order, line in lines.items())
    tacho = Tacho((np.arange(np.ceil(start), start + hertz - 0.1) - start) / hertz)
    known = {"tacho": tacho, "torque": 40.0, "age": hours * HOUR, "unit_id": str(life), **known}
    return Recording(gain * (signal + rng.normal(0, 0.1, len(TIMES))), 2048.0, **known)


def unit(life, until=None, **settings):
    return [recording(hours, life, **settings) for hours in range(0, until or life, 50)]


@pytest.fixture(scope="module")
def lives():
    units = [(life, unit(life, hertz=hertz)) for life, hertz in ((1400, 20), (900, 20), (1100, 25), (700, 25))]
    truths = [Truth(life=life * HOUR, rul=life * HOUR - each.age) for life, own in units for each in own]
    return Lives(GEARBOX, [each for _, own in units for each in own], truths, workers=1)


@pytest.fixture(scope="module", params=["wiener", "paris"])
def model(request, lives):
    return prognoser_type(request.param).train(lives)


@pytest.mark.parametrize(("life", "hertz"), [(1250, 20), (800, 25)])
def test_a_new_unit_is_foreseen_at_either_speed(model, life, hertz):
    answer = model.rul(unit(life, 501, hertz=hertz))
    assert (answer.status, answer.age_h) == ("degrading", 500)
    assert 500 + answer.median_h == pytest.approx(life, rel=0.1)
    assert answer.interval_h()[0] < life - 500 < answer.interval_h()[1]


def test_another_sensor_gain_changes_little(model):
    assert 500 + model.rul(unit(1250, 501, gain=3)).median_h == pytest.approx(1250, rel=0.2)


def test_answers_depend_neither_on_later_recordings_nor_on_their_order(model):
    recordings = unit(1000, 301)
    answers = [answer.to_json() for answer in model.ruls(recordings)]
    assert answers == [model.rul(recordings[count::-1]).to_json() for count in range(len(recordings))]
    assert answers[0]["status"] == "prior_only"


def test_a_machine_that_does_not_age_gets_no_number(model):
    assert model.rul(unit(10**9, 1001)).status == "no_degradation"


def test_a_recording_at_another_speed_is_left_out_but_its_hours_count(model):
    before = unit(1250, 501)
    answer = model.rul([*before, recording(600, 1250, hertz=25)])
    assert answer.median_h == pytest.approx(model.rul(before).median_h - 100, abs=2)
    assert "left out" in answer.notes[-1]


def test_a_replaced_gear_starts_anew(model):
    second = unit(1250, 501)
    later = [each.replace(age=each.age + 700 * HOUR, replaced=("wheel",) * (not each.age)) for each in second]
    answer = model.rul([*unit(720, unit_id="1250"), *later])
    assert (answer.age_h, answer.median_h) == pytest.approx((1200, model.rul(second).median_h))


def test_it_is_stored(model, tmp_path):
    with h5py.File(tmp_path / "model.h5", "w") as file:
        write_tree(file, type(model), model)
        loaded = read_tree(file, prognoser_type(model.name))
    assert loaded.rul(unit(1000, 301)).to_json() == model.rul(unit(1000, 301)).to_json()


@pytest.mark.parametrize(
    ("recordings", "message"),
    [
        ([recording(400, 1000)], "when new"),
        ([recording(0, 1000, age=None)], "has no age"),
        ([recording(0, 1000), recording(0, 900)], "2 units"),
    ],
)
def test_unusable_recordings_are_refused(model, recordings, message):
    with pytest.raises(InputError, match=message):
        model.rul(recordings)


def test_as_published_the_least_final_index_is_the_limit_for_all(lives):
    """The index at 25 Hz rises twice as far, so those units are called failed at about half their life."""
    model = prognoser_type("wiener").train(lives, as_published=True)
    assert model.rul(unit(800, 601, hertz=25)).status == "past_threshold"
    assert model.rul(unit(1250, 601)).status == "degrading"
