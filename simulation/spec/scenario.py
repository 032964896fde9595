"""A scenario: a gearbox, how it is run, and the faults or lives to record."""

import math
from typing import Literal, Self

from pydantic import Field, model_validator

from geartwin.simulation.errors import InputError
from geartwin.simulation.spec import limits
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.health import HealthGrid
from geartwin.simulation.spec.life import Life
from geartwin.simulation.spec.model import BadKeyError, Spec
from geartwin.simulation.spec.operation import Operation, check_ripple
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
    """One health state each. A list of values makes a grid, and a nested list of faults a compound fault.
    Default: healthy, unless `life` is given."""
    life: Life | None = None
    """Run-to-failure lives."""
    units: int = Field(1, ge=1)
    """Machines that each go through all of `faults`."""
    same_gears: bool = False
    """Whether all units have the gearbox's own tooth errors. Otherwise only the first has, and the rest draw theirs."""
    sample: Sampling | None = None
    """Without it, a range stands for its median."""
    store: Literal["signals", "features"] = "signals"
    """`features` keeps each recording's condition indicators in place of its signals."""
    seed: int = Field(0, ge=0, lt=2**63)
    """The same seed gives the same data."""

    @property
    def health_states(self) -> tuple[Health, ...]:
        """Those that are recorded on the grid."""
        return self.faults or (() if self.life else ((),))

    @property
    def draws(self) -> int:
        """For each point of the grid."""
        return self.sample.count if self.sample else 1

    @property
    def grid_units(self) -> int:
        """Machines that go through the health states."""
        return self.units if self.health_states else 0

    @property
    def grid_recordings(self) -> int:
        """Recordings other than those of lives."""
        conditions = len(self.operation.speed) * len(self.operation.torque) or len(self.operation.duty)
        return self.units * len(self.health_states) * conditions * self.draws * self.recording.repeats

    @property
    def life_count(self) -> int:
        """Units that are run to failure."""
        conditions = len(self.operation.speed) * len(self.operation.torque) or 1
        return conditions * self.draws * self.life.units if self.life else 0

    @property
    def signal_shape(self) -> tuple[int, int]:
        """Channels and samples of one recording."""
        return len(self.gearbox.accelerometers), self.recording.samples

    def with_seed(self, seed: int | None) -> Self:
        """The same with another seed; None keeps its own."""
        if seed is not None and not 0 <= seed < 2**63:
            raise InputError(f"The seed is {seed}, but it must be from 0 to 2^63 − 1.")
        return self if seed is None else self.model_copy(update={"seed": seed})

    def check_size(self, recordings: int) -> None:
        """Refuse more recordings, or more bytes, than the limits allow."""
        size = 4.0 * recordings * math.prod(self.signal_shape) * (self.store == "signals")
        if recordings > limits.RECORDINGS or size > limits.DATA_SET_BYTES:
            raise InputError(
                f"this scenario gives {recordings:,} recordings and {size / 1e12:,.3g} TB; the limits are "
                f"{limits.RECORDINGS:,} and {limits.DATA_SET_BYTES / 1e12:g} TB. Use fewer or shorter recordings."
            )

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if (samples := math.prod(self.signal_shape)) > limits.SAMPLES:
            message = f"one recording has {samples:,} samples in all; the limit is {limits.SAMPLES:,}. Shorten it."
            raise BadKeyError(("recording",), message)
        if self.life_count > limits.LIVES:
            raise BadKeyError(
                ("life", "units"), f"this gives {self.life_count:,} lives; the limit is {limits.LIVES:,}."
            )
        for profile in (*self.operation.speed, *self.operation.torque):
            try:
                check_ripple(profile, self.recording.sample_rate)
            except InputError as error:
                raise BadKeyError(("operation",), str(error)) from None
        self.check_size(self.grid_recordings + self.life_count * self.recording.repeats)
        return self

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
