"""Ageing one unit: tooth loads grow damage, and damage changes the tooth loads.

Steps are steps in damage, not in time, so a life does not depend on how often it is recorded. Each takes its rates at
its predicted middle, with the load shared anew among the teeth. The dynamic mesh force changes more slowly, and is
simulated once for every few steps, in their middle too.
"""

import math

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.damage.checks import check_life, completed
from geartwin.simulation.damage.duty import Ahead
from geartwin.simulation.damage.history import NOT_GROWING, OUTLASTED, History
from geartwin.simulation.damage.mechanisms import Mechanism, Rates
from geartwin.simulation.damage.running import MeshForces, Running
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import Life
from geartwin.simulation.spec.operation import Block

STEPS = 24
"""From new to a limit, at least."""

_STEPS_PER_SIMULATION = 3
_STABLE = 0.7  # a step of wear, in relaxation times
_MOST_SPLITS = 16  # of a step, for stability; wear so much deeper than the deflection is even on average


def age_unit(
    gearbox: Gearbox,
    life: Life,
    duty: tuple[Block, ...],
    rng: np.random.Generator | None,
    mesh_forces: MeshForces,
    steps: int = STEPS,
) -> History:
    """Run one unit on a repeating duty until it fails or reaches the horizon.

    It draws its constants from `rng`; with None, they are the medians. `mesh_forces` is its `Simulator`'s.
    """
    check_life(gearbox, life)
    life = life.model_copy(update={"damage": tuple(completed(gearbox, growth) for growth in life.damage)})
    uncertain = {path: value for path, value in life.uncertain().items() if path.startswith("damage")}
    constants = {path: value.quantile(0.5 if rng is None else rng.random()) for path, value in uncertain.items()}
    life = life.with_values(constants)
    running = Running(gearbox, duty, mesh_forces)
    unit = _Unit([Mechanism(growth, running) for growth in life.damage], running, 1 / steps, float(life.horizon))

    ages, sizes, states, rates, failed = [0.0], [unit.sizes()], [unit.states()], [], None
    while failed is None and unit.age < unit.horizon:
        taken, failed = unit.advance()
        ages.append(unit.age)
        sizes.append(unit.sizes())
        states.append(unit.states())
        rates.append(taken)

    mechanisms = unit.mechanisms
    growing = any(each.growth.any() for each in rates[-1])
    return History(
        life=unit.age,
        censored=failed is None,
        status=_cause(failed) if failed else OUTLASTED if growing else NOT_GROWING,
        constants=constants,
        damage=life.damage,
        duty=tuple(duty),
        ages=np.array(ages),
        sizes=np.array(sizes).T,
        profiles=tuple(
            m.growth.limit * np.array([each[index] for each in states]) if m.wears else None
            for index, m in enumerate(mechanisms)
        ),
        onsets=np.array([m.onset for m in mechanisms]),
        losses=np.array([m.lost for m in mechanisms]),
        drives=np.array([[each.drive.max(1) for each in step] for step in rates]).swapaxes(0, 1),
        paces=np.array([[each.growth.max(1) for each in step] for step in rates]).swapaxes(0, 1),
    )


def _cause(failed: Mechanism) -> str:
    how = "cost it a tooth" if failed.phase == "lost" else "broke through" if failed.fractured else "reached its limit"
    return f"{failed.growth.kind} on {failed.growth.gear} {how}"


class _Unit:
    """The mechanisms of one unit, stepped together."""

    def __init__(self, mechanisms: list[Mechanism], running: Running, step: float, horizon: float) -> None:
        self.mechanisms, self.running, self.step, self.horizon = mechanisms, running, step, horizon
        self.age, self.until_simulation = 0.0, 0.0
        self.rates: list[Rates] | None = None

    def states(self) -> list[Array]:
        return [m.state for m in self.mechanisms]

    def sizes(self) -> list[float]:
        return [m.size(m.state) for m in self.mechanisms]

    def advance(self) -> tuple[list[Rates], Mechanism | None]:
        """Take a step. Returns its rates, and the mechanism that ended the life if one did."""
        ahead = Ahead.at(self.running.durations, self.age)
        if self.rates is None:
            self.running.set_damage(self._faults(self.states()))
            self.rates, self.until_simulation = self._rates(self.states()), 0.0
        time, changes, progress = self._plan(ahead, self.rates)
        if progress:
            if self.until_simulation < progress / 2:
                self.until_simulation += _STEPS_PER_SIMULATION * self.step
                reach = min(self.until_simulation / progress, (self.horizon - self.age) / time)
                self.running.set_damage(self._faults(self._moved(changes, reach / 2)))
            self.rates = self._rates(self._moved(changes, 0.5))
            time, changes, progress = self._plan(ahead, self.rates)

        rates, failed = self.rates, None
        self.age = self.horizon if time >= self.horizon - self.age else self.age + time
        self.until_simulation -= progress
        for mechanism, state, own in zip(self.mechanisms, self._moved(changes, 1.0), rates, strict=True):
            mechanism.state = state
            phase = mechanism.move_on(self.age, ahead.time_until(own.breaks) <= time)
            self.rates = None if phase else self.rates
            failed = failed or (mechanism if phase == "failed" else None)
        return rates, failed

    def _faults(self, states: list[Array]) -> Health:
        return sum((m.faults(state) for m, state in zip(self.mechanisms, states, strict=True)), ())

    def _rates(self, states: list[Array]) -> list[Rates]:
        faults = self._faults(states)
        return [m.rates(state, faults) for m, state in zip(self.mechanisms, states, strict=True)]

    def _moved(self, changes: list[Array], share: float) -> list[Array]:
        return [np.minimum(m.state + share * change, 1.0) for m, change in zip(self.mechanisms, changes, strict=True)]

    def _plan(self, ahead: Ahead, rates: list[Rates]) -> tuple[float, list[Array], float]:
        """The longest step at these rates, each state's change in it, and the largest change of a size."""
        time = self.horizon - self.age
        for mechanism, own in zip(self.mechanisms, rates, strict=True):
            longest = ahead.time_to(own.growth, mechanism.room(own, self.step))
            if mechanism.relaxation is not None and math.isfinite(longest):
                stable = ahead.time_to(mechanism.relaxation, np.array([_STABLE * STEPS * self.step]))
                least = ahead.time_to(own.growth, np.full(len(mechanism.state), self.step / _MOST_SPLITS))
                longest = min(longest, max(stable, least))
            time = min(time, longest, ahead.time_until(own.breaks))
        seconds = ahead.seconds(time)
        changes = [seconds @ own.growth for own in rates]
        grown = [change.max() for m, change in zip(self.mechanisms, changes, strict=True) if m.phase == "growing"]
        return time, changes, float(max(grown, default=0.0))
