"""One unit's damage from new to the end of its life."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.damage.duty import Ahead
from geartwin.simulation.shown import Shown
from geartwin.simulation.spec.faults import Health, MissingTooth
from geartwin.simulation.spec.life import CrackGrowth, Damage
from geartwin.simulation.spec.operation import Block
from geartwin.simulation.spec.units import HOUR

NOT_GROWING = "not growing at this load"
OUTLASTED = "outlasted the horizon"


def fault_of(growth: Damage, size: float, profile: Array | None = None, lost: bool = False) -> Health:
    """What damage of this size is to the simulator: nothing, one fault, or a lost tooth."""
    if lost and isinstance(growth, CrackGrowth):
        return (MissingTooth(gear=growth.gear, planet=growth.planet, tooth=(growth.tooth,)),)
    if size <= 0:
        return ()
    fault = growth.fault(size)
    if profile is None:
        return (fault,)
    return (fault.model_copy(update={"profile": tuple((profile / profile.max()).round(4).tolist())}),)


@dataclass(frozen=True, eq=False)
class History(Shown):
    """Times are in s of operation. Arrays have a row for each entry of `damage`."""

    life: float
    censored: bool
    """If so, `life` is the horizon, and the unit had not failed by then."""
    status: str
    constants: dict[str, float]
    """What was drawn for this unit, by paths such as "damage[0].coefficient"."""
    damage: tuple[Damage, ...]
    """With those constants, and with every default filled in."""
    duty: tuple[Block, ...]
    ages: Array
    sizes: Array
    """At each of `ages`; 0 before the damage starts."""
    profiles: tuple[Array | None, ...]
    """For wear, the depths along the flank at each of `ages`."""
    onsets: Array
    losses: Array
    """When a tooth was lost. Like `onsets`, infinite if that did not happen."""
    drives: Array
    """The load-driven term of its law, in the middle of each step between `ages`, for each block of the duty."""
    paces: Array
    """How fast it grew in each step and block, on a scale of its own."""

    def __repr__(self) -> str:
        return f"History({'over ' if self.censored else ''}{self.life / HOUR:.5g} h: {self.status})"

    def block_at(self, age: float) -> Block:
        """The block of the duty that runs at this age."""
        return self.duty[self._ahead(age).blocks[0]]

    def sizes_at(self, age: float) -> Array:
        """The size of each kind of damage. Past the end of life it is the last."""
        return np.array([self._state(index, age)[0] for index in range(len(self.damage))])

    def faults_at(self, age: float) -> Health:
        """What the simulator needs to record the unit at this age."""
        states = (self._state(index, age) for index in range(len(self.damage)))
        lost = self.losses <= age
        return sum((fault_of(*each) for each in zip(self.damage, *zip(*states, strict=True), lost, strict=True)), ())

    def plot(self) -> Any:
        """Each size against age, and the profiles of wear."""
        from geartwin.plots.damage import plot_history

        return plot_history(self)

    def _ahead(self, age: float) -> Ahead:
        return Ahead.at(np.array([block.duration for block in self.duty], float), age)

    def _state(self, index: int, age: float) -> tuple[float, Array | None]:
        age = min(max(age, 0.0), self.life)
        step = min(int(self.ages.searchsorted(age, "right")), len(self.ages) - 1) - 1
        start, ahead, pace = self.ages[step], self._ahead(self.ages[step]), self.paces[index, step]
        whole = ahead.seconds(self.ages[step + 1] - start) @ pace
        part = ahead.seconds(age - start) @ pace / whole if whole else 0.0
        if (profiles := self.profiles[index]) is not None:
            profile = profiles[step] + part * (profiles[step + 1] - profiles[step])
            return float(profile.max()), profile
        first, last = self.sizes[index, step : step + 2]
        return float(first * (last / first) ** part if first else 0.0), None
