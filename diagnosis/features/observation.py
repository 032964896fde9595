"""What is kept of a recording: its operating condition, phase-free features, and each gear's complex harmonics."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from geartwin.diagnosis.channels import channel_rows
from geartwin.diagnosis.features.comb_fit import families, fit_comb
from geartwin.diagnosis.features.values import feature_layout, feature_values
from geartwin.identification.resampling import PASSBAND
from geartwin.identification.tracking import Tracked, track_blocks
from geartwin.simulation.aliases import Array, Progress, no_progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

_MOST_SAMPLES = 1 << 21
"""In each channel. A longer recording is observed over its first block."""


@dataclass(frozen=True, eq=False)
class Observation:
    """One recording. `speed` is the measured one in rad/s, and `band` the highest frequency used, in Hz.

    `features` is features × channels in the order of `feature_layout`, and `noise_shares` is how much of each is noise.
    `comb` is 2 × channels × harmonics, family after family, with `counts` of each: the lines and their noise variance.
    """

    name: str
    channels: tuple[str, ...]
    speed: float | None
    torque: float | None
    load: str | None
    age: float | None
    unit_id: str | None
    sample_rate: float | None
    duration: float | None
    band: float | None
    features: Array = field(repr=False)
    noise_shares: Array = field(repr=False)
    comb: Array = field(repr=False)
    counts: tuple[int, ...] = field(repr=False)
    impact_order: float = math.nan
    has_tacho: bool = True
    doubt: str | None = None

    def lines(self, family: int) -> tuple[Array, Array]:
        """A family's complex harmonics and their noise variance, channels × harmonics."""
        start = sum(self.counts[:family])
        lines, noise = self.comb[:, :, start : start + self.counts[family]]
        return lines, noise.real


@dataclass(frozen=True, eq=False, repr=False)
class Observations:
    """Of several recordings with the same channels. `names` are those of the flattened features."""

    members: tuple[Observation, ...] = ()
    names: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Observation]:
        return iter(self.members)

    def __getitem__(self, index: int) -> Observation:
        return self.members[index]

    def __add__(self, other: "Observations") -> "Observations":
        channels = (self.members or other.members)[0].channels if self or other else ()
        return Observations(tuple(with_channels(each, channels) for each in (*self, *other)), self.names or other.names)

    def __repr__(self) -> str:
        return f"Observations({len(self)} recordings, {len(self.names)} features)"

    @property
    def features(self) -> Array:
        """Recordings × `names`."""
        return np.array([each.features.ravel() for each in self.members]).reshape(len(self), len(self.names))


def first_block(recording: Recording, gearbox: Gearbox) -> Tracked:
    """As much of a recording as is observed, checked and tracked."""
    return next(track_blocks(recording, gearbox, block_samples=_MOST_SAMPLES))


def known_torque(recording: Recording, gearbox: Gearbox) -> float | None:
    """In N·m: its own, or that of its load if the gearbox knows that."""
    if recording.torque is not None:
        return recording.torque
    return next((float(load.torque) for load in gearbox.loads if load.name == recording.load), None)


def observation_of(recording: Recording, gearbox: Gearbox, band: float | None = None) -> Observation:
    """Check, track and observe a recording, up to `band` in Hz."""
    tracked = first_block(recording, gearbox)
    rate, speed, highest, duration = recording.sample_rate, tracked.speed, math.inf, None
    if rate and speed:
        band = min(band or math.inf, PASSBAND * rate)
        highest, duration = band * 2 * math.pi / speed, tracked.turns * 2 * math.pi / speed
    fit = fit_comb(tracked, gearbox, highest)
    if not any(lines.shape[1] > 2 for lines in fit.lines):
        raise InputError(f"{recording.name}: no gear shows in it. Record for longer, or at a higher sample rate.")
    power = sum(
        (np.abs(lines) ** 2) @ own[: lines.shape[1]] for lines, own in zip(fit.lines, _counted(gearbox), strict=True)
    )
    features, shares, order = feature_values(fit, gearbox, np.sqrt(power / 2 + (np.abs(fit.rest) ** 2).sum(axis=1) / 3))
    if tracked.angle is None:  # averaging has left no rest
        of_the_rest = [each.kind in ("modulation", "floor", "impacts", "kurtosis") for each in feature_layout(gearbox)]
        features[of_the_rest] = np.nan
    return Observation(
        name=recording.name,
        channels=recording.channels,
        speed=speed,
        torque=known_torque(recording, gearbox),
        load=recording.load,
        age=recording.age,
        unit_id=recording.unit_id,
        sample_rate=rate,
        duration=duration,
        band=band if rate else None,
        features=features.astype(np.float32),
        noise_shares=shares.astype(np.float32),
        comb=np.array([np.hstack(fit.lines), np.hstack(fit.noise)], np.complex64),
        counts=tuple(lines.shape[1] for lines in fit.lines),
        impact_order=order,
        has_tacho=tracked.angle is None or tracked.angle.source == "tacho",
        doubt=tracked.angle.doubt if tracked.angle else None,
    )


def observe(
    gearbox: Gearbox, recordings: Sequence[Recording], workers: Workers = None, progress: Progress = no_progress
) -> Observations:
    """Observe each recording. An unfit one raises InputError."""
    members: list[Observation] = []
    for each in parallel_map(partial(observation_of, gearbox=gearbox), recordings, workers):
        members.append(with_channels(each, members[0].channels) if members else each)
        progress("Observing", len(members), len(recordings))
    channels = members[0].channels if members else ()
    return Observations(
        tuple(members), tuple(f"{name}.{each}" for each in feature_layout(gearbox) for name in channels)
    )


def with_channels(observation: Observation, channels: tuple[str, ...]) -> Observation:
    """With these channels in this order. Channels that have none of their names go by position."""
    if observation.channels == channels:
        return observation
    rows = channel_rows(observation.name, observation.channels, channels)
    return replace(
        observation,
        channels=channels,
        features=observation.features[:, rows],
        noise_shares=observation.noise_shares[:, rows],
        comb=observation.comb[:, rows],
    )


def _counted(gearbox: Gearbox) -> Iterator[Array]:
    """For each family, the harmonics that no faster one has."""
    seen: Array = np.zeros(0, int)
    for family in families(gearbox):
        yield ~np.isin(family.slots, seen)
        seen = np.append(seen, family.slots)
