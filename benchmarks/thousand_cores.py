"""Whether one client and one Dask scheduler can keep 1,000 cores busy with a campaign.

python benchmarks/thousand_cores.py [RECORDINGS] [PULSES_PER_REV]

Scheduler, client, tasks, journal and data set are real. The cores are not: they are 1,000 worker threads that sleep for
as long as their recordings would take here, and then hand in copies of one real recording's row and pulses. Signals
never pass the client, so none are written. The default of 10 million recordings needs 20 GB of temporary disk.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from distributed import Client
from timing import best_seconds

import geartwin as gt
from geartwin import scenarios
from geartwin.simulation.campaign import scenario_recordings
from geartwin.store import chunk
from geartwin.terminal import print_table

CORES, PROCESSES = 1000, 4


def scenario(recordings, pulses_per_rev, store):
    gearbox = gt.read_gearbox(scenarios.path("helical-rig")).with_values({"tacho.pulses_per_rev": pulses_per_rev})
    return gt.Scenario.model_validate(
        {
            "gearbox": gearbox,
            "operation": {"speed": "600 rpm", "torque": "40 N*m"},
            "faults": [{"kind": "crack", "gear": "wheel", "depth": "1 mm"}],
            "recording": {"duration": "5 s", "repeats": recordings},
            "store": store,
        }
    )


def stand_in(real, bulk, seconds):
    """Run on each worker, in place of whose simulation it puts a wait."""

    def simulate_chunk(target, campaign):
        count, end = len(campaign), time.monotonic() + seconds * len(campaign)
        spooled = target.write(0, [bulk._replace(values=np.empty(0), pulses=np.tile(bulk.pulses, count))])
        made = chunk.Chunk(real.rows.repeat(count), real.drawn.repeat(count, axis=0), spooled)
        time.sleep(max(end - time.monotonic(), 0))
        return made, []

    chunk.simulate_chunk = simulate_chunk


def measure(client, scheduler, folder, recordings=10_000_000, pulses_per_rev=1):
    trial = scenario_recordings(scenario(100, pulses_per_rev, "signals"))
    each, (real, (bulk,)) = (
        best_seconds(lambda: chunk.simulate_chunk(None, trial)) / 100,
        chunk.simulate_chunk(None, trial[:1]),
    )
    client.run(stand_in, real, bulk, each)
    gt.simulate(scenario(CORES, pulses_per_rev, "features"), folder / "warm.h5", workers=client)

    def used():
        return np.array([sum(process.cpu_times()[:2]) for process in (psutil.Process(), scheduler)])

    before, times = used(), []
    run = gt.simulate(
        scenario(recordings, pulses_per_rev, "features"),
        folder / "data.h5",
        workers=client,
        progress=lambda *_: times.append(time.perf_counter()),
    )
    ideal, finishing = recordings * each / CORES, time.perf_counter() - times[-1]
    rows = [
        (name, 1e6 * seconds / recordings, 1e3 * seconds / (len(times) - 1), recordings * each / seconds)
        for name, seconds in zip(("client", "scheduler"), used() - before, strict=True)
    ]
    print_table(["processor time", "µs a recording", "ms a task", "enough for so many cores"], rows)
    print(f"{recordings:,} recordings of {1e3 * each:.1f} ms and {len(bulk.pulses)} pulses are {ideal:.1f} s of work.")
    print(f"They took {run.wall_seconds:.1f} s, of which {finishing:.1f} s went to moving pulses and to the disk.")
    print(f"Until then the cores were busy for {100 * ideal / (run.wall_seconds - finishing):.0f} % of the time.")


def main(*arguments):
    os.environ["DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED"] = "False"  # it would sample 1,000 threads on our cores
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def start(role, *options):
            shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [sys.executable, "-m", "dask", role, *shared, "--scheduler-file", "scheduler.json", *options]
            return subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

        threads = ("--nthreads", str(CORES // PROCESSES), "--no-nanny", "--memory-limit", "0")
        processes = [start("scheduler", "--port", "0"), *(start("worker", *threads) for _ in range(PROCESSES))]
        try:
            with Client(scheduler_file=str(folder / "scheduler.json")) as client:
                client.wait_for_workers(PROCESSES)
                measure(client, psutil.Process(processes[0].pid), folder, *arguments)
        finally:
            for process in processes:
                process.kill()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
