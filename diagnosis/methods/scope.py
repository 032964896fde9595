"""What a model was trained on: which channels, speeds and torques, and the angle grid that all recordings fill."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Self

import numpy as np

from geartwin.diagnosis.channels import channel_rows
from geartwin.diagnosis.evaluation.splits import SAME_CONDITION
from geartwin.diagnosis.model import Training
from geartwin.diagnosis.result import HEALTHY
from geartwin.identification.angle import shaft_angle
from geartwin.identification.resampling import PASSBAND
from geartwin.identification.tracking import Tracked, track
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.parallel import parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.units import RPM

MESH_HARMONICS = 4
_MOST_SAMPLES_PER_REV = 1024  # unless the mesh harmonics need more
_MOST_TURNS = 32
_SPARE_TURNS = 5  # but 30 to 50 % of the shortest recording's, so that a slower one still fills the grid
_ONLY_SYNTHETIC = "it was trained on simulations alone, so a real machine may seem faulty: train it with --recordings"


@dataclass(frozen=True)
class Condition:
    """A recording's speed in rad/s, and its torque in N·m or named load."""

    speed: float | None
    torque: float | None
    load: str | None

    def matches(self, other: Self) -> bool:
        """Whether nothing that is known of both tells them apart."""
        pairs = (self.speed, other.speed), (self.torque, other.torque)
        return (self.load == other.load or None in (self.load, other.load)) and all(
            ours is None or theirs is None or math.isclose(ours, theirs, rel_tol=SAME_CONDITION)
            for ours, theirs in pairs
        )


@dataclass(frozen=True)
class Scope:
    """`speeds` in rad/s and `torques` in N·m are the lowest and highest. A segment is `turns` of `samples_per_rev`.

    `healthy` has the condition of each measured healthy recording; of each synthetic one if nothing was `measured`.
    `groups` has, for every healthy example, the number of the first at the same condition.
    """

    gearbox: Gearbox
    channels: tuple[str, ...]
    sample_rates: tuple[float, ...]
    speeds: tuple[float, ...]
    torques: tuple[float, ...]
    samples_per_rev: int
    turns: int
    healthy: tuple[Condition, ...]
    groups: tuple[int, ...]
    measured: bool

    @classmethod
    def of(cls, training: Training) -> Self:
        """Of all its recordings; the channels are those of the first."""
        gearbox, recordings = training.gearbox, training.examples.recordings
        if not len(recordings):
            raise InputError("There are no recordings to train on. Give some.")
        conditions, rates, grids, turns = zip(
            *parallel_map(partial(_survey, gearbox), recordings, training.workers), strict=True
        )
        widest = max(_MOST_SAMPLES_PER_REV, mesh_samples(gearbox))
        healthy = list(compress(conditions, (truth.state == HEALTHY for truth in training.examples.truths)))
        spare = np.clip(_SPARE_TURNS, 0.3 * min(turns), 0.5 * min(turns))
        return cls(
            gearbox,
            recordings[0].channels,
            tuple(sorted(set(rates) - {None})),
            _span([each.speed for each in conditions]),
            _span([each.torque for each in conditions]),
            max(min(*grids, widest) // 16 * 16, 16),
            max(min(math.floor(min(turns) - spare), _MOST_TURNS), 1),
            tuple(healthy[: len((training.measured or training.synthetic).healthy())]),
            _groups(healthy),
            bool(training.measured),
        )

    def admit(self, recording: Recording) -> Recording:
        """The recording with the trained channels in their order. Channels with none of their names go by position."""
        rows = channel_rows(recording.name, recording.channels, self.channels)
        if rows == list(range(len(recording.channels))):
            return recording
        return recording.replace(signals=recording.signals[rows], channels=self.channels)

    def track(self, recording: Recording) -> Tracked:
        """All whole turns, on the common grid."""
        return track(self.admit(recording), self.gearbox, self.samples_per_rev)

    def knows(self, recording: Recording) -> bool:
        """Whether the healthy machine was measured at this recording's condition."""
        return any(map(_survey(self.gearbox, recording)[0].matches, self.healthy))

    def notes(self, recording: Recording) -> tuple[str, ...]:
        """Says so if the speed or the torque lies outside those trained on, or if it has never seen the machine."""
        return (() if self.measured else (_ONLY_SYNTHETIC,)) + tuple(
            f"the {name}, {value * scale:.4g} {unit}, is outside the {span[0] * scale:.4g} to {span[1] * scale:.4g} "
            f"{unit} that it was trained on"
            for name, value, span, scale, unit in (
                ("speed", recording.speed, self.speeds, 1 / RPM, "rpm"),
                ("torque", recording.torque, self.torques, 1, "N·m"),
            )
            if span
            and value is not None
            and abs(value - np.clip(value, span[0], span[1])) > SAME_CONDITION * abs(value)
        )


def mesh_samples(gearbox: Gearbox) -> int:
    """Samples in a turn of the input shaft that hold every mesh's first MESH_HARMONICS, with their sidebands."""
    return math.ceil((MESH_HARMONICS + 0.5) * max(stage.mesh_order for stage in kinematics(gearbox).stages) / PASSBAND)


def _survey(gearbox: Gearbox, recording: Recording) -> tuple[Condition, float | None, int, float]:
    """The condition, sample rate, samples per turn and turns."""
    speed, rate, grid = recording.speed, recording.sample_rate, float(recording.samples_per_rev or 0)
    if rate is not None:
        speed = speed or shaft_angle(recording, gearbox).speed
        grid = 2 * math.pi * rate / speed
    return Condition(speed, recording.torque, recording.load), rate, math.floor(grid), recording.samples / grid


def _span(values: list[float | None]) -> tuple[float, ...]:
    known = [float(value) for value in values if value is not None]
    return (min(known), max(known)) if known else ()


def _groups(conditions: list[Condition]) -> tuple[int, ...]:
    firsts: dict[int, Condition] = {}
    groups = []
    for number, condition in enumerate(conditions):
        groups.append(next((first for first, known in firsts.items() if known.matches(condition)), number))
        firsts.setdefault(groups[-1], condition)
    return tuple(groups)
