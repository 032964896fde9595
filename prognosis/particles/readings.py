"""What the filter keeps of a recording: complex amplitudes at the lines that damage moves, and the noise under them."""

from dataclasses import dataclass, field

import numpy as np

from geartwin.diagnosis.features.comb_fit import CombFit, fit_comb
from geartwin.diagnosis.features.observation import Observation, first_block
from geartwin.diagnosis.features.values import Feature, feature_layout, over_chance, strongest_impacts
from geartwin.prognosis.particles.families import Family
from geartwin.prognosis.prognoser import age_of
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox


@dataclass(frozen=True, eq=False)
class Signal:
    """For each family: channels × harmonics of `lines` in m/s² (NaN if not recorded), the variance of their `noise`,
    and at how many `positions` the recording may have started. `impacts` is how far the strongest envelope line that
    follows no gear stands over chance, and `impact_order` is where.
    """

    lines: tuple[Array, ...] = field(repr=False)
    noise: tuple[Array, ...] = field(repr=False)
    positions: tuple[int, ...]
    impacts: float
    impact_order: float


@dataclass(frozen=True, eq=False)
class Reading:
    """One measurement. If its recording was unfit for use it has no `signal`, and `problem` says why."""

    name: str
    age: float
    unit_id: str | None = None
    speed: float | None = None
    torque: float | None = None
    load: str | None = None
    signal: Signal | None = None
    problem: str | None = None
    maintenance: bool = False
    replaced: tuple[str, ...] = ()
    inspection: Health = ()


@dataclass(frozen=True, eq=False)
class Probe:
    """Takes readings of a gearbox."""

    gearbox: Gearbox
    families: tuple[Family, ...]

    def read(self, recording: Recording) -> Reading:
        """Raises InputError only for what is wrong with the description; a bad signal gives a `problem`."""
        name, load = recording.name, recording.load
        try:
            for gear in (*recording.replaced, *(fault.gear for fault in recording.inspection)):
                self.gearbox.check_gear(gear, ())
            torque = self.gearbox.torque_of(load) if recording.torque is None and load else recording.torque
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        age, speed, signal, problem = age_of(recording), None, None, None
        try:
            speed, signal = self._measure(recording)
        except InputError as error:
            problem = str(error)
        events = recording.maintenance, recording.replaced, recording.inspection
        return Reading(name, age, recording.unit_id, speed, torque, load, signal, problem, *events)

    def fit(self, recording: Recording) -> CombFit:
        """Of a simulated recording."""
        return fit_comb(first_block(recording, self.gearbox), self.gearbox)

    def lines(self, fit: CombFit) -> tuple[Array, ...]:
        """For each family, channels × harmonics."""
        return tuple(family.pick(self.gearbox, fit)[0] for family in self.families)

    def _measure(self, recording: Recording) -> tuple[float, Signal]:
        rows, gearbox = self._rows(recording), self.gearbox
        tracked = first_block(recording, gearbox)
        if tracked.speed is None:
            raise InputError(f'{recording.name} has no speed. Give one, such as "1800 rpm".')
        if tracked.angle and tracked.angle.source == "comb" and tracked.angle.doubt:
            raise InputError(f"{recording.name}: {tracked.angle.doubt}.")
        fit = fit_comb(tracked, gearbox)
        picked = [family.pick(gearbox, fit) for family in self.families]
        lines, noise = (
            tuple(np.where(rows[:, None] < 0, np.nan, each[rows]) for each in part)
            for part in zip(*picked, strict=True)
        )
        if all(np.isnan(each).all() for each in lines):
            raise InputError(f"{recording.name} holds none of the lines that damage moves. Record for longer.")
        positions = tuple(family.positions(gearbox, recording.tacho) for family in self.families)
        impacts = strongest_impacts(fit, gearbox) if tracked.angle else (0.0, np.nan)  # an average has none left
        return tracked.speed, Signal(lines, noise, positions, *impacts)

    def _rows(self, recording: Recording) -> Array:
        """Each sensor's channel, or −1. Channels that have none of the sensors' names go by position."""
        sensors, channels = [sensor.name for sensor in self.gearbox.accelerometers], recording.channels
        if not set(sensors).isdisjoint(channels):
            return np.array([channels.index(name) if name in channels else -1 for name in sensors])
        if len(channels) != len(sensors):
            raise InputError(
                f"{recording.name} has the channels {', '.join(channels)}, but the twin's sensors are "
                f"{', '.join(sensors)}. Name the channels after the sensors."
            )
        return np.arange(len(sensors))


def impacts_of(observation: Observation, gearbox: Gearbox) -> float:
    """The power of the strongest envelope line that follows no gear, over what chance gives; 0 if it cannot be told."""
    return over_chance(observation.noise_shares[feature_layout(gearbox).index(Feature("impacts"))])
