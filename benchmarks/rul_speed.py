"""How fast the twin's own RUL model trains and answers, in CPU time, and what a fleet costs.

Usage: python benchmarks/rul_speed.py [units in the fleet, default 500]
"""

import copy
import json
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import geartwin as gt
from geartwin import scenarios
from geartwin.readers.documents import read_document
from geartwin.simulation.campaign import scenario_recordings
from geartwin.terminal import print_table

HOUR = 3600.0
# Linux's own record: a child's ru_maxrss starts from its parent's.
PEAK = """from geartwin.cli import main
main(standalone_mode=False)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def seconds(task):
    start = time.process_time()
    task()
    return time.process_time() - start


def one_more(model, life):
    """For the 10th and the 1,000th measurement of one life: reading a 5 s recording, taking it in, and answering."""
    readings, costs = [model.probe.read(each) for each in life], []
    for count in (10, 1000):
        monitor, at = model.monitor(), len(life) // 2
        for age in np.linspace(0, life[at].age, count - 1, endpoint=False):
            monitor.add(replace(readings[round(at * age / life[at].age)], age=age))
        copies = [copy.deepcopy(monitor, {id(model): model}) for _ in range(5)]
        costs.append(min(seconds(partial(each.update, life[at])) for each in copies))
    return costs


def command(*arguments):
    """CPU seconds and peak MB of a fresh process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    line = [sys.executable, "-c", PEAK, "rul", *map(str, arguments), "--workers", "1"]
    peak = subprocess.run(line, capture_output=True, text=True, check=True).stdout.split()[-1]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, int(peak) / 1024


def fleet_file(folder, life, units):
    """A manifest that names one unit's five recordings again for each unit."""
    if not (folder / "unit").exists():
        gt.export_recordings(life[:10:2], folder / "unit", "wav")
    manifest = dict(read_document(folder / "unit" / "manifest.yaml").content)
    entries = manifest["recordings"]
    manifest["recordings"] = [{**each, "unit_id": f"unit-{unit}"} for unit in range(units) for each in entries]
    path = folder / "unit" / f"fleet-{units}.json"
    path.write_text(json.dumps(manifest))
    return path


def main(units=500):
    scenario = gt.read_scenario(scenarios.path("wear-life"))
    twin = gt.Twin(scenario.gearbox)
    rows = [("train, s", seconds(lambda: twin.train(scenario, methods=[], workers=1)))]
    one = {"life.units": 1, "life.record_every": 100 * HOUR, "operation.speed": scenario.operation.speed[:1]}
    life = list(scenario_recordings(scenario.with_values(one), workers=1))
    for count, cost in zip((10, 1000), one_more(twin.prognoser(), life), strict=True):
        rows.append((f"measurement {count}, × real time", life[0].duration / cost))
    with tempfile.TemporaryDirectory() as name:
        twin.save(saved := Path(name) / "rig.twin")
        for count in (1, units // 10, units):
            cost, peak = command(saved, fleet_file(Path(name), life, count))
            rows += [(f"geartwin rul, {count} units, s", cost), ("and its peak memory, MB", peak)]
    print_table(["CPU time on one core", ""], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
