"""The speeds and torques at which the twin is simulated."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from geartwin.simulation.dynamics.motion import typical_values
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.scenario import Scenario

_MOST_SPEEDS, _MOST_TORQUES = 8, 4
_LIGHTER, _HEAVIER, _FURTHEST = 0.7, 1.3, (0.5, 1.8)  # of the lowest and the highest torque
_OTHER_SPEEDS, _SPEED_STEP = 10, 0.06  # at most so many, and at least so far apart
_SPEED_REACH = 1.25


@dataclass(frozen=True)
class Design:
    """The scenario's own `speeds` (rad/s) and `torques` (N·m), and the `usual` pair. Only where it `wears` does the
    way in which damage shows change much with the torque.
    """

    speeds: tuple[float, ...]
    torques: tuple[float, ...]
    usual: tuple[float, float]
    wears: bool

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        duration, operation = scenario.recording.duration, scenario.operation
        pairs = [(speed, scenario.gearbox.torque_of(torque)) for speed, torque in operation.conditions]
        speeds, torques = (
            [value for each in column for value in typical_values(each, duration)]
            for column in zip(*pairs, strict=True)
        )
        if not max(torques) > 0:
            raise InputError("Nothing ages without load. Give the scenario a torque above 0.")
        speeds, torques = _thinned(speeds, _MOST_SPEEDS), _thinned([each for each in torques if each], _MOST_TORQUES)
        usual = speeds[len(speeds) // 2], torques[len(torques) // 2]
        if operation.duty:  # the block that does most of the damage
            block = max(
                operation.duty,
                key=lambda each: each.duration * each.speed * scenario.gearbox.torque_of(each.torque) ** 3,
            )
            usual = float(block.speed), float(scenario.gearbox.torque_of(block.torque))
        wears = any(each.kind == "wear" for each in (scenario.life.damage if scenario.life else ()))
        return cls(tuple(sorted({*speeds, usual[0]})), tuple(sorted({*torques, usual[1]})), usual, wears)

    @property
    def all_torques(self) -> list[float]:
        """At which signatures are simulated."""
        furthest = (_FURTHEST[0] * self.torques[0], _FURTHEST[1] * self.torques[-1])
        return sorted({*self.torques, *self.main_torques, *furthest}) if self.wears else self.main_torques

    @property
    def main_torques(self) -> list[float]:
        """The usual one, and a lighter and a heavier one."""
        return sorted({_LIGHTER * self.torques[0], self.usual[1], _HEAVIER * self.torques[-1]})

    def speeds_at(self, torque: float) -> list[float]:
        """The scenario's own and, at the usual torque, others between and about them."""
        low, high = self.speeds[0] / _SPEED_REACH, self.speeds[-1] * _SPEED_REACH
        count = min(math.ceil(math.log(high / low) / _SPEED_STEP), _OTHER_SPEEDS + len(self.speeds))
        others = np.geomspace(low, high, count) if torque == self.usual[1] else ()
        apart = (float(each) for each in others if np.abs(np.log(each / np.array(self.speeds))).min() > _SPEED_STEP / 2)
        return sorted({*self.speeds, *apart})


def _thinned(values: list[float], most: int) -> list[float]:
    distinct = np.unique(values)
    return [float(each) for each in distinct[np.unique(np.linspace(0, len(distinct) - 1, most).round().astype(int))]]
