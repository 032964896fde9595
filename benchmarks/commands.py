"""Times every command and every public method of `Twin`, with peak memory, on a gearbox that nothing was tuned on.

python benchmarks/commands.py [small] [large]

The small input is 6 recordings of 2 s to learn from and 6 to judge. The large one is ten times the usual size: 120
recordings of 5 s for each. A command is cold with no compiled code on disk, and warm after that. A method is cold at
its first call in a new process, and warm at its second. What takes over 20 s cold is not repeated.
"""

import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import process_cost, seconds

import geartwin as gt
from geartwin.cli import COMMANDS
from geartwin.terminal import print_table

GEARBOX = """
name: hoist
stages:
  - {module: 2 mm, helix_angle: 18 deg, face_width: 32 mm, driver: {name: a, teeth: 27}, driven: {name: b, teeth: 61}}
  - {module: 3.5 mm, face_width: 40 mm, driver: {name: c, teeth: 22}, driven: {name: d, teeth: 59}}
sensors: [{name: front, near: a, direction: y}, {name: rear, near: d, direction: y}]
"""
SCENARIOS = {
    "healthy": "operation: {{speed: [900 rpm, 1200 rpm, 1500 rpm], torque: 90 N*m}}\n"
    "recording: {{duration: {seconds} s, repeats: {third}}}",
    "faults": "operation: {{speed: [900 rpm, 1200 rpm, 1500 rpm], torque: 90 N*m}}\n"
    "recording: {{duration: {seconds} s, repeats: {sixth}}}\nfaults: [healthy, {{kind: crack, gear: c, depth: 2 mm}}]",
    "cracked": "operation: {{speed: 1200 rpm, torque: 90 N*m}}\nrecording: {{duration: {seconds} s}}\n"
    "faults: [{{kind: crack, gear: c, depth: 2 mm}}]",
    "life": "operation: {{speed: 1200 rpm, torque: 90 N*m}}\nrecording: {{duration: {seconds} s}}\n"
    "life: {{record_every: {every} h, horizon: 599 h, damage: [{{kind: wear, gear: c, limit: 40 um, "
    "coefficient: {{median: 2e-17 m^2/N, scatter: 30 %}}}}]}}",
}
LONG = 20  # s
SIZES = {"small": (6, 2), "large": (120, 5)}
LINES = [
    "init wear-life -o copies",
    "show hoist.yaml",
    "simulate healthy.yaml -o healthy.h5",
    "simulate faults.yaml -o faults.h5",
    "simulate life.yaml -o life.h5",
    "simulate cracked.yaml -o cracked.h5",
    "export faults.h5 -o {new} --format wav",
    "analyze hoist.yaml faults.h5",
    "calibrate hoist.yaml healthy.h5 -o hoist.twin",
    "train hoist.twin life.yaml",
    "diagnose hoist.twin faults.h5",
    "size hoist.twin cracked.h5 --kind crack --gear c",
    "rul hoist.twin life.h5",
    "report hoist.twin life.h5 -o report.html",
    "evaluate faults.h5 -m order-spectrum --split speed",
    "demo -o {new}",
]
METHODS = {
    "from_yaml": lambda twin: gt.Twin.from_yaml("hoist.yaml"),
    "load": lambda twin: gt.Twin.load("hoist.twin"),
    "save": lambda twin: twin.save("copy.twin"),
    "calibrate": lambda twin: twin.calibrate(gt.read_recordings("healthy.h5")),
    "train": lambda twin: twin.train("life.yaml"),
    "diagnose": lambda twin: twin.diagnose(gt.read_recordings("faults.h5")[-1]),
    "diagnose_series": lambda twin: twin.diagnose_series(gt.read_recordings("life.h5")),
    "fault_size": lambda twin: twin.fault_size(gt.read_recordings("cracked.h5")[0], "crack", "c"),
    "rul": lambda twin: twin.rul(gt.read_recordings("life.h5")),
    "fleet_rul": lambda twin: twin.fleet_rul(gt.read_recordings("life.h5")),
    "report": lambda twin: twin.report(gt.read_recordings("life.h5")).save("report.html"),
}


def command_cost(line, folder, cache):
    arguments = line.format(new=tempfile.mkdtemp(dir=folder)).split()
    return process_cost(sys.executable, "-m", "geartwin", *arguments, cwd=folder, env=os.environ | cache)


def measure(size, folder):
    count, duration = SIZES[size]
    (folder / "hoist.yaml").write_text(GEARBOX)
    for name, text in SCENARIOS.items():
        text = text.format(seconds=duration, third=count // 3, sixth=count // 6, every=600 / count)
        (folder / f"{name}.yaml").write_text(f"gearbox: hoist.yaml\nseed: {len(name)}\n{text}")
    rows = []
    for line in LINES if size == "small" else LINES[2:-1]:
        cache = {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)}
        cold, memory = command_cost(line, folder, cache)
        warm = command_cost(line, folder, cache) if cold < LONG else (math.nan, memory)
        rows.append((f"geartwin {line.split(' -')[0]}", cold, *warm))
        print(*rows[-1], file=sys.stderr)
    for name in METHODS:
        printed = subprocess.check_output([sys.executable, __file__, "--method", name], cwd=folder, text=True)
        rows.append((f"Twin.{name}", *map(float, printed.split())))
        print(*rows[-1], file=sys.stderr)
    print_table([size, "cold, s", "warm, s", "peak MB"], rows)


def method_cost(name):
    import resource

    twin = None if name in ("from_yaml", "load") else gt.Twin.load("hoist.twin")
    cold = seconds(lambda: METHODS[name](twin))
    warm = seconds(lambda: METHODS[name](twin)) if cold < LONG else math.nan
    print(cold, warm, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000)


if __name__ == "__main__":
    assert {line.split()[0] for line in LINES} == set(COMMANDS)
    if sys.argv[1:2] == ["--method"]:
        sys.exit(method_cost(sys.argv[2]))
    for size in sys.argv[1:] or SIZES:
        with tempfile.TemporaryDirectory() as name:
            measure(size, Path(name))
