"""What a twin simulates in order to learn: at which conditions, and with what acquisition."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from geartwin.diagnosis.default.suspects import Suspect, suspects_of
from geartwin.diagnosis.default.variants import ordinary_torque, simulable
from geartwin.diagnosis.features.comb_fit import families
from geartwin.diagnosis.features.conditions import Conditions
from geartwin.diagnosis.features.observation import Observation
from geartwin.diagnosis.features.values import OF_THE_WHOLE
from geartwin.identification.resampling import PASSBAND
from geartwin.simulation.dynamics.motion import typical_values
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.spec.sensors import Acquisition

_MOST_KNOWN, _FEWEST_KNOWN = 16, 4  # healthy recordings of each simulated unit
_MESH_HARMONICS = 6.5  # a wider band than this costs time and adds little
_SAMPLES = 25_600  # in a simulated recording, unless the slowest gear needs more
_TURNS, _FEWEST_TURNS = 12, 8  # of the slowest gear, and of the input
_MOST_SAMPLES = 250_000


class Point(NamedTuple):
    """A speed in rad/s, and the torque and the load's name as a recording would state them."""

    speed: float
    torque: float | None
    load: str | None = None


@dataclass(frozen=True)
class Plan:
    """Each simulated unit is one of `gearboxes`, known healthy at `known`, and then tested at and between `asked`."""

    gearboxes: tuple[Gearbox, ...]
    calibrated: bool
    measured: bool
    known: tuple[Point, ...]
    asked: tuple[Point, ...]
    acquisition: Acquisition
    with_tacho: bool
    named: tuple[Suspect, ...]
    unnamed: tuple[Suspect, ...]
    seed: int
    blur: float
    """As the machine's `Baseline` has it."""

    @classmethod
    def of(
        cls,
        gearbox: Gearbox,
        ensemble: Sequence[Gearbox],
        healthy: Sequence[Observation],
        faulty: Sequence[Observation],
        scenario: Scenario | None,
        seed: int,
        blur: float,
    ) -> Self:
        """As like the measurements as is affordable; where there are none, as the scenario says."""
        seen = healthy or faulty
        channels = seen[0].channels if seen else None
        gearbox, members = simulable(gearbox, channels), tuple(simulable(member, channels) for member in ensemble)
        acquisition = scenario.recording if scenario else Acquisition()
        asked = [*_points(seen), *(_scenario_points(gearbox, scenario) if scenario else ())]
        asked = asked or _usual_points(gearbox, acquisition)
        known = _spread(_points(healthy) or asked)
        known = (known * _FEWEST_KNOWN)[: max(len(known), min(len(healthy) or _FEWEST_KNOWN, _FEWEST_KNOWN))]
        acquisition = _affordable(gearbox, acquisition, [each for each in seen if each.sample_rate], asked)
        with_tacho = 2 * sum(each.has_tacho for each in seen) >= len(seen)
        where = tuple(known), tuple(dict.fromkeys(asked)), acquisition, with_tacho
        return cls(
            members or (gearbox,), bool(members), bool(healthy), *where, *suspects_of(gearbox, scenario), seed, blur
        )

    @property
    def cost(self) -> float:
        """Of one recording, beside one of 5 s at 5,120 Hz from two sensors on a single stage."""
        gearbox = self.gearboxes[0]
        meshes = sum(2 * getattr(stage, "planets", 0.5) for stage in gearbox.stages)
        size = self.acquisition.samples / _SAMPLES * (len(gearbox.accelerometers) + 2 * meshes) / 4
        return (size + (meshes + len(families(gearbox)) / 2) / 2) / 2 * (1 if self.with_tacho else 1.5)


def _points(observations: Sequence[Observation]) -> list[Point]:
    return [Point(each.speed, each.torque, each.load) for each in observations if each.speed]


def _scenario_points(gearbox: Gearbox, scenario: Scenario) -> list[Point]:
    duration = scenario.recording.duration
    return [
        Point(*pair, torque if isinstance(torque, str) else None)
        for speed, torque in scenario.operation.conditions
        for pair in product(typical_values(speed, duration), typical_values(gearbox.torque_of(torque), duration))
    ]


def _usual_points(gearbox: Gearbox, acquisition: Acquisition) -> list[Point]:
    """With nothing to go by: speeds that put three to eight mesh harmonics in the band, at two loads."""
    fastest_mesh = float(max(stage.mesh_order for stage in kinematics(gearbox).stages))
    top = 2 * math.pi * PASSBAND * acquisition.sample_rate / fastest_mesh
    torques = [load.torque for load in gearbox.loads] or [share * ordinary_torque(gearbox) for share in (0.3, 1.0)]
    return [Point(top / harmonics, float(torque)) for harmonics in (3.2, 4.3, 5.8, 8.0) for torque in torques]


def _spread(points: list[Point]) -> list[Point]:
    """At most _MOST_KNOWN, as far apart as they can be."""
    speeds, torques, loads = zip(*points[:: len(points) // 1000 + 1], strict=True)
    conditions = Conditions(np.array(speeds), np.array(torques, float), tuple(load or "" for load in loads))
    gaps = conditions.distances(conditions)
    gaps, chosen = 4 * gaps[0] + gaps[1], [0]
    while len(chosen) < _MOST_KNOWN and (nearest := gaps[chosen].min(axis=0)).max() > 0.04:
        chosen.append(int(nearest.argmax()))
    return [Point(speeds[index], torques[index], loads[index]) for index in chosen]


def _affordable(gearbox: Gearbox, stated: Acquisition, seen: Sequence[Observation], points: list[Point]) -> Acquisition:
    """With as much noise in each line as the measurements have, or as the stated acquisition would give."""
    rate, duration, snr = float(stated.sample_rate), float(stated.duration), stated.snr
    if seen:
        rate, duration = (
            float(np.median([getattr(each, key) for each in seen])) for key in ("sample_rate", "duration")
        )
        powers = np.exp([2 * each.features[-len(OF_THE_WHOLE)] for each in seen])
        noises = np.array([np.quantile(each.comb[1].real, 0.4, axis=1) for each in seen])
        snr = 10 * math.log10(6 * np.median(powers / noises) / (rate * duration))  # 6 σ² / n is a line's noise
    turns_a_second = np.array([point.speed for point in points]) / (2 * math.pi)
    mesh = float(max(stage.mesh_order for stage in kinematics(gearbox).stages) * np.median(turns_a_second))
    slowest = families(gearbox)[-1].order * turns_a_second.min()
    lower_rate = min(rate, _MESH_HARMONICS * mesh / PASSBAND)
    shorter = min(duration, max(_SAMPLES / lower_rate, _TURNS / slowest), _MOST_SAMPLES / lower_rate)
    shorter = max(shorter, _FEWEST_TURNS / turns_a_second.min())
    if snr is not None:
        snr = float(np.clip(snr + 10 * math.log10(rate * duration / (lower_rate * shorter)), -10, 70))
    return stated.model_copy(update={"sample_rate": lower_rate, "duration": shorter, "snr": snr})
