"""One type for simulated, surrogate and measured signals, so that no analysis knows where its input came from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Protocol, Self

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.shown import Shown
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.quantities import FREQUENCY, SPEED, TIME, TORQUE

_QUANTITIES = {"sample_rate": FREQUENCY, "speed": SPEED, "torque": TORQUE, "age": TIME}


@dataclass(frozen=True, eq=False)
class Tacho:
    """Pulse times in s from the first sample. `shaft` names a gear on the tacho's shaft; None is the input shaft."""

    times: Array = field(repr=False)
    shaft: str | None = None
    pulses_per_rev: int = 1


class SignalSource(Protocol):
    """Channels × samples in m/s², held anywhere: `source[:, start:stop]` reads a part."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, key: tuple[slice, slice], /) -> Array: ...


@dataclass(frozen=True, eq=False, init=False)
class Recording(Shown):
    """Accelerations, with what is known of how they were taken. What is not known is None.

    `signals` is channels × samples in m/s². `speed` is the mean in rad/s and `torque` is in N·m, both at the input
    shaft; `load` names a torque that is not known. `age` is in s of operation. A synchronous average has
    `samples_per_rev` of `shaft` in place of `sample_rate`. Before it was taken there may have been `maintenance`, in
    which gears were `replaced`, and an `inspection` that measured some damage. A quantity may
    be given as text, such as "25.6 kHz".
    """

    source: SignalSource = field(repr=False)
    sample_rate: float | None = None
    channels: tuple[str, ...] = ()
    tacho: Tacho | None = None
    speed: float | None = None
    torque: float | None = None
    load: str | None = None
    age: float | None = None
    name: str = "recording"
    unit_id: str | None = None
    samples_per_rev: int | None = None
    shaft: str | None = None
    maintenance: bool = False
    replaced: tuple[str, ...] = ()
    inspection: Health = ()

    def __init__(self, signals: Any, sample_rate: float | None = None, **known: Any) -> None:
        lazy = len(getattr(signals, "shape", ())) == 2 and not hasattr(signals, "to_numpy")
        source = signals if lazy else np.atleast_2d(np.asarray(signals))
        known["sample_rate"] = sample_rate
        for key, quantity in _QUANTITIES.items():
            if isinstance(known.get(key), str):
                known[key] = quantity.parse(known[key], key)
            elif isinstance(known.get(key), float | np.floating) and not np.isfinite(known[key]):
                name = known.get("name", self.name)
                raise InputError(f"{name}: its {key} is {known[key]}. Give a number, or None if it is not known.")
        if unknown := next((key for key in known if key not in self.__dataclass_fields__), None):
            raise InputError(f'A recording has no "{unknown}". {suggest(unknown, self.__dataclass_fields__)}')
        channels = tuple(known.get("channels") or (f"channel_{index + 1}" for index in range(source.shape[0])))
        self.__dict__.update(known, source=source, channels=channels)
        if len(source.shape) != 2 or len(channels) != source.shape[0] or source.shape[0] > max(source.shape[1], 64):
            raise InputError(f"{self.name}: signals must be channels × samples, one row a channel, not {source.shape}.")
        if not (self.sample_rate or self.samples_per_rev or 0) > 0:
            raise InputError(f"{self.name} has no sample rate. Give sample_rate.")

    @property
    def signals(self) -> Array:
        """All of it, channels × samples, in m/s²."""
        return self.source[:, :]

    @property
    def samples(self) -> int:
        """Samples in each channel."""
        return self.source.shape[1]

    @property
    def duration(self) -> float | None:
        """In s; None for a synchronous average."""
        return self.samples / self.sample_rate if self.sample_rate else None

    def blocks(self, samples: int = 1 << 20) -> Iterator[Array]:
        """The signals in consecutive parts, for a recording that is too long to hold."""
        for start in range(0, self.samples, samples):
            yield self.source[:, start : start + samples]

    def plot(self) -> Any:
        """The start of its first channel, and that channel's spectrum."""
        from geartwin.plots.data import plot_recordings

        return plot_recordings([self])

    def replace(self, **changes: Any) -> Self:
        """A copy with some attributes, or `signals`, changed."""
        known = {item.name: getattr(self, item.name) for item in fields(self)}
        return type(self)(**{"signals": known.pop("source"), **known, **changes})


def recording_name(index: int) -> str:
    """Of a simulated recording, from its place in the campaign."""
    return f"recording-{index + 1:06d}"
