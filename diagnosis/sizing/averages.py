"""One gear's synchronous average, as it was measured and as the twin gives it with a fault, treated alike."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from geartwin.diagnosis.features.comb_fit import families, fit_comb
from geartwin.diagnosis.features.observation import Observation, with_channels
from geartwin.identification.calibration.conditions import load_of, tracked_channels
from geartwin.identification.calibration.sensors import with_sensor_keys
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.faults import Fault, Health
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Acquisition, TachoSpec

_TURNS = 48  # of the gear, in a simulated recording at most
_NOISY = 4.0  # times the median noise, from which a line counts less


class Averages:
    """Complex amplitudes, channels × harmonics of the gear's turn: `now`, the twin's `healthy` ones, and `before`,
    which are the baseline's or else those. `noise` is their variance.

    A `local` fault, on single teeth, is sought in the gear's own lines.
    """

    def __init__(
        self, gearbox: Gearbox, fault: Fault, now: Observation, baseline: Observation | None, workers: Workers
    ) -> None:
        assert now.speed and now.duration and now.sample_rate
        index, family = next((i, each) for i, each in enumerate(families(gearbox)) if fault.gear in each.gears)
        self.teeth, self.local = gearbox.gears[fault.gear].teeth, bool(getattr(fault, "tooth", None))
        given = [with_channels(each, now.channels) for each in (now, baseline) if each]
        if short := next((each for each in given if not each.counts[index]), None):
            raise InputError(f'{short.name} has under two turns of "{fault.gear}". Record for longer.')

        turn = 2 * math.pi / now.speed
        seconds = min(now.duration, _TURNS / family.order * turn) + 2 * turn
        acquisition = Acquisition.model_construct(sample_rate=now.sample_rate, duration=seconds, snr=None, wander=0)
        quiet = with_sensor_keys(gearbox, {name: {"floor": None} for name in now.channels})
        quiet = quiet.model_copy(update={"tacho": TachoSpec(pulses_per_rev=8)})
        condition = now.speed, torque_of(now, gearbox), acquisition
        self._simulate = partial(_simulated, quiet, now.channels, index, *condition)
        self._workers, healthy = workers, self._simulate(())

        count = min(healthy.shape[1], *(each.counts[index] for each in given))
        noise = np.sum([each.lines(index)[1][:, :count] for each in given], axis=0, dtype=float)
        trusted = (1 + noise / (_NOISY * np.median(noise, axis=1, keepdims=True))) ** -0.5
        self._weights = trusted * family.own[:count] if self.local else np.ones(count)
        self.noise = noise * self._weights**2
        self.measured = [self._weighted(each.lines(index)[0]) for each in given]
        self.healthy, self.now = self._weighted(healthy), self.measured[0]
        self.before = self.measured[1] if baseline else self.healthy

    def simulated(self, faults: Sequence[Any]) -> list[Array]:
        """The twin's, with each of these faults."""
        return list(map(self._weighted, parallel_map(self._simulate, [(each,) for each in faults], self._workers)))

    def _weighted(self, lines: Array) -> Array:
        return lines[:, : self._weights.shape[-1]].astype(complex) * self._weights


def torque_of(observation: Observation, gearbox: Gearbox) -> float:
    """In N·m."""
    try:
        return float(gearbox.torque_of(load_of(observation)))
    except InputError as error:
        stated = observation.load is not None
        problem = (
            error if stated else 'it gives no torque, which a fault\'s size depends on. Give one, such as "40 N*m".'
        )
        raise InputError(f"{observation.name}: {problem}") from None


def _simulated(
    gearbox: Gearbox,
    channels: tuple[str, ...],
    family: int,
    speed: float,
    torque: float,
    acquisition: Acquisition,
    faults: Health,
) -> Array:
    recording = simulator_of(gearbox).record(speed, torque, faults, acquisition)
    return fit_comb(tracked_channels(recording, gearbox, channels), gearbox).lines[family]
