"""A small twin that knows how a crack grows, and the lives of units like it. Each is made once for all tests."""

from functools import cache

import geartwin as gt
from geartwin import scenarios
from geartwin.simulation.campaign import scenario_recordings
from geartwin.simulation.simulator import simulator_of

HOUR = 3600.0
CRACK = {
    "kind": "crack",
    "gear": "wheel",
    "initial": "0.2 mm",
    "limit": "2 mm",
    "pivot_growth": {"median": "100 nm", "scatter": "30 %"},
    "exponent": 3,
    "threshold": "1 MPa*m^0.5",
    "toughness": "100 MPa*m^0.5",
}


def scenario(*damage, units=1, seed=0, serial=0, **life):
    """At the median constants, the crack takes about 60 h."""
    return gt.Scenario.model_validate(
        {
            "gearbox": gt.read_gearbox(scenarios.path("helical-rig")).with_values({"serial": serial}),
            "seed": seed,
            "operation": {"speed": "600 rpm", "torque": "130 N*m"},
            "recording": {"duration": "2 s"},
            "life": {"damage": damage or [CRACK], "units": units, "record_every": "3 h", "horizon": "5000 h", **life},
        }
    )


@cache
def twin():
    trained = gt.Twin(scenario().gearbox)
    trained.train(scenario(), methods=[], workers=1)
    return trained


@cache
def life(pivot_growth="160 nm"):
    """The recordings of a unit with other tooth errors than the twin's, their truths, and its life."""
    campaign = scenario_recordings(scenario(CRACK | {"pivot_growth": pivot_growth}, seed=1, serial=77), workers=1)
    return list(campaign), campaign.truths(), campaign.lives[0].life


def record(hours, faults=(), speed="600 rpm", torque="130 N*m", **known):
    """Of that unit, in any state."""
    unit = scenario(serial=77)
    known = {"age": hours * HOUR, "unit_id": "unit-1", "name": f"at {hours} h"} | known
    return simulator_of(unit.gearbox).record(speed, torque, faults, unit.recording, round(10 * hours), **known)
