"""Signals whose shaft angle and lines are known exactly."""

import numpy as np

from geartwin import Gearbox, Recording, Tacho

RATE = 8000.0
TIMES = np.arange(32_000) / RATE
STEADY = 25 * TIMES
WANDERING = STEADY + 25 * 0.01 / 3 * np.sin(3 * TIMES)
RUN_UP = 15 * TIMES + 2.5 * TIMES**2
MESH = {23: 1.0, 46: 0.5, 69: 0.25}
WHEEL = 23 / 37
PAIR = Gearbox.model_validate(
    {
        "stages": [
            {"name": "main", "driver": {"name": "pinion", "teeth": 23}, "driven": {"name": "wheel", "teeth": 37}}
        ],
        "bearings": {"types": [{"shaft": "pinion", "outer_race_order": 3.58, "inner_race_order": 5.42}]},
    }
)


def tones(turns, lines):
    """Cosines at orders of the input shaft, from {order: amplitude}."""
    return sum(amplitude * np.cos(2 * np.pi * order * turns) for order, amplitude in lines.items())


def pulses(turns, per_rev=1, times=TIMES):
    return np.interp(np.arange(np.ceil(turns[0] * per_rev), turns[-1] * per_rev), turns * per_rev, times)


def impacts(turns, order, times=TIMES):
    """A resonance at 2.4 kHz, struck `order` times in a turn."""
    struck = pulses(turns, order, times)
    since = times - np.r_[-1.0, struck][np.searchsorted(struck, times)]
    return np.exp(-1500 * since) * np.sin(2 * np.pi * 2400 * since)


def recorded(turns=STEADY, lines=MESH, noise=0.0, seed=0, extra=0.0, **known):
    signal = tones(turns, lines) + extra + noise * np.random.default_rng(seed).normal(size=len(turns))
    known = {"tacho": Tacho(pulses(turns, 8, np.arange(len(turns)) / RATE), None, 8)} | known
    return Recording(signal, RATE, **known)
