"""A scenario: a gearbox, how it is run, and the faults or lives to record."""

from typing import Literal, Self

from pydantic import Field, model_validator

from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.health import HealthGrid
from geartwin.simulation.spec.life import Life
from geartwin.simulation.spec.model import BadKeyError, Spec
from geartwin.simulation.spec.operation import Operation
from geartwin.simulation.spec.sensors import Acquisition


class Sampling(Spec):
    """Draws every range and distribution in the gearbox, the operation and the faults."""

    count: int = Field(ge=1)
    """Draws for each point of the grid."""
    method: Literal["latin_hypercube", "random"] = "latin_hypercube"
    """A Latin hypercube covers each value's range evenly."""


class Scenario(Spec):
    """Recordings on a grid of conditions and health states, or whole lives, or both."""

    gearbox: Gearbox
    """A gearbox file, a twin file, or the gearbox itself. Paths are relative to the scenario."""
    operation: Operation
    """Speed and torque at the input shaft."""
    recording: Acquisition = Acquisition()
    """How each recording is taken."""
    faults: HealthGrid = ()
    """One health state each. A list of values makes a grid, and a nested list of faults a compound fault. Default: healthy, unless `life` is given."""
    life: Life | None = None
    """Run-to-failure lives."""
    units: int = Field(1, ge=1)
    """Machines that each go through all of `faults`, with their own tooth errors."""
    sample: Sampling | None = None
    """Without it, a range stands for its median."""
    store: Literal["signals", "features"] = "signals"
    """`features` keeps each recording's condition indicators in place of its signals."""
    seed: int = Field(0, ge=0, lt=2**63)
    """The same seed gives the same data."""

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for health in self.faults:
            for fault in health:
                self.gearbox.check_gear(fault.gear, ("faults",))
        for index, damage in enumerate(self.life.damage if self.life else ()):
            self.gearbox.check_gear(damage.gear, ("life", "damage", index, "gear"))
        for torque in (*self.operation.torque, *(block.torque for block in self.operation.duty)):
            try:
                self.gearbox.torque_of(torque if isinstance(torque, str) else 0.0)
            except InputError as error:
                raise BadKeyError(("operation", "torque"), str(error)) from None
        return self
