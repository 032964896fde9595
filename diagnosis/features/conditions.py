"""Speeds and loads as places between which a distance can be measured, even when a torque has only a name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from geartwin.diagnosis.features.gaps import known_mean
from geartwin.diagnosis.features.observation import Observation
from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.units import RPM

_IDLE = 0.05  # of the highest torque: with no load, drag still loads the teeth
_OTHER_LOAD = 0.8  # the distance between loads that cannot be compared
_SPEED_MARGIN, _TORQUE_MARGIN = 0.05, 0.1


@dataclass(frozen=True, eq=False)
class Conditions:
    """Speeds in rad/s and torques in N·m, NaN where unknown, and the loads' names ("" for none)."""

    speeds: Array
    torques: Array
    loads: tuple[str, ...]

    @classmethod
    def of(cls, observations: Sequence[Observation]) -> Self:
        speeds, torques = (
            np.array([getattr(each, key) for each in observations], float) for key in ("speed", "torque")
        )
        return cls(speeds, torques, tuple(each.load or "" for each in observations))

    def __len__(self) -> int:
        return len(self.loads)

    @cached_property
    def _names(self) -> Array:
        return np.array(self.loads, str)

    @cached_property
    def nominal(self) -> Array:
        """Whether each load is known by its name. A torque that was fitted to a name may be far from the truth."""
        return np.isnan(self.torques) | (self._names != "")

    @cached_property
    def _frame(self) -> tuple[float, Array, Array]:
        """The torque of idling, the middle of these conditions, and their places."""
        idle = _IDLE * np.fmax.reduce(self.torques, initial=1e-9)
        logs = np.log([self.speeds, self.torques + idle])
        return idle, (middle := known_mean(logs.T)[:, None]), logs - middle

    def places(self, other: "Conditions") -> Array:
        """2 × `other`: the logarithms of its speeds and torques, from the middle of these. NaN where unknown."""
        idle, middle, own = self._frame
        return own if other is self else np.asarray(np.log([other.speeds, other.torques + idle]) - middle)

    def distances(self, other: "Conditions") -> Array:
        """2 × `other` × these: in speed and in torque, as logarithms of ratios."""
        gaps = np.abs(self.places(other)[:, :, None] - self.places(self)[:, None, :])
        named = (other._names[:, None] != self._names) * np.fmax(gaps[1], _OTHER_LOAD)
        torques = np.where(np.isnan(gaps[1]), _OTHER_LOAD, gaps[1])
        return np.array([np.fmax(gaps[0], 0), np.where(other.nominal[:, None] & self.nominal, named, torques)])

    def notes(self, observation: Observation) -> tuple[str, ...]:
        """Says so if its speed or its load lies outside these."""
        notes = []
        for name, value, known, margin, scale, unit in (
            ("speed", observation.speed, self.speeds, _SPEED_MARGIN, 1 / RPM, "rpm"),
            ("torque", observation.torque, self.torques, _TORQUE_MARGIN, 1, "N·m"),
        ):
            known = known[np.isfinite(known)] * scale
            if value is None or not len(known):
                continue
            if not known.min() / (1 + margin) <= value * scale <= known.max() * (1 + margin):
                span = " to ".join(dict.fromkeys(f"{end:.4g}" for end in (known.min(), known.max())))
                notes.append(
                    f"the {name}, {value * scale:.4g} {unit}, is outside the {span} {unit} that the twin knows"
                )
        if observation.torque is None and (observation.load or "") not in self.loads:
            notes.append(
                f'the load "{observation.load}" is new to the twin' if observation.load else "the load is not given"
            )
        return tuple(notes)
