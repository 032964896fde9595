"""A stretch of a campaign: simulated by any worker, and noted in the journal once its numbers are on disk."""

import zlib
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from geartwin.simulation.aliases import Array
from geartwin.simulation.campaign import Campaign
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.scenario import Scenario

VALUE = np.dtype("<f4")
COLUMNS = (
    *("recordings/" + key for key in ("unit_id", "age", "speed", "torque", "load", "pulses", "crc32")),
    *("truth/" + key for key in ("faults", "kind", "gear", "severity", "life", "rul", "censored")),
)


class Chunk(NamedTuple):
    """A row of `COLUMNS` and of drawn values for each recording, and all their tacho pulses, end to end."""

    rows: Array
    drawn: Array
    tacho: Array

    def write(self, file: IO[bytes]) -> None:
        for part in self:
            np.save(file, part)

    @classmethod
    def read(cls, file: IO[bytes]) -> "Chunk":
        return cls(*(np.load(file) for _ in cls._fields))


@dataclass(frozen=True)
class Target:
    """Where the signals or features go: recording n starts `offset` + n × `row_bytes` into `path`."""

    path: Path
    offset: int
    row_bytes: int

    def write(self, first: int, values: list[Array]) -> None:
        with self.path.open("r+b") as file:
            file.seek(self.offset + first * self.row_bytes)
            file.writelines(row.data for row in values)


@cache
def _health_adapter() -> TypeAdapter[Health]:
    return TypeAdapter(Health)


@lru_cache(maxsize=16)
def _health_json(faults: Health) -> bytes:
    return _health_adapter().dump_json(faults)


def stored_values(scenario: Scenario, recording: Recording) -> tuple[Array, list[str]]:
    """What the data set keeps of a recording: its signals, or its features with their names."""
    if scenario.store == "signals":
        return np.ascontiguousarray(recording.signals, VALUE), []
    from geartwin.diagnosis.analysis.indicators import indicator_values

    features = indicator_values(recording, scenario.gearbox)
    return np.array(list(features.values()), VALUE), list(features)


def drawn_paths(scenario: Scenario) -> list[str]:
    """The drawn values that get a column each. Those of faults are in the truth."""
    if scenario.sample is None:
        return []
    return [f"gearbox.{path}" for path in scenario.gearbox.uncertain()]


def simulate_chunk(target: Target | None, campaign: Campaign) -> tuple[Chunk, list[Array]]:
    """Simulate some recordings. A worker that can see the target writes there itself; any other returns the values."""
    scenario, rows, drawn, pulses, values = campaign.scenario, [], [], [], []
    paths = drawn_paths(scenario)
    for index in range(len(campaign)):
        recording, job = campaign.simulate(index)
        assert recording.tacho is not None
        truth, times = job.truth, recording.tacho.times
        values.append(stored_values(scenario, recording)[0])
        pulses.append(times)
        drawn.append([job.drawn[path] for path in paths])
        age, life, rul = (np.nan if value is None else float(value) for value in (job.age, truth.life, truth.rul))
        unit, load, kind, gear = (
            (text or "").encode() for text in (job.unit_id, recording.load, truth.kind, truth.gear)
        )
        known = unit, age, recording.speed, float(recording.torque or 0), load, len(times), zlib.crc32(values[-1].data)
        rows.append(
            (*known, _health_json(truth.faults), kind, gear, truth.severity, life, rul, np.int8(truth.censored))
        )
    if target is not None and target.path.is_file():
        target.write(campaign.indices.start, values)
        values = []
    table = np.rec.fromarrays(list(zip(*rows, strict=True)), names=COLUMNS)  # type: ignore[call-overload]
    return Chunk(table, np.array(drawn), np.concatenate(pulses)), values
