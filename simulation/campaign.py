"""A scenario's recordings, as a sequence that simulates each when it is asked for.

The grid comes first, in the order unit, health state, torque, speed, draw, repeat. The lives follow, in the order
torque, speed, draw, unit, age, repeat. Each recording has a seed of its own, so none depends on who computes it.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any, NamedTuple, overload

import numpy as np

from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.damage.ageing import age_unit
from geartwin.simulation.damage.history import History
from geartwin.simulation.dynamics.motion import profile_mean
from geartwin.simulation.mesh.checks import check_faults
from geartwin.simulation.parallel import Workers, parallel_map, stretches
from geartwin.simulation.recording import Recording, recording_name
from geartwin.simulation.sampling import Draw, Setting, draw
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import Life
from geartwin.simulation.spec.operation import Block
from geartwin.simulation.spec.scenario import Scenario
from geartwin.simulation.truth import Truth

_SIGNAL, _GRID_DRAW, _LIFE_DRAW, _SERIAL, _MATERIAL = range(5)  # independent random streams
_LIFE_SECONDS = 0.05  # to grow one unit's damage, in a simple gearbox


@dataclass(frozen=True)
class UnitLife:
    """How long one unit lasted (s), and what it drew."""

    unit_id: str
    life: float
    censored: bool
    status: str
    drawn: dict[str, float] = field(repr=False)


class Job(NamedTuple):
    """What one recording is of."""

    setting: Setting
    truth: Truth
    unit_id: str
    age: float | None
    drawn: dict[str, float]


def _stream(scenario: Scenario, *key: int) -> np.random.SeedSequence:
    return np.random.SeedSequence(scenario.seed, spawn_key=key)


def _gearbox_of(scenario: Scenario, unit: int, first: int = 0) -> Gearbox:
    if scenario.same_gears or unit == first:
        return scenario.gearbox
    return scenario.gearbox.model_copy(update={"serial": int(_stream(scenario, _SERIAL, unit).generate_state(1)[0])})


@lru_cache(maxsize=256)
def _history(gearbox: Gearbox, life: Life, duty: tuple[Block, ...], seed: int, number: int, spreads: str) -> History:
    """A distribution equals its median, so only `spreads` tells the cache one scatter from another."""
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_MATERIAL, number)))
    return age_unit(gearbox, life, duty, rng, simulator_of(gearbox).mesh_forces)


def unit_history(scenario: Scenario, number: int) -> tuple[History, Draw]:
    """The damage over one of a scenario's lives, counted from 0."""
    assert scenario.life is not None
    point, sample = divmod(number // scenario.life.units, scenario.draws)
    first, duty = scenario.grid_units, scenario.operation.duty
    speed, torque = (None, None) if duty else scenario.operation.conditions[point]
    gearbox = _gearbox_of(scenario, first + number, first)
    setting = Setting.model_construct(gearbox=gearbox, speed=speed, torque=torque, duty=duty)
    drawn = draw(setting, scenario.sample, sample, scenario.seed, (_LIFE_DRAW, point))
    gearbox, duration = drawn.setting.gearbox, scenario.recording.duration
    if not (duty := drawn.setting.duty):
        speed = profile_mean(drawn.setting.speed, duration)
        torque = profile_mean(gearbox.torque_of(drawn.setting.torque), duration)
        duty = (Block(duration=scenario.life.horizon, speed=speed, torque=torque),)
    return _history(gearbox, scenario.life, duty, scenario.seed, number, repr(scenario.life.uncertain())), drawn


def _unit_lives(scenario: Scenario, numbers: range) -> list[UnitLife]:
    lives = []
    for number in numbers:
        (history, drawn), unit_id = unit_history(scenario, number), _unit_id(scenario.grid_units + number)
        constants = drawn.values | dict(history.constants)
        lives.append(UnitLife(unit_id, history.life, history.censored, history.status, constants))
    return lives


def _unit_id(unit: int) -> str:
    return f"unit-{unit + 1}"


@dataclass(frozen=True, repr=False)
class Campaign(Sequence[Recording]):
    """The recordings at `indices` of the whole. `lives` are the units that they need, from number `first_life` on, and
    `starts` are where each one's recordings begin.
    """

    scenario: Scenario
    indices: range
    lives: tuple[UnitLife, ...]
    starts: tuple[int, ...]
    first_life: int = 0

    def __len__(self) -> int:
        return len(self.indices)

    def __repr__(self) -> str:
        return f"Campaign({len(self)} recordings of {self.scenario.gearbox.name})"

    @overload
    def __getitem__(self, index: int) -> Recording: ...
    @overload
    def __getitem__(self, index: slice) -> "Campaign": ...
    def __getitem__(self, index: int | slice) -> "Recording | Campaign":
        if not isinstance(index, slice):
            return self.simulate(index)[0]
        # A slice goes to a worker, so it leaves behind the lives that it does not need.
        kept = self.indices[index]
        low, high = (bisect_right(self.starts, end) for end in sorted((kept[0], kept[-1]) if kept else (0, 0)))
        needed = slice(max(low - 1, 0), high)
        return Campaign(self.scenario, kept, self.lives[needed], self.starts[needed], self.first_life + needed.start)

    def check(self) -> None:
        """Refuse now, and not after hours of work, a gearbox or a health state that cannot be simulated."""
        simulator_of(self.scenario.gearbox)
        for faults in self.scenario.health_states:
            check_faults(self.scenario.gearbox, faults)

    def simulate(self, index: int) -> tuple[Recording, Job]:
        """A recording, with what it is of."""
        job, index = self.job(index), self.indices[index]
        setting, seed = job.setting, _stream(self.scenario, _SIGNAL, index)
        known: dict[str, Any] = {"name": recording_name(index), "unit_id": job.unit_id, "age": job.age}
        arguments = setting.speed, setting.torque, setting.faults, self.scenario.recording, seed
        return simulator_of(setting.gearbox).record(*arguments, **known), job

    def truths(self) -> list[Truth]:
        """Of every recording, without simulating it."""
        return [self.job(index).truth for index in range(len(self))]

    def job(self, index: int) -> Job:
        """What a recording is of."""
        index = self.indices[index]
        number = bisect_right(self.starts, index) - 1
        return self._grid_job(index) if number < 0 else self._life_job(number, index - self.starts[number])

    def _grid_job(self, index: int) -> Job:
        scenario, conditions = self.scenario, self.scenario.operation.conditions
        point, sample = divmod(index // scenario.recording.repeats, scenario.draws)
        state, condition = divmod(point, len(conditions))
        unit, health = divmod(state, len(scenario.health_states))
        (speed, torque), faults = conditions[condition], scenario.health_states[health]
        setting = Setting.model_construct(
            gearbox=_gearbox_of(scenario, unit), speed=speed, torque=torque, faults=faults
        )
        setting, values = draw(setting, scenario.sample, sample, scenario.seed, (_GRID_DRAW, point))
        return Job(setting, Truth(setting.faults), _unit_id(unit), None, values)

    def _life_job(self, number: int, index: int) -> Job:
        assert self.scenario.life is not None
        unit, (history, drawn) = self.lives[number], unit_history(self.scenario, self.first_life + number)
        age = index // self.scenario.recording.repeats * self.scenario.life.record_every
        running = history.block_at(age) if drawn.setting.duty else drawn.setting
        faults = history.faults_at(age)
        changes = {"faults": faults, "speed": running.speed, "torque": running.torque}
        truth = Truth(faults, unit.life, max(unit.life - age, 0.0), unit.censored)
        return Job(drawn.setting.model_copy(update=changes), truth, unit.unit_id, age, drawn.values)


def scenario_recordings(scenario: Scenario, workers: Workers = None, progress: Progress = no_progress) -> Campaign:
    """Age a scenario's units, and return its recordings, none of which is simulated yet."""
    lives: list[UnitLife] = []
    numbers = stretches(range(scenario.life_count), _LIFE_SECONDS, workers)
    for units in parallel_map(partial(_unit_lives, scenario), numbers, workers):
        lives += units
        progress("Growing damage", len(lives), scenario.life_count)
    # A unit is recorded when new, and from then on until it fails.
    every = scenario.life.record_every if scenario.life else math.inf
    counts = (scenario.recording.repeats * (math.floor(unit.life / every + 1e-9) + 1) for unit in lives)
    *starts, total = accumulate(counts, initial=scenario.grid_recordings)
    scenario.check_size(total)
    return Campaign(scenario, range(total), tuple(lives), tuple(starts))
