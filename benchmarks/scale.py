"""Campaigns at fleet scale: memory, linear time, threads, Dask, and start-up. It needs 4 GB of temporary disk."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from distributed import Client, LocalCluster
from timing import process_cost, seconds

import geartwin as gt
from geartwin import scenarios
from geartwin.terminal import print_table

GEARTWIN = (sys.executable, "-m", "geartwin")


def scenario(folder, recordings, duration):
    path = folder / f"{recordings}.yaml"
    path.write_text(
        f"gearbox: {scenarios.path('helical-rig')}\n"
        "operation: {speed: [500 rpm, 700 rpm], torque: 40 N*m}\n"
        "faults: [healthy, {kind: crack, gear: wheel, depth: 1 mm}]\n"
        f"recording: {{duration: {duration} s, repeats: {recordings // 4}}}\n"
    )
    return path


def growth(folder):
    rows = []
    for recordings in (1000, 10_000, 100_000):
        command = (*GEARTWIN, "simulate", scenario(folder, recordings, 1), "-o", folder / "data.h5", "--workers", "1")
        wall, memory = process_cost(*command)
        rows.append((f"{recordings:,}", wall, 1e3 * wall / recordings, memory))
        (folder / "data.h5").unlink()
    print_table(["one-second recordings", "s, one core", "ms each", "peak MB"], rows)


def parallel(folder):
    """Each side does 4,000 recordings of 5 s."""
    half, whole = scenario(folder, 2000, 5), scenario(folder, 4000, 5)
    program = "import geartwin as g, sys; g.simulate(sys.argv[1], sys.argv[3]); print(input()); " + (
        "print(g.simulate(sys.argv[2], sys.argv[3], workers=1).wall_seconds)"
    )

    def processes():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        arguments = (sys.executable, "-c", program, scenario(folder, 4, 5), half)
        both = [subprocess.Popen((*arguments, folder / f"{n}.h5"), **pipes) for n in (1, 2)]
        time.sleep(5)  # both are warm by now, and start together
        for process in both:
            print("go", file=process.stdin, flush=True)
        return max(float(process.communicate()[0].split()[-1]) for process in both)

    def run(workers):
        (folder / "data.h5").unlink(missing_ok=True)
        return seconds(lambda: gt.simulate(whole, folder / "data.h5", workers=workers))

    apart, threads = min(processes() for _ in range(3)), min(run(2) for _ in range(3))
    with (
        LocalCluster(2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as local,
        Client(local) as client,
    ):
        run(client)
        cluster = min(run(client) for _ in range(3))
    rows = [("two threads", threads, "two processes", apart, apart / threads, 0.9)]
    rows += [("two Dask workers", cluster, "two threads", threads, threads / cluster, 0.85)]
    print_table(["4,000 recordings", "s", "beside", "s", "share of its speed", "target"], rows)


def start_up(folder):
    def best(*command):
        return min(process_cost(*command)[0] for _ in range(7))

    rows = []
    for work, command, imports, target in (
        ("--help", ["--help"], "click", 4),
        (
            "a small simulate",
            ["simulate", scenario(folder, 8, 1), "-o", folder / "data.h5"],
            "numba, scipy.signal, h5py",
            2,
        ),
    ):
        ours, bare = best(*GEARTWIN, *command), best(sys.executable, "-c", f"import {imports}")
        rows.append((work, ours, f"import {imports}", bare, ours / bare, target))
    print_table(["warm start", "s", "beside", "s", "times as long", "at most"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for part in sys.argv[1:] or ("start_up", "parallel", "growth"):
            globals()[part](Path(name))
