"""A signal as lines at the harmonics of every gear plus a background: taking it apart, and putting lines together."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from geartwin.identification.averages import harmonics, waveform
from geartwin.identification.tracking import Tracked
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

HIGHEST_LINE = 0.48  # of the sample rate
_RESOLUTION = 20.0  # Hz, of the background
_OVERSAMPLING = 16  # keeps the error of reading a turn's table along straight lines under −45 dB
_SWEEPS = 2
_FEWEST_TURNS = 4  # of a gear, for its lines to be told from the background


@dataclass(frozen=True, eq=False)
class Lines:
    """Line i is harmonic `numbers[i]` of the order `bases[families[i]]`.

    Lines of one `group` come from one place, and so reach a sensor by one path: a mesh, or the teeth of one shaft.
    `harmonics` says which harmonic of its mesh a line is, and is 0 for the others.
    """

    bases: tuple[float, ...]
    families: Array = field(repr=False)
    numbers: Array = field(repr=False)
    groups: Array = field(repr=False)
    harmonics: Array = field(repr=False)

    @classmethod
    def of(cls, gearbox: Gearbox, highest_order: float) -> Self:
        """Every harmonic of every gear, once."""
        motion = kinematics(gearbox)
        bases = sorted({gear.order for gear in motion.gears.values()}, reverse=True)
        meshes = sorted({stage.mesh_order for stage in motion.stages})
        rows = []
        for family, base in enumerate(bases):
            numbers = np.arange(1, math.floor(highest_order / base) + 1)
            for faster in bases[:family]:
                numbers = numbers[numbers % (base / faster).denominator > 0]
            groups, of_mesh = np.full(len(numbers), len(meshes) + family), np.zeros_like(numbers)
            for group, mesh in enumerate(meshes):
                ratio = base / mesh
                own = numbers % ratio.denominator == 0
                groups[own], of_mesh[own] = group, numbers[own] // ratio.denominator * ratio.numerator
            rows.append([np.full(len(numbers), family), numbers, groups, of_mesh])
        families, numbers, groups, of_mesh = np.concatenate(rows, axis=1)
        return cls(tuple(map(float, bases)), families, numbers, np.unique(groups, return_inverse=True)[1], of_mesh)

    @property
    def orders(self) -> Array:
        return np.take(self.bases, self.families) * self.numbers

    def signal(self, amplitudes: Array, turns: Array, family: int) -> Array:
        """One family's share of Re Σ amplitude · exp(2πi · order · turns), from channels × lines."""
        own = (self.families == family) & amplitudes.any(axis=0)
        spectrum = np.zeros((len(amplitudes), self.numbers[own].max(initial=0) + 1), np.complex64)
        spectrum[:, self.numbers[own]] = amplitudes[:, own]
        size = fft.next_fast_len(2 * _OVERSAMPLING * spectrum.shape[1], real=True)
        table = waveform(spectrum, size)
        places = turns * self.bases[family]
        places = (places - np.floor(places)) * size
        cells = places.astype(int)
        slopes = np.diff(table, append=table[:, :1]).take(cells, axis=1, mode="wrap")
        return table.take(cells, axis=1, mode="wrap") + slopes * (places - cells).astype(np.float32)


class Parts(NamedTuple):
    """Channels × lines: complex `amplitudes`, and the power of the `noise` on them, infinite for one out of reach.

    `background` is channels × frequencies from 0 to half the sample rate, in (m/s²)²/Hz.
    """

    speed: float
    amplitudes: Array
    noise: Array
    background: Array


def split(tracked: Tracked, lines: Lines, sample_rate: float) -> Parts:
    """Least squares by two sweeps over the gears, since lines of different gears may lie within one bin."""
    assert tracked.speed is not None
    turn_rate, rest = tracked.speed / (2 * math.pi), tracked.signals - tracked.signals.mean(axis=1, keepdims=True)
    turns, frequencies = np.arange(rest.shape[1]) / tracked.samples_per_rev, lines.orders * turn_rate
    seen = (frequencies < HIGHEST_LINE * sample_rate) & (
        np.take(lines.bases, lines.families) * tracked.turns >= _FEWEST_TURNS
    )
    amplitudes = np.zeros((len(rest), len(seen)), complex)
    for family in np.tile(np.unique(lines.families[seen]), _SWEEPS):
        own, step = seen & (lines.families == family), np.zeros_like(amplitudes)
        spectrum = harmonics(replace(tracked, signals=rest), lines.bases[family])
        step[:, own] = spectrum[:, lines.numbers[own]]
        amplitudes, rest = amplitudes + step, rest - lines.signal(step, turns, family)
    length = 2 ** math.ceil(math.log2(sample_rate / _RESOLUTION))
    grid, rate = fft.rfftfreq(length, 1 / sample_rate), tracked.samples_per_rev * turn_rate
    taken = min(2 * seen.sum() / rest.shape[1], 0.5)  # the lines took this share of the background with them
    own_grid, density = _welch(rest, min(length, rest.shape[1] // 4), rate)
    background = np.array([np.interp(grid, own_grid, each) for each in density]) / (1 - taken)
    noise = np.array([np.interp(frequencies, grid, each) for each in background]) * 2 * turn_rate / tracked.turns
    return Parts(tracked.speed, amplitudes, np.where(seen, noise, np.inf), background)


def _welch(signals: Array, length: int, rate: float) -> tuple[Array, Array]:
    window = np.hanning(length + 1)[:-1]
    frames = fft.rfft(sliding_window_view(signals, length, axis=1)[:, :: length // 2] * window)
    density = np.mean(frames.real**2 + frames.imag**2, axis=1) * 2 / (rate * window @ window)
    return fft.rfftfreq(length, 1 / rate), np.maximum(density, 1e-10 * density.max(axis=1, keepdims=True))
