"""The recordings that the demo takes in place of a real machine's."""

from pathlib import Path

from geartwin.campaigns import simulate
from geartwin.descriptions import read_scenario
from geartwin.simulation.aliases import Progress
from geartwin.simulation.campaign import scenario_recordings
from geartwin.simulation.spec.operation import Operation
from geartwin.simulation.spec.units import HOUR

_WHEN_NEW = {"speed": ["500 rpm", "600 rpm", "700 rpm"], "torque": "40 N*m"}


def record(healthy: Path, measurements: Path, progress: Progress) -> float:
    """Record demo-machine.yaml when new, and over its life so far. Returns the hours that it really has left."""
    machine = read_scenario("demo-machine.yaml")
    assert machine.life is not None
    new = {"life": None, "operation": Operation.model_validate(_WHEN_NEW), "recording.repeats": 4, "seed": 0}
    simulate(machine.with_values(new), healthy, progress=progress)
    simulate(machine, measurements, progress=progress)
    whole = scenario_recordings(machine.with_values({"life.horizon": 1e5 * HOUR}))
    return (whole.lives[0].life - machine.life.horizon) / HOUR
