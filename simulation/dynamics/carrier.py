"""From a planetary stage's rotating frame to the fixed sensors."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.antialias import REACH
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.dynamics.sizes import pitch_radius, with_defaults
from geartwin.simulation.dynamics.solver import Solver
from geartwin.simulation.dynamics.structure import Modes, Structure
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

TAIL = 32
"""Samples at the end that fade out and are dropped, so that filtering by FFT meets no jump."""
_FADE = np.cos(np.linspace(0, np.pi / 2, TAIL, dtype=np.float32)) ** 2
_RING_BOLTS = 12
_RING_DAMPING = 0.2  # a bolted ring's many flexural modes, lumped into one


@lru_cache(maxsize=8)
def _paths(structure: Structure, modes: Modes, stage: int, size: int, sample_rate: float) -> Array:
    """(x and y force on the housing, sensor, frequency)."""
    ports = structure.planetary[stage].seat
    return modes.accelerance(structure.sensors, ports, np.fft.rfftfreq(size, 1 / sample_rate)).T.astype(np.complex64)


def at_the_sensors(gearbox: Gearbox, solver: Solver, outputs: Array, motion: Motion, sample_rate: float) -> Array:
    """The sensors' accelerations, from the solver's outputs; with a planetary stage, `TAIL` samples shorter.

    Each planetary stage's reactions, turned through the carrier's angle, shake the housing. A sensor on a ring also
    feels the ring flex under each planet, by a window about that planet (McFadden and Smith, 1985).
    """
    if not solver.structure.planetary:
        return outputs
    from scipy import fft

    structure, sized = solver.structure, with_defaults(gearbox)
    row, samples = len(structure.sensors), outputs.shape[1]
    size, turns = fft.next_fast_len(samples, real=True), motion.turns_at((np.arange(samples) + REACH) / sample_rate)
    outputs[row:, -TAIL:] *= _FADE
    spectra = np.zeros((row, size // 2 + 1), np.complex64)
    for index, planetary in structure.planetary.items():
        stage = sized.stages[index]
        carrier = (2 * np.pi * (float(kinematics(gearbox).stages[index].carrier) * turns % 1)).astype(np.float32)
        (x, y), ring_forces = outputs[row : row + 2], outputs[row + 2 : row + 2 + stage.planets]
        row += 2 + stage.planets
        cosine, sine = np.cos(carrier), np.sin(carrier)
        reactions = fft.rfft([cosine * x - sine * y, sine * x + cosine * y], size)
        spectra += (_paths(structure, solver.modes, index, size, sample_rate) * reactions[:, None]).sum(axis=0)
        for channel, sensor in enumerate(sized.sensors):
            if sensor.near == stage.ring.name:
                apart = carrier + np.float32(np.array(planetary.angles) - sensor.angle)[:, None]  # type: ignore[index]
                # Half as strong a quarter of the way to the next planet.
                window = np.exp(math.log(2) / (1 - math.cos(math.pi / (2 * stage.planets))) * (np.cos(apart) - 1))
                radial = math.sin(planetary.ring_pressure_angle) * (window * ring_forces).sum(axis=0)
                spectra[channel] += fft.rfft(radial, size) * _ring_accelerance(sized, stage, size, sample_rate)
    return outputs[: len(spectra), :-TAIL] + fft.irfft(spectra, size)[:, : samples - TAIL]


def _ring_accelerance(sized: Any, stage: Any, size: int, sample_rate: float) -> Array:
    """The rim between two bolts, as a clamped beam loaded in the middle: 192 E I/L³, on 0.37 of its mass."""
    radius = pitch_radius(stage, stage.ring)
    second_moment = stage.face_width * (stage.ring.bore / 2 - radius) ** 3 / 12
    stiffness = 192 * sized.material.youngs_modulus * second_moment / (2 * math.pi * radius / _RING_BOLTS) ** 3
    mass = 0.37 * stage.ring.mass / _RING_BOLTS
    s = 2j * np.pi * np.fft.rfftfreq(size, 1 / sample_rate)
    return s**2 / (mass * s**2 + 2 * _RING_DAMPING * math.sqrt(mass * stiffness) * s + stiffness)
