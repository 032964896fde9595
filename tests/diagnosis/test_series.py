"""Persistence, order and baselines, with a stand-in method that reads its verdict from the signal."""

from dataclasses import dataclass, replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from geartwin.diagnosis import Diagnosis, Model, diagnose_series
from geartwin.diagnosis.series import persistent
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording


@dataclass(frozen=True)
class Level(Model):
    """Faulty at twice its baseline's level; with no baseline, at ten."""

    level: float = 1.0

    @classmethod
    def train(cls, training):
        return cls()

    def diagnose(self, recording):
        if np.isnan(value := recording.signals[0, 0]):
            raise InputError(f"{recording.name} is unfit.")
        if value > 2 * self.level:
            return Diagnosis("faulty", value, "wheel", "crack", name=recording.name)
        return Diagnosis("healthy", value, name=recording.name)

    def renewed(self, healthy=()):
        return replace(self, level=np.mean([each.signals[0, 0] for each in healthy]) if healthy else 5.0)

    def knows(self, unit_id):
        return unit_id != "stranger"


def history(*levels, **known):
    return [Recording([[level] * 4], 1.0, age=age, name=f"at {age}", **known) for age, level in enumerate(levels)]


def alarms(recordings):
    return [int(entry.alarm) for entry in diagnose_series(Level(), recordings, workers=1).entries]


def test_an_alarm_takes_three_of_four_and_ends_after_four_healthy():
    assert alarms(history(3, 1, 1, 3, 3, 1, 3, 1, 1, 1, 1, 3)) == [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0]


def test_independent_false_alarms_rarely_persist():
    """At 2 % a recording, about 200 × 3 × 0.02³ = 0.5 % of lives of 200 recordings have an alarm."""
    lives = np.random.default_rng(0).random((400, 200)) < 0.02
    assert lives.any(axis=1).mean() > 0.95
    assert np.mean([any(persistent(life.tolist())) for life in lives]) < 0.02


@given(st.lists(st.sampled_from([1, 3, 30]), min_size=1, max_size=12), st.randoms())
def test_neither_later_recordings_nor_their_order_change_an_alarm(levels, random):
    recordings = history(*levels)
    whole, order = alarms(recordings), random.sample(range(len(levels)), len(levels))
    assert alarms(recordings[:-1]) == whole[:-1]
    assert alarms([recordings[index] for index in order]) == [whole[index] for index in order]


def test_units_do_not_add_up():
    mixed = [each for pair in zip(history(3, 3, unit_id="a"), history(3, 3, unit_id="b"), strict=True) for each in pair]
    assert alarms(mixed) == [0, 0, 0, 0]


def test_maintenance_ends_the_alarm_and_starts_a_baseline():
    recordings = history(3, 3, 3, 4, 4, 4, 4, 4, 9, 9, 9)
    recordings[3] = recordings[3].replace(replaced=("wheel",))
    series = diagnose_series(Level(), recordings, workers=1)
    assert [int(entry.alarm) for entry in series.entries] == [0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1]
    assert [entry.index for entry in series.entries if entry.in_baseline] == [3, 4, 5, 6]
    assert [(alarm.raised.name, alarm.stands) for alarm in series.alarms] == [("at 2", False), ("at 10", True)]


def test_a_gross_fault_after_maintenance_does_not_become_the_baseline():
    recordings = history(30, 30, 30)
    assert alarms([recordings[0].replace(maintenance=True), *recordings[1:]]) == [0, 0, 1]


def test_a_new_unit_gets_a_baseline_from_its_own_history():
    assert alarms(history(4, 4, 4, 4, 4, unit_id="stranger")) == [0] * 5


def test_an_unfit_recording_is_named_and_counts_for_nothing():
    series = diagnose_series(Level(), history(3, 3, np.nan, np.nan, 3), workers=1)
    assert [entry.error for entry in series.entries] == [None, None, "at 2 is unfit.", "at 3 is unfit.", None]
    assert [entry.alarm for entry in series.entries] == [False] * 4 + [True]
