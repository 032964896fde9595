"""A stretch of a campaign: simulated by any worker, and noted in the journal once its numbers are on disk."""

import zlib
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import IO, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from geartwin.simulation.aliases import Array
from geartwin.simulation.campaign import Campaign, Job
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.scenario import Scenario
from geartwin.store.target import TIME, VALUE, Bulk, Spooled, Target

COLUMNS = (
    *("recordings/" + key for key in ("unit_id", "age", "speed", "torque", "load", "pulses", "crc32", "tacho_crc32")),
    *("truth/" + key for key in ("faults", "kind", "gear", "severity", "life", "rul", "censored")),
)


class Chunk(NamedTuple):
    """A row of `COLUMNS` and of drawn values for each recording, and where all their tacho pulses wait."""

    rows: Array
    drawn: Array
    spooled: Spooled

    def write(self, file: IO[bytes]) -> None:
        for part in self:
            np.save(file, part)

    @classmethod
    def read(cls, file: IO[bytes]) -> "Chunk":
        return cls(np.load(file), np.load(file), Spooled(*np.load(file).tolist()))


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


def simulate_chunk(target: Target | None, campaign: Campaign) -> tuple[Chunk, list[Bulk]]:
    """Simulate some recordings. A worker that can see the target writes their bulk there; any other returns it."""
    rows, drawn, paths = [], [], drawn_paths(campaign.scenario)

    def simulated() -> Iterator[Bulk]:
        for recording, job in map(campaign.simulate, range(len(campaign))):
            assert recording.tacho is not None
            pulses = np.ascontiguousarray(recording.tacho.times, TIME)
            yield (bulk := Bulk(stored_values(campaign.scenario, recording)[0], pulses))
            rows.append(_row(recording, job, bulk))
            drawn.append([job.drawn[path] for path in paths])

    spooled = target.write(campaign.indices.start, simulated()) if target and target.is_in_sight() else None
    unwritten = [] if spooled else list(simulated())
    table = np.rec.fromarrays(list(zip(*rows, strict=True)), names=COLUMNS)  # type: ignore[call-overload]
    return Chunk(table, np.array(drawn), spooled or Spooled()), unwritten


def _row(recording: Recording, job: Job, bulk: Bulk) -> tuple[object, ...]:
    truth, checksums = job.truth, (zlib.crc32(part.data) for part in bulk)
    age, life, rul = (np.nan if value is None else float(value) for value in (job.age, truth.life, truth.rul))
    unit, load, kind, gear = ((text or "").encode() for text in (job.unit_id, recording.load, truth.kind, truth.gear))
    known = unit, age, recording.speed, float(recording.torque or 0), load, len(bulk.pulses), *checksums
    return *known, _health_json(truth.faults), kind, gear, truth.severity, life, rul, np.int8(truth.censored)
