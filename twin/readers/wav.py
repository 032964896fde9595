"""WAV and other sound files, read part by part. Integer samples are scaled so that full scale is 1."""

from functools import partial
from pathlib import Path

import soundfile

from geartwin.readers.channel import Channel
from geartwin.simulation.aliases import Array


def read(path: Path) -> list[Channel]:
    info = soundfile.info(path)
    return [
        Channel(f"channel_{index + 1}", info.frames, partial(_part, path, index), sample_rate=float(info.samplerate))
        for index in range(info.channels)
    ]


def _part(path: Path, index: int, start: int, stop: int) -> Array:
    return soundfile.read(path, start=start, stop=stop, always_2d=True)[0][:, index]
