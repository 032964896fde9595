"""Time and peak memory of `geartwin analyze` on four channels at 51.2 kHz, with a tacho waveform, from a WAV file.

Arguments: the lengths in minutes (default: 2, 10 and 60; an hour takes 1.8 GB in the temporary folder). Unix only.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from geartwin import scenarios
from geartwin.terminal import print_table

RATE, LOOP_SECONDS, LOOP_TURNS = 51_200, 10, 264
"""The signal repeats after 10 s, in which both gears of the 29/44 pair make whole turns."""


def write(path, minutes):
    times = np.arange(RATE * LOOP_SECONDS) / RATE
    turns = LOOP_TURNS * times / LOOP_SECONDS + 0.2 * np.sin(2 * np.pi * times / LOOP_SECONDS)
    mesh = sum(np.cos(2 * np.pi * 29 * harmonic * turns) / harmonic for harmonic in (1, 2, 3))
    signals = 0.1 * mesh + 0.05 * np.random.default_rng(0).normal(size=(4, len(times)))
    loop = (32_767 * np.vstack([signals, 0.8 * np.tanh(50 * np.sin(2 * np.pi * turns))])).T.astype(np.int16, order="C")
    with soundfile.SoundFile(path, "w", RATE, 5, "PCM_16") as file:
        for _ in range(round(60 * minutes / LOOP_SECONDS)):
            file.write(loop)


def analyse(path):
    """The result, CPU seconds and peak GB."""
    command = [sys.executable, "-m", "geartwin", "analyze", scenarios.path("helical-rig"), path, "--json"]
    options = ["--unit", "m/s^2", "--tacho", "5", "--tacho-unit", "V"]
    with subprocess.Popen([*command, *options], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    return json.loads(output)["recordings"][0], usage.ru_utime + usage.ru_stime, peak


def main(lengths):
    rows = []
    for minutes in lengths:
        with TemporaryDirectory() as folder:
            write(Path(folder, "long.wav"), minutes)
            result, seconds, peak = analyse(Path(folder, "long.wav"))
        mesh = next(iter(result["indicators"]["pinion"].values()))["mesh_amplitude"]
        rows.append((minutes, seconds, seconds / minutes, peak, result["speed_rpm"], mesh))
    print_table(["minutes", "CPU, s", "s per minute", "peak memory, GB", "rpm (true: 1584)", "mesh (true: 0.1)"], rows)


if __name__ == "__main__":
    main([float(text) for text in sys.argv[1:]] or [2, 10, 60])
