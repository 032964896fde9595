"""Picks the longest step that keeps the error within 1 % RMS, by trying short stretches of the run itself."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.antialias import REACH
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.dynamics.solver import Solver

_TOLERANCE = 0.007  # against steps two and three times finer, which have some error of their own
_STRETCH, _STRETCH_CYCLES, _STRETCH_SAMPLES = 0.04, 8, 4096  # s, mesh cycles, and the most samples
_STEPS_PER_CYCLE = 6  # at least, of the fastest mesh
# The step times a mesh's own natural frequency, in rad.
_RESOLVED, _FINEST = 0.3, 0.04
_DIVERGED = 0.1


@dataclass(frozen=True)
class Step:
    """`error` is relative to finer steps. Rattling teeth are chaotic, so no step reproduces their waveform: then the
    step resolves each impact, and `error` stays above 1 %.
    """

    per_sample: int
    error: float


def _rung(index: int) -> int:
    """2, 3, 4, 6, 8, 12, …"""
    return int((2 + index % 2) * 2 ** (index // 2))


def choose_step(
    solver: Solver,
    sense: Callable[[Array, Motion], Array],
    sample_rate: float,
    speed: float,
    events: Sequence[float],
    stretch_speeds: Sequence[float],
) -> Step:
    """Verify on a stretch about each of `events` (input turns), at each of `stretch_speeds` (rad/s).

    `sense` turns the solver's outputs into the sensors' signals.
    """
    orders = [abs(mesh.order) / (2 * math.pi) for mesh in solver.structure.meshes]
    fastest = solver.structure.mesh_frequencies.max() / sample_rate
    stretches = []
    for stretch_speed in stretch_speeds:
        seconds = max(_STRETCH, _STRETCH_CYCLES / (min(orders) * stretch_speed))
        samples = min(max(math.ceil(seconds * sample_rate), 64), _STRETCH_SAMPLES)
        before = stretch_speed / (2 * math.pi) * (REACH + samples / 4) / sample_rate
        length = (samples + 4 * REACH) / sample_rate
        stretches += [(Motion.steady(stretch_speed, event - before, length), samples) for event in events]

    @cache
    def signals(index: int) -> list[Array]:
        steps = _rung(index)
        return [sense(solver.run(motion, speed, sample_rate, steps, samples), motion) for motion, samples in stretches]

    def error(index: int, finer: int) -> float:
        worst = max(
            np.max(np.square(ours - theirs).sum(axis=1) / (np.square(theirs).sum(axis=1) + 1e-30))
            for ours, theirs in zip(signals(index), signals(finer), strict=True)
        )
        return math.sqrt(worst) if math.isfinite(worst) else math.inf

    least = _STEPS_PER_CYCLE * max(orders) * max(stretch_speeds) / sample_rate
    index = next(i for i in count() if _rung(i) >= max(least, fastest / 3) and solver.can_step(sample_rate, _rung(i)))
    while True:
        found, angle = error(index, index + 2), fastest / _rung(index)
        if found <= _TOLERANCE:
            found = max(found, error(index, index + 3))
        if found <= _TOLERANCE or angle <= _FINEST or (angle <= _RESOLVED and _DIVERGED < found < math.inf):
            return Step(_rung(index), found)
        index += 1
