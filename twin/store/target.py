"""The bulk of a data set in the making, which workers write, check and move themselves, as plain bytes.

Signals have their place from the start. The number of tacho pulses is known only in the end, so until then each thread
keeps its pulses in a spool file of its own.
"""

import os
import secrets
import threading
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from geartwin.simulation.aliases import Array

VALUE, TIME = np.dtype("<f4"), np.dtype("<f8")

_thread = threading.local()


class Bulk(NamedTuple):
    """Of one recording: its signals or features as `VALUE`, and its pulses as `TIME`."""

    values: Array
    pulses: Array


class Spooled(NamedTuple):
    """`size` bytes of pulses, from `start` on in a spool."""

    spool: int = 0
    start: int = 0
    size: int = 0


@dataclass(frozen=True)
class Target:
    """Recording n's values start `offset` + n × `row_bytes` into `path`."""

    path: Path
    offset: int
    row_bytes: int

    def is_in_sight(self) -> bool:
        """Whether this machine has the file."""
        return self.path.is_file()

    def write(self, first: int, recordings: Iterable[Bulk]) -> Spooled:
        """Each recording as it comes, from number `first` on."""
        spool = vars(_thread).setdefault(f"spool {os.getpid()}", secrets.randbits(63))
        with self.path.open("r+b") as file, self._spool(spool).open("ab") as pulses:
            file.seek(self.offset + first * self.row_bytes)
            start = pulses.tell()
            for recording in recordings:
                file.write(recording.values.data)
                pulses.write(recording.pulses.data)
            return Spooled(spool, start, pulses.tell() - start)

    def holds(self, first: int, rows: Array, spooled: Spooled) -> bool:
        """Whether the recordings with these rows of the journal did reach the disk."""
        if not self._spool(spooled.spool).exists():
            return False
        with self.path.open("rb") as file, self._spool(spooled.spool).open("rb") as pulses:
            file.seek(self.offset + first * self.row_bytes)
            pulses.seek(spooled.start)
            return all(
                zlib.crc32(file.read(self.row_bytes)) == row["recordings/crc32"]
                and zlib.crc32(pulses.read(TIME.itemsize * row["recordings/pulses"])) == row["recordings/tacho_crc32"]
                for row in rows
            )

    def gather(self, offset: int, spooled: Array) -> None:
        """Copy the pulses of these rows of `Spooled` into the file, end to end from `offset` on."""
        with self.path.open("r+b") as file:
            file.seek(offset)
            for spool, start, size in spooled.tolist():
                with self._spool(spool).open("rb") as pulses:
                    pulses.seek(start)
                    while size and (block := pulses.read(min(size, 1 << 24))):
                        size -= file.write(block)
                if size:
                    raise OSError(f"{pulses.name} was cut short. Run the campaign again, to make what is missing")

    def _spool(self, number: int) -> Path:
        return self.path.with_name(f"{number:x}.pulses")
