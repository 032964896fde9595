"""WAV and other sound files, read part by part. Integer samples are scaled so that full scale is 1."""

from functools import partial
from pathlib import Path

import soundfile

from geartwin.readers.channel import Channel, LastPart
from geartwin.simulation.aliases import Array


def read(path: Path) -> list[Channel]:
    info, frames = soundfile.info(path), LastPart(partial(_frames, path))
    return [
        Channel(f"channel_{index + 1}", info.frames, partial(_part, frames, index), sample_rate=float(info.samplerate))
        for index in range(info.channels)
    ]


def _frames(path: Path, part: slice) -> Array:
    return soundfile.read(path, start=part.start, stop=part.stop, always_2d=True)[0]


def _part(frames: LastPart, index: int, start: int, stop: int) -> Array:
    return frames(slice(start, stop))[:, index]
