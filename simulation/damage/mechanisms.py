"""One kind of damage on one gear while it grows. Each has a state, the rates of that state, and room for a step."""

import math
from typing import Any, NamedTuple

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.damage.drives import HEIGHTS, contact_pressure, root_drive, wear_drive
from geartwin.simulation.damage.history import fault_of
from geartwin.simulation.damage.laws import fatigue_per_cycle, growth_per_cycle
from geartwin.simulation.damage.running import Running
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.mesh.checks import meshes_of
from geartwin.simulation.mesh.course import intact_course
from geartwin.simulation.mesh.flanks import Flanks
from geartwin.simulation.mesh.surface import rolls_at, specific_sliding
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import CrackGrowth, Damage, WearGrowth

_NEARLY = 1 - 1e-6
_NO_CRACK = 1e-9  # m; marks the tooth to watch before its crack has started


class Rates(NamedTuple):
    """A row for each block of the duty. `growth` is that of the state, per second; `drive` is what causes it."""

    growth: Array
    drive: Array
    breaks: Array


def load_cycles_per_radian(gearbox: Gearbox, growth: Damage) -> float:
    """Of the input shaft. A planet's flank meets only one of its two mates, but its rim is bent by both."""
    orders, (pair, side) = kinematics(gearbox).gears[growth.gear], meshes_of(gearbox, growth.gear)[0]
    contacts = 1 if pair.is_planet(side) and growth.kind != "rim_crack" else orders.contacts
    return abs(float(orders.order)) * contacts / (2 * math.pi)


class Mechanism:
    """The state runs from 0 to 1 in each phase: waiting to start, growing, and running on with a lost tooth.

    While it grows, it is the depths of wear over their limit, or else the logarithm of the size from start to limit.
    """

    def __init__(self, growth: Damage, running: Running) -> None:
        self.growth: Any = growth
        self.running, (self.pair, self.side) = running, meshes_of(running.gearbox, growth.gear)[0]
        self.cycles = running.speeds[:, None] * load_cycles_per_radian(running.gearbox, growth)
        self.wears = isinstance(growth, WearGrowth)
        waits = not isinstance(growth, WearGrowth) and bool(growth.onset or growth.starts_by_fatigue)
        self.phase, self.state = "waiting" if waits else "growing", np.zeros(len(HEIGHTS) if self.wears else 1)
        self.onset, self.lost, self.fractured = math.inf if waits else 0.0, math.inf, False
        self._last_size = 0.0
        self.relaxation = self._relaxation() if self.wears else None

    def size(self, state: Array) -> float:
        """In SI; 0 until it has started."""
        growth = self.growth
        if self.phase != "growing":
            return 0.0 if self.phase == "waiting" else self._last_size
        return float(
            growth.limit * state.max() if self.wears else growth.initial * (growth.limit / growth.initial) ** state[0]
        )

    def faults(self, state: Array) -> Health:
        return fault_of(self.growth, self.size(state), state if self.wears else None, self.phase == "lost")

    def rates(self, state: Array, faults: Health) -> Rates:
        """At this state, among all these faults."""
        growth: Any = self.growth
        never = np.zeros(len(self.cycles), bool)
        if self.phase == "lost" or (self.phase == "waiting" and growth.onset):
            timed = np.full_like(self.cycles, 1 / (growth.run_on if self.phase == "lost" else growth.onset))
            return Rates(timed, 0 * timed, never)
        size = self.size(state)
        drive = self._drive(size, faults)
        if self.phase == "waiting":
            return Rates(self.cycles * fatigue_per_cycle(growth, drive), drive, never)
        rates = self.cycles * growth_per_cycle(growth, size, drive)
        breaks = np.isinf(rates[:, 0])
        rates[breaks] = 0.0
        return Rates(
            rates / (growth.limit if self.wears else size * math.log(growth.limit / growth.initial)), drive, breaks
        )

    def room(self, rates: Rates, step: float) -> Array:
        """How far the state may move in one step."""
        if self.phase != "growing":
            return 1 - self.state
        near_fracture = rates.drive.max() > 0.93 * getattr(self.growth, "toughness", math.inf)
        return np.minimum(step / 8 if near_fracture else step, 1 - self.state)

    def move_on(self, age: float, breaks: bool) -> str | None:
        """Enter the next phase if this one is over, and return it; "failed" ends the life."""
        if self.state.max() < _NEARLY and not breaks:
            return None
        self.fractured |= breaks
        self._last_size = self.size(self.state)
        if self.phase == "waiting":
            self.phase, self.onset = "growing", age
        elif self.phase == "growing" and isinstance(self.growth, CrackGrowth) and self.growth.run_on:
            self.phase, self.lost = "lost", age
        else:
            return "failed"
        self.state = np.zeros(1)
        return self.phase

    def _drive(self, size: float, faults: Health) -> Array:
        pair, side, running, growth = self.pair, self.side, self.running, self.growth
        if self.wears:
            return running.in_blocks([wear_drive(pair, side, faults, force) for force in running.forces(pair)])
        if not isinstance(growth, CrackGrowth):
            return running.in_blocks([contact_pressure(pair, side, faults, f, size) for f in running.forces(pair)], 0.5)
        crack: Any = growth.fault(size or _NO_CRACK)
        planet, serial = growth.planet, running.gearbox.serial
        own = tuple(f for f in faults if f.gear != growth.gear or f.planet == planet or f.on_every_tooth)
        forces = running.forces(pair, planet, crack)
        return running.in_blocks(
            [root_drive(Flanks(pair, f.mean, own, serial, planet), side, crack, f, size > 0) for f in forces]
        )

    def _relaxation(self) -> Array:
        """The fastest rate (1/s) at which a worn spot sheds its load. Much longer steps would oscillate."""
        whole, pair = intact_course(self.pair), self.pair
        stiffness = (
            pair.stage.stiffness_factor / (sum(whole.terms.values()) + whole.usual_hertz - whole.shared)[whole.on_path]
        )
        sliding = specific_sliding(pair, self.side, rolls_at(pair, self.side, whole.heights[self.side, whole.on_path]))
        return self.cycles * growth_per_cycle(self.growth, 0.0, (stiffness * sliding).max())
