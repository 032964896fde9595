"""Picks the longest step that keeps the error within 1 % RMS, by trying short stretches of the run itself."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.antialias import REACH
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.dynamics.solver import Solver
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.limits import STEPS_PER_SAMPLE

_TOLERANCE = 0.0065  # a stretch is only a sample of the run, and the finer step has some error of its own
_FINER = 3  # times, at least
_STRETCH, _STRETCH_CYCLES, _STRETCH_SAMPLES = 0.05, 8, 4096  # s, mesh cycles, and the most samples
_STRETCH_RINGING = 5e4  # rad of the teeth's ringing at most, which sets the cost at a low sample rate
_LEAD, _LONGEST_LEAD = 0.6, 0.15  # of the settling time, and in s: the start-up transient would hide the error
_STEPS_PER_CYCLE = 6  # at least, of the fastest mesh
# The step times a mesh's own natural frequency, in rad.
_COARSEST, _RESOLVED, _FINEST = 2.0, 0.3, 0.04
_DIVERGED = 0.1
_GAIN = 0.6  # of the error; halving the step leaves a quarter of it, or a half with impacts


@dataclass(frozen=True)
class Step:
    """`error` is relative to finer steps. Rattling teeth are chaotic, so no step reproduces their waveform: then the
    step resolves each impact, and `error` stays above 1 %.
    """

    per_sample: int
    error: float


def _rung(least: float) -> int:
    """The first of 2, 3, …, 8, 10, 12, 14, 16, 20, … that is so large. They are few, so that matrices are shared."""
    unit = 2 ** max(math.floor(math.log2(max(least, 2))) - 2, 0)
    return unit * math.ceil(max(least, 2) / unit)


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
    least = max(_STEPS_PER_CYCLE * max(orders) * max(stretch_speeds) / sample_rate, fastest / _COARSEST)
    if least > STEPS_PER_SAMPLE:
        raise InputError(
            f"the sample_rate is {sample_rate:g} Hz, but teeth that mesh at {max(orders) * max(stretch_speeds):.3g} Hz "
            f"and ring at {fastest * sample_rate / (2 * math.pi):.3g} Hz need at least "
            f"{math.ceil(sample_rate * least / STEPS_PER_SAMPLE):,} Hz. Raise it, or check the gears' masses."
        )
    lead, stretches = math.ceil(min(_LEAD * solver.settling_time, _LONGEST_LEAD) * sample_rate), []
    for stretch_speed in stretch_speeds:
        seconds = max(_STRETCH, _STRETCH_CYCLES / (min(orders) * stretch_speed))
        samples = max(math.ceil(min(seconds * sample_rate, _STRETCH_SAMPLES, _STRETCH_RINGING / fastest)), 64)
        before = stretch_speed / (2 * math.pi) * (lead + REACH + samples / 4) / sample_rate
        length = (lead + samples + 4 * REACH) / sample_rate
        stretches += [(Motion.steady(stretch_speed, event - before, length), lead + samples) for event in events]

    @cache
    def signals(steps: int) -> list[Array]:
        runs = ((solver.run(motion, speed, sample_rate, steps, samples), motion) for motion, samples in stretches)
        return [sense(outputs, motion)[:, lead:] for outputs, motion in runs]

    def error(steps: int, finer: int) -> float:
        worst = max(
            np.max(np.square(ours - theirs).sum(axis=1) / (np.square(theirs).sum(axis=1) + 1e-30))
            for ours, theirs in zip(signals(steps), signals(finer), strict=True)
        )
        return math.sqrt(worst) if math.isfinite(worst) else math.inf

    steps, finer = _rung(least), 0
    while not solver.stepper(sample_rate, steps):
        steps = _rung(steps + 1)
    last = Step(steps, math.inf)  # that resolved the ringing and was a clear gain
    while True:
        if finer < _FINER * steps:
            finer = _rung((_FINER + 1) * steps + 1)
        found, angle = error(steps, finer), fastest / steps
        finest = angle <= _FINEST or steps > 4 * STEPS_PER_SAMPLE
        if found <= _TOLERANCE or finest or (angle <= _RESOLVED and _DIVERGED < found < math.inf):
            return Step(steps, found)
        if angle <= _RESOLVED and found < _GAIN * last.error:
            last = Step(steps, found)
        elif last.error < math.inf and steps >= 2 * last.per_sample:
            return Step(steps, found) if found < last.error else last  # finer steps would not mend what is left
        steps = _rung(steps * min(math.sqrt(found / _TOLERANCE), 2))  # the method is of second order
