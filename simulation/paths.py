"""What calibration learnt of each sensor, applied to the model's accelerations: its path, mesh lines and floor."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.caching import remembering
from geartwin.simulation.dynamics.antialias import PASSBAND, REACH
from geartwin.simulation.dynamics.motion import Motion
from geartwin.simulation.dynamics.solver import Solver
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.noise import white_noise
from geartwin.simulation.short_run import short_run, short_turns
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Curve, Sensor, Spectrum

_CELLS = 8192  # in one mesh cycle; rounding to them leaves −50 dB of the 16th harmonic's change as noise
_LINES = 128  # harmonics of a mesh that can be scaled
_HIGHEST = 0.45  # of the sample rate; the anti-alias filter leaves half of a line there
_LARGEST_LINE_GAIN = 40.0  # dB; a line that the model all but lacks would be made of leakage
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


def spectrum_levels(spectrum: Spectrum | None, frequencies: Array, speed: float, torque: float) -> Array:
    """A spectrum's dB at these frequencies in Hz."""
    spectrum = spectrum or Spectrum()
    fixed = curve_levels(spectrum.by_frequency, frequencies, speed, torque)
    return fixed + curve_levels(spectrum.by_order, frequencies * (2 * math.pi / speed), speed, torque)


class SensorPaths:
    """Turns the solver's outputs into what the calibrated sensors see. `solver` gives the gearbox's, for a torque and
    its faults.
    """

    def __init__(self, gearbox: Gearbox, solver: Callable[..., Solver]) -> None:
        self.gearbox, self.solver = gearbox, solver
        self._healthy = remembering(self._healthy_lines, 256)

    def __call__(
        self, outputs: Array, motion: Motion, sample_rate: float, speed: float, torque: float, rng: np.random.Generator
    ) -> Array:
        """`speed` and `torque` are the recording's nominal means."""
        sensors = self.gearbox.accelerometers
        if any(sensor.mesh_gains or sensor.mesh_levels for sensor in sensors):
            turns = motion.turns_at((np.arange(outputs.shape[1]) + REACH) / sample_rate)
            outputs = outputs + self._line_changes(outputs, turns, sample_rate, speed, torque)
        return _filtered(sensors, outputs, sample_rate, speed, torque, rng)

    def _line_changes(self, signals: Array, turns: Array, sample_rate: float, speed: float, torque: float) -> Array:
        """What scales the mesh harmonics: each signal's mean mesh cycle, reshaped, and laid along the signal again."""
        from scipy import fft

        changes, highest = np.zeros_like(signals), _HIGHEST / np.diff(turns).max()
        done: list[Fraction] = []
        for stage, mesh in enumerate(each.mesh_order for each in kinematics(self.gearbox).stages):
            cells, lines = _mean_cycles(signals, turns, mesh)
            new = np.arange(1, min(math.ceil(highest / mesh), _LINES))
            for other in done:  # two meshes may share a line, which must be scaled once
                new = new[new % min((mesh / other).denominator, _LINES) != 0]
            for row, sensor in enumerate(self.gearbox.accelerometers):
                if curve := sensor.mesh_levels.by_order if sensor.mesh_levels else sensor.mesh_gains:
                    own = new[new * float(mesh) <= 1.000001 * curve.at[-1]]
                    orders, frequencies = own * float(mesh), own * float(mesh) * speed / (2 * math.pi)
                    gains = curve_levels(curve, orders, speed, torque)
                    if sensor.mesh_levels:
                        gains += curve_levels(sensor.mesh_levels.by_frequency, frequencies, speed, torque)
                        gains -= spectrum_levels(sensor.path, frequencies, speed, torque)
                        gains -= self._healthy(speed, torque, sample_rate)[stage, row, own]
                    cycle = np.zeros(_CELLS // 2 + 1, np.complex64)
                    cycle[own] = lines[row, own] * (10 ** (np.minimum(gains, _LARGEST_LINE_GAIN) / 20) - 1)
                    changes[row] += fft.irfft(cycle, norm="forward")[cells]
            done.append(mesh)
        return changes

    def _healthy_lines(self, speed: float, torque: float, sample_rate: float) -> Array:
        """Those of the model, in dB re 1 m/s² RMS, as stages × sensors × harmonics."""
        signals = short_run(self.gearbox, self.solver(torque, ()), speed, sample_rate, 2 * short_turns(self.gearbox))
        turns = np.arange(signals.shape[1]) * (speed / (2 * math.pi * sample_rate))
        lines = [_mean_cycles(signals, turns, stage.mesh_order)[1] for stage in kinematics(self.gearbox).stages]
        return 10 * np.log10(2 * np.abs(lines) ** 2 + 1e-30)


def _mean_cycles(signals: Array, turns: Array, mesh: Fraction) -> tuple[Array, Array]:
    """Each sample's cell of the mesh cycle, and each signal's Fourier coefficients there, under a Hann window."""
    from scipy import fft

    cells = (turns * (float(mesh) * _CELLS) + 0.5).astype(np.int64) & (_CELLS - 1)
    weights = np.sin(np.linspace(0, np.pi, len(turns), dtype=np.float32)) ** 2 * (2 / (len(turns) - 1))
    return cells, fft.rfft([np.bincount(cells, signal * weights, _CELLS) for signal in signals])[:, :_LINES]


def _filtered(
    sensors: tuple[Sensor, ...],
    accelerations: Array,
    sample_rate: float,
    speed: float,
    torque: float,
    rng: np.random.Generator,
) -> Array:
    """Through each sensor's path, and with its floor added."""
    if not any(sensor.path or sensor.floor for sensor in sensors):
        return accelerations
    from scipy import fft

    samples = accelerations.shape[1]
    size = fft.next_fast_len(samples, real=True)
    spectra = fft.rfft(accelerations.astype(np.float32, copy=False), size)
    for spectrum, sensor in zip(spectra, sensors, strict=True):
        if sensor.path:
            spectrum *= fft.rfft(_impulse_response(sensor.path, sample_rate, speed, torque, size), size)
        if sensor.floor:
            sizes = _noise_sizes(sensor.floor, sample_rate, speed, torque, size)
            spectrum[1:] += sizes[1:] * white_noise(rng, (2 * len(spectrum) - 2,)).view(np.complex64)
    return fft.irfft(spectra, size)[:, :samples]


@lru_cache(maxsize=8)
def _noise_sizes(floor: Spectrum, sample_rate: float, speed: float, torque: float, size: int) -> Array:
    """The standard deviation of each bin's two parts, behind the anti-alias filter."""
    shares = np.arange(size // 2 + 1) / size
    levels = spectrum_levels(floor, shares * sample_rate, speed, torque).astype(np.float32)
    filtered = np.clip((0.5 - shares) / (0.5 - PASSBAND), 0, 1).astype(np.float32)
    return np.exp(levels * (math.log(10) / 20)) * filtered * math.sqrt(size * sample_rate / 4)


def _impulse_response(path: Spectrum, sample_rate: float, speed: float, torque: float, longest: int) -> Array:
    """Of least phase, from the folded cepstrum, so that an impact rings after it happens and not before."""
    from scipy import fft

    seconds = max(_FILTER_SECONDS, _FILTER_TURNS * 2 * math.pi / speed)
    size = 2 ** min(math.ceil(math.log2(max(seconds * sample_rate, 64))), longest.bit_length() - 1)
    levels = spectrum_levels(path, fft.rfftfreq(size, 1 / sample_rate), speed, torque)
    cepstrum = fft.irfft((levels * (math.log(10) / 20)).astype(np.float32))
    cepstrum[1 : size // 2] *= 2
    cepstrum[size // 2 + 1 :] = 0
    return fft.irfft(np.exp(fft.rfft(cepstrum)))
