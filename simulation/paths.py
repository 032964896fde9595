"""What calibration learnt of each sensor, applied to the model's accelerations: its path, mesh lines and floor."""

import math
from fractions import Fraction

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.antialias import PASSBAND, REACH
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Curve, Sensor

_CELLS = 8192  # in one mesh cycle; rounding to them leaves −50 dB of the 16th harmonic's change as noise
_FILTER_SECONDS, _FILTER_TURNS = 0.1, 2.0  # at least, so that it resolves the curves over frequency and over order


def speed_coordinate(speed: float, reference: float) -> float:
    """What `Curve.per_speed` is multiplied by."""
    return math.log2(min(max(speed / reference, 0.25), 4.0))


def torque_coordinate(torque: float, torques: tuple[float, float]) -> float:
    """What `Curve.per_torque` is multiplied by: from −½ to ½, nearly logarithmic, yet finite with no load."""
    low, high, value = (math.log(max(each, 0.0) + torques[1] / 5) for each in (*torques, torque))
    return min(max((value - low) / (high - low) - 0.5, -0.75), 0.75)


def curve_levels(curve: Curve | None, at: Array, speed: float, torque: float) -> Array:
    """A curve's dB at these frequencies or orders. No curve is 0 dB."""
    if curve is None:
        return np.zeros(len(at))
    levels = np.array(curve.levels)
    if curve.per_speed and curve.speed:
        levels += speed_coordinate(speed, curve.speed) * np.array(curve.per_speed)
    if curve.per_torque and curve.torques:
        levels += torque_coordinate(torque, curve.torques) * np.array(curve.per_torque)
    return np.interp(np.log(np.maximum(at, curve.at[0])), np.log(curve.at), levels)


def at_real_sensors(
    gearbox: Gearbox,
    accelerations: Array,
    motion: Motion,
    sample_rate: float,
    speed: float,
    torque: float,
    rng: np.random.Generator,
) -> Array:
    """The solver's outputs, as the calibrated sensors see them. `speed` and `torque` are the recording's means."""
    sensors, samples = gearbox.accelerometers, accelerations.shape[1]
    if any(sensor.mesh_lines for sensor in sensors):
        turns = motion.turns_at((np.arange(samples) + REACH) / sample_rate)
        accelerations = accelerations + _line_changes(gearbox, accelerations, turns, speed, torque)
    if not any(sensor.path or sensor.source or sensor.floor for sensor in sensors):
        return accelerations
    from scipy import fft

    size = fft.next_fast_len(samples, real=True)
    spectra = fft.rfft(accelerations.astype(np.float32, copy=False), size)
    for spectrum, sensor in zip(spectra, sensors, strict=True):
        if sensor.path or sensor.source:
            spectrum *= fft.rfft(_impulse_response(sensor, sample_rate, speed, torque, size), size)
        if sensor.floor:
            shares = np.arange(len(spectrum), dtype=np.float32) / size
            levels = curve_levels(sensor.floor, shares * sample_rate, speed, torque).astype(np.float32)
            filtered = np.clip((0.5 - shares) / (0.5 - PASSBAND), 0, 1)
            sizes = np.exp(levels * (math.log(10) / 20)) * filtered * math.sqrt(size * sample_rate / 4)
            spectrum[1:] += sizes[1:] * rng.standard_normal(2 * len(spectrum) - 2, np.float32).view(np.complex64)
    return fft.irfft(spectra, size)[:, :samples]


def _impulse_response(sensor: Sensor, sample_rate: float, speed: float, torque: float, longest: int) -> Array:
    """Of least phase, from the folded cepstrum, so that an impact rings after it happens and not before."""
    from scipy import fft

    seconds = max(_FILTER_SECONDS, _FILTER_TURNS * 2 * math.pi / speed)
    size = 2 ** min(math.ceil(math.log2(max(seconds * sample_rate, 64))), longest.bit_length() - 1)
    frequencies = fft.rfftfreq(size, 1 / sample_rate)
    levels = curve_levels(sensor.path, frequencies, speed, torque)
    levels += curve_levels(sensor.source, frequencies * (2 * math.pi / speed), speed, torque)
    cepstrum = fft.irfft((levels * (math.log(10) / 20)).astype(np.float32))
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    return fft.irfft(np.exp(fft.rfft(cepstrum)))


def _line_changes(gearbox: Gearbox, signals: Array, turns: Array, speed: float, torque: float) -> Array:
    """What scales the mesh harmonics: each signal's mean mesh cycle, reshaped, and laid along the recording again."""
    from scipy import fft

    weights = np.sin(np.linspace(0, np.pi, len(turns), dtype=np.float32)) ** 2
    weighted, changes = signals * (weights / weights.sum()), np.zeros_like(signals)
    highest = 0.45 / np.diff(turns).max()
    done: list[Fraction] = []
    for mesh in (stage.mesh_order for stage in kinematics(gearbox).stages):
        cells = (turns * (float(mesh) * _CELLS) + 0.5).astype(np.int64) & (_CELLS - 1)
        for sensor, signal, change in zip(gearbox.accelerometers, weighted, changes, strict=True):
            if sensor.mesh_lines is None:
                continue
            count = min(int(min(highest, 1.000001 * sensor.mesh_lines.at[-1]) / mesh), _CELLS // 16)
            # Two meshes may share a line, which must be scaled once.
            new = np.array([h for h in range(1, count + 1) if all(h * mesh % other for other in done)], int)
            gains = 10 ** (curve_levels(sensor.mesh_lines, new * float(mesh), speed, torque) / 20)
            cycle = np.zeros(_CELLS // 2 + 1, complex)
            cycle[new] = fft.rfft(np.bincount(cells, signal, _CELLS))[new] * (gains - 1)
            change += fft.irfft(cycle, norm="forward").astype(np.float32)[cells]
        done.append(mesh)
    return changes
