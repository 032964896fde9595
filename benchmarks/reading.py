"""Reading speed beside the bare libraries, and the memory that an hour of four channels at 51.2 kHz takes.

The long files are written one at a time to the temporary folder, and each takes 1.5 GB. Give minutes for shorter ones.
"""

import sys
import tracemalloc
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pandas as pd
import soundfile
import yaml
from measured import data_folder
from nptdms import ChannelObject, TdmsWriter
from timing import best_seconds, print_ratios, seconds

from geartwin import read_recordings
from geartwin.terminal import print_table

RATE = 51_200
TEN_SECONDS = np.random.default_rng(0).normal(0, 3000, (10 * RATE, 4)).astype(np.int16)


def phm_rows():
    path = data_folder() / "phm2009/spur 1/spur 1_30hz_Low_1.zip"
    keys = {"sample_rate": 200_000 / 3, "sensitivity": "10 mV/g", "tacho": {"column": 3, "pulses_per_rev": 10}}

    def bare(parse):
        with zipfile.ZipFile(path) as archive:
            return parse(archive.open(archive.namelist()[0]))

    ours = best_seconds(lambda: read_recordings(path, **keys)[0])
    parsers = {"pandas.read_csv": lambda file: pd.read_csv(file, sep=r"\s+", header=None), "np.loadtxt": np.loadtxt}
    return [
        ("PHM zip, with tacho", ours, name, best_seconds(lambda parse=parse: bare(parse)), None)
        for name, parse in parsers.items()
    ]


def manifest_rows(folder, count=5000):
    for index in range(count):
        (folder / f"run_{index}.wav").touch()
    entries = "".join(f"- {{file: run_{i}.wav, age: {i} h, torque: 40 Nm, unit_id: A}}\n" for i in range(count))
    texts = {
        "list.yaml": "recordings:\n" + entries,
        "table.csv": "file,age (h),torque,unit_id\n" + "".join(f"run_{i}.wav,{i},40 Nm,A\n" for i in range(count)),
        "pattern.yaml": "recordings: [{file: run_*.wav, interval: 1 h, torque: 40 Nm, unit_id: A}]",
    }
    theirs = seconds(lambda: yaml.safe_load(texts["list.yaml"]))
    for name, text in texts.items():
        (folder / name).write_text(text)
        ours = best_seconds(lambda name=name: read_recordings(folder / name), 2)
        yield f"{count:,} recordings, {name}", ours, "yaml.safe_load of the list", theirs, None


def write_wav(path, parts):
    with soundfile.SoundFile(path, "w", RATE, 4, "PCM_16") as file:
        for _ in range(parts):
            file.write(TEN_SECONDS)


def write_h5(path, parts):
    with h5py.File(path, "w") as file:
        stored = file.create_dataset("signals", (parts * len(TEN_SECONDS), 4), np.int16)
        for part in range(parts):
            stored[part * len(TEN_SECONDS) : (part + 1) * len(TEN_SECONDS)] = TEN_SECONDS


def write_npy(path, parts):
    np.lib.format.open_memmap(path, "w+", np.int16, (parts * len(TEN_SECONDS), 4)).reshape(parts, -1, 4)[:] = (
        TEN_SECONDS
    )


def write_tdms(path, parts):
    with TdmsWriter(path) as file:
        for second in np.split(TEN_SECONDS, 10) * parts:
            file.write_segment([ChannelObject("run", f"a{i}", values) for i, values in enumerate(second.T.copy())])


def long_row(path, write, minutes):
    write(path, 6 * minutes)
    recordings = read_recordings(path, sample_rate=RATE, unit="0.001 g")
    tracemalloc.start()
    opening, recording = seconds(lambda: recordings[0]), recordings[0]
    reading = seconds(lambda: sum(block.shape[1] for block in recording.blocks()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    path.unlink()
    return path.suffix, recording.duration / 60, opening, reading, peak / 1e6


if __name__ == "__main__":
    minutes = int(sys.argv[1]) if sys.argv[1:] else 60
    with TemporaryDirectory() as folder:
        print_ratios([*phm_rows(), *manifest_rows(Path(folder))])
        writers = {"wav": write_wav, "h5": write_h5, "npy": write_npy, "tdms": write_tdms}
        rows = [long_row(Path(folder, f"long.{ending}"), write, minutes) for ending, write in writers.items()]
    print_table(["format", "minutes", "opening, s", "all blocks, s", "peak allocated, MB"], rows)
