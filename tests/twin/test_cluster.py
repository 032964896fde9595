"""A real scheduler and real worker processes on loopback give the data of one local thread."""

import json
import subprocess
import sys
import time

import cloudpickle
import h5py
import numpy as np
import pytest

import geartwin as gt
from geartwin import scenarios

SCENARIO = f"""
gearbox: {json.dumps(str(scenarios.path("helical-rig")))}
operation: {{speed: [600 rpm, 900 rpm], torque: 40 N*m}}
recording: {{duration: 2 s, repeats: 10}}
faults: [healthy, {{kind: crack, gear: wheel, depth: 1 mm}}]
life:
  record_every: 400 h
  damage: [{{kind: wear, gear: wheel, limit: 13 um, coefficient: {{median: 2e-17 m^2/N, scatter: 25 %}}}}]
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The scheduler's address, and the two workers' processes."""
    folder = tmp_path_factory.mktemp("cluster")

    def start(role, *arguments):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", role, *shared, "--scheduler-file", "scheduler.json", *arguments]
        return subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    processes = [start("scheduler", "--port", "0")]
    processes += [start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".") for _ in range(2)]
    try:
        from distributed import Client

        while not (folder / "scheduler.json").exists() and processes[0].poll() is None:
            time.sleep(0.1)
        with Client(scheduler_file=str(folder / "scheduler.json"), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def assert_same(first, second):
    with h5py.File(first) as ours, h5py.File(second) as theirs:
        for name in ("signals", "tacho_times", "truth/faults", "truth/rul", "lives/life"):
            np.testing.assert_array_equal(ours[name][()], theirs[name][()])


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    (folder / "scenario.yaml").write_text(SCENARIO)
    gt.simulate(folder / "scenario.yaml", folder / "local.h5", workers=1)
    return folder


def test_the_command_runs_on_a_scheduler(cluster, local, run):
    run("simulate", local / "scenario.yaml", "-o", local / "cluster.h5", "--scheduler", cluster[0].scheduler.address)
    assert_same(local / "local.h5", local / "cluster.h5")


def test_a_calibration_on_a_scheduler_equals_the_local_one(cluster, tmp_path, run):
    (tmp_path / "new.yaml").write_text(SCENARIO.partition("recording:")[0])
    gt.simulate(tmp_path / "new.yaml", tmp_path / "new.h5", workers=1)
    command = "calibrate", scenarios.path("helical-rig"), tmp_path / "new.h5", "-o", tmp_path / "rig.twin", "--json"
    here, there = (
        run(*command, "--evaluations", 40, *where)
        for where in (("--workers", 1), ("--scheduler", cluster[0].scheduler.address))
    )
    assert here == there


def see(really):
    from geartwin.store.target import Target

    Target.is_in_sight = (lambda target: target.path.is_file()) if really else lambda target: False


def test_workers_that_cannot_see_the_file_send_their_signals(cluster, local):
    def stop(task, done, total):
        if task == "Simulating" and done:
            raise TimeoutError

    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    cluster[0].run(see, False)
    try:
        with pytest.raises(TimeoutError):
            gt.simulate(local / "scenario.yaml", local / "sent.h5", workers=cluster[0], progress=stop)
        assert len(list(local.glob("sent.h5.partial/*.pulses"))) == 1  # the client's
        gt.simulate(local / "scenario.yaml", local / "sent.h5", workers=cluster[0])
    finally:
        cluster[0].run(see, True)
    assert_same(local / "local.h5", local / "sent.h5")


def test_a_killed_worker_loses_nothing(cluster, local):
    client, workers = cluster

    def kill(task, done, total):
        if task == "Simulating" and done:
            workers[0].kill()

    gt.simulate(local / "scenario.yaml", local / "killed.h5", workers=client, progress=kill)
    assert workers[0].wait(10) != 0
    assert_same(local / "local.h5", local / "killed.h5")
