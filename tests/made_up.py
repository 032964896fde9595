"""Recordings with known faults, made of sines and noise so that no simulator is involved."""

import numpy as np

from geartwin.diagnosis import Examples
from geartwin.simulation.recording import Recording, Tacho
from geartwin.simulation.spec.faults import Crack, Wear
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.truth import Truth

GEARBOX = Gearbox.model_validate(
    {"stages": [{"name": "main", "driver": {"name": "pinion", "teeth": 9}, "driven": {"name": "wheel", "teeth": 18}}]}
)
HEALTHY, SMALL, LARGE, WORN = TRUTHS = (
    Truth(),
    Truth((Crack(gear="pinion", depth=1e-3),)),
    Truth((Crack(gear="pinion", depth=2e-3),)),
    Truth((Wear(gear="wheel", depth=1e-5),)),
)
RATE = 2000.0


def recording(truth, seed, hertz=20.0, samples=2400, **known):
    """A crack adds an impact to each turn of the pinion, in proportion to its depth; wear, a second mesh harmonic."""
    rng = np.random.default_rng(seed)
    start = rng.random()
    turns = np.arange(samples) / RATE * hertz - start
    signal = np.sin(2 * np.pi * 9 * turns) + 2 * (truth.kind == "wear") * np.sin(2 * np.pi * 18 * turns)
    if truth.kind == "crack":
        signal = signal + 4e3 * truth.severity * np.exp(-(((turns % 1 - 0.5) / 0.015) ** 2))
    signals = np.outer([1.0, 0.5], signal) + 0.1 * rng.standard_normal((2, samples))
    tacho = Tacho((np.arange(samples / RATE * hertz) + start) / hertz)
    known = {"name": f"made {seed}", "channels": ("a", "b"), "torque": 10.0} | known
    return Recording(signals, RATE, tacho=tacho, speed=2 * np.pi * hertz, **known)


def examples(count, first_seed=0, truths=TRUTHS, speeds=(20.0,)):
    """So many of each truth at each speed."""
    grid = [(truth, hertz) for truth in truths for hertz in speeds for _ in range(count)]
    made = [recording(truth, first_seed + index, hertz) for index, (truth, hertz) in enumerate(grid)]
    return Examples(made, [truth for truth, _ in grid])
