"""What the measuring chain adds to the housing's motion: gain, remounting, noise, and the tacho's pulses."""

import math

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.noise import white_noise
from geartwin.simulation.recording import Tacho
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Acquisition

_REMOUNTING_TERMS = 3  # cosines over the band, so that the change is smooth in frequency


def measure(
    gearbox: Gearbox,
    acquisition: Acquisition,
    accelerations: Array,
    lead: int,
    rng: np.random.Generator,
) -> Array:
    """The recorded signals, from accelerations whose first `lead` samples are to be dropped."""
    if acquisition.remounting:
        accelerations = _remounted(accelerations, acquisition.remounting, rng)
    gains = np.array([[sensor.gain] for sensor in gearbox.accelerometers], np.float32)
    signals = gains * accelerations[:, lead:]
    if acquisition.snr is not None:
        noise = white_noise(rng, signals.shape)
        power = np.einsum("cs,cs->c", signals, signals)[:, None] / signals.shape[1]
        noise *= np.sqrt(power) * np.float32(10 ** (-acquisition.snr / 20))
        signals += noise
    return signals


def _remounted(signals: Array, decibels: float, rng: np.random.Generator) -> Array:
    from scipy import fft

    size = fft.next_fast_len(signals.shape[1], real=True)
    shapes = np.cos(np.outer(np.arange(_REMOUNTING_TERMS), np.linspace(0, np.pi, size // 2 + 1, dtype=np.float32)))
    weights = rng.standard_normal((len(signals), _REMOUNTING_TERMS)) * decibels / math.sqrt((_REMOUNTING_TERMS + 1) / 2)
    gains = (10 ** (weights @ shapes / 20)).astype(np.float32)
    return fft.irfft(fft.rfft(signals, size) * gains, size)[:, : signals.shape[1]]


def tacho_pulses(gearbox: Gearbox, motion: Motion, start: float, turns: Array) -> Tacho:
    """The pulses of a recording that begins `start` s into a run and covers `turns` (first and last) of the input."""
    tacho = gearbox.tacho
    per_turn = float(kinematics(gearbox).shaft_order(tacho.shaft)) * tacho.pulses_per_rev
    pulses = np.arange(math.ceil(turns[0] * per_turn), math.ceil(turns[1] * per_turn))
    return Tacho(motion.times_at(pulses / per_turn) - start, tacho.shaft, tacho.pulses_per_rev)
