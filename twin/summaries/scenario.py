"""A scenario: how its gearbox is run, and what is recorded."""

import math
from collections import Counter
from typing import Any

import click

from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.operation import Ramp, Ripple, Table
from geartwin.simulation.spec.quantities import SPEED, TIME, TORQUE, Quantity
from geartwin.simulation.spec.scenario import Scenario
from geartwin.summaries.values import phrase, written
from geartwin.terminal import print_table, shortened


def summarise_scenario(scenario: Scenario) -> dict[str, Any]:
    """Its counts, and its own keys in SI. The recordings of lives are known only once the damage has been grown."""
    return {
        "conditions": len(scenario.operation.conditions),
        "health_states": [health_text(health) for health in scenario.health_states],
        "grid_recordings": scenario.grid_recordings,
        "lives": scenario.life_count,
        "bytes_per_recording": 4 * math.prod(scenario.signal_shape) if scenario.store == "signals" else None,
        **scenario.model_dump(mode="json", exclude={"gearbox", "faults"}),
    }


def health_text(health: Health) -> str:
    """With units."""
    return " + ".join(map(phrase, health)) or "healthy"


def print_scenario(scenario: Scenario) -> None:
    """All but its gearbox."""
    recording, operation, life = scenario.recording, scenario.operation, scenario.life
    channels, samples = scenario.signal_shape
    noise = "no noise" if recording.snr is None else f"SNR {recording.snr:g} dB"
    click.secho(f"Scenario on {scenario.gearbox.name}, seed {scenario.seed}", bold=True)
    click.echo(
        f"Each recording: {channels} × {samples:,} samples, {recording.duration:g} s at {recording.sample_rate:,g} Hz, "
        f"{noise}; stored as {scenario.store}."
    )
    if not operation.duty:
        click.echo("Speeds: " + ", ".join(_profile(speed, SPEED) for speed in operation.speed))
        click.echo("Torques: " + ", ".join(_profile(torque, TORQUE) for torque in operation.torque))
    if scenario.sample:
        click.echo(f"Ranges are drawn {scenario.sample.count:,} times for each point ({scenario.sample.method}).")
    click.echo()
    if operation.duty:
        blocks = [
            (written(b.duration, TIME), written(b.speed, SPEED), written(b.torque, TORQUE)) for b in operation.duty
        ]
        print_table(["duration", "speed", "torque"], shortened(blocks), "Duty cycle")
    if states := scenario.health_states:
        counts = Counter(map(health_text, states))
        rows = [(state, f"{count * scenario.grid_recordings // len(states):,}") for state, count in counts.items()]
        print_table(["health state", "recordings"], shortened(rows), f"Grid of {scenario.grid_recordings:,} recordings")
    if life:
        every, horizon = written(life.record_every, TIME), written(life.horizon, TIME)
        title = f"Lives: {scenario.life_count:,}, recorded every {every}, for at most {horizon}"
        damage = [(phrase(growth.with_priors()).replace(", ", "\n  ").replace(": ", "\n  "),) for growth in life.damage]
        print_table(["damage, with published ranges for the constants left out"], damage, title)


def _profile(profile: Any, quantity: Quantity) -> str:
    if isinstance(profile, Ramp):
        return "a ramp from " + " to ".join(written(end, quantity) for end in profile.ramp)
    if isinstance(profile, Ripple):
        return f"{written(profile.mean, quantity)} ± {100 * profile.ripple:g} % at {profile.frequency:g} Hz"
    return f"a table of {len(profile.table)} rows" if isinstance(profile, Table) else written(profile, quantity)
