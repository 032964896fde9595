"""The LPV-GAR surrogate: one GAR model whose lines and AR background vary with speed, load and fault size."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from geartwin.identification.angle import shaft_angle
from geartwin.identification.surrogate.design import simulate_design
from geartwin.identification.surrogate.layer import Layer
from geartwin.identification.surrogate.lines import HIGHEST_LINE, Lines, Parts, split
from geartwin.identification.surrogate.local import LocalModel, autoregression
from geartwin.identification.surrogate.path import knots
from geartwin.identification.surrogate.range import Point, Range, one_fault
from geartwin.identification.tracking import track
from geartwin.simulation.aliases import Array, Seed
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.shown import Shown
from geartwin.simulation.spec.faults import Fault
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.operation import is_load_name
from geartwin.simulation.spec.quantities import SPEED, TORQUE
from geartwin.simulation.spec.sensors import Acquisition
from geartwin.simulation.spec.units import RPM
from geartwin.simulation.truth import Truth

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FEWEST_SIMULATIONS, _MOST_RECORDINGS = 12, 300
_FAINTEST = 0.1  # the power given to a line that is lost in its noise, as a share of that noise
_NEARNESS = (1, 2, 4)  # what speed, load and severity count for when phases are borrowed


@dataclass(frozen=True, eq=False, repr=False)
class Surrogate(Shown):
    """Make one with `simulate` or `identify`. Each layer after the first is from a fine-tuning.

    `phases` are those of the lines' sources at the first layer's points, and `known` says which lines were seen.
    """

    gearbox: Gearbox
    channels: tuple[str, ...]
    sample_rate: float
    range: Range
    lines: Lines
    layers: tuple[Layer, ...]
    phases: Array = field(repr=False)
    known: Array = field(repr=False)

    @classmethod
    def simulate(
        cls,
        gearbox: Gearbox,
        speeds: Sequence[float | str],
        torques: Sequence[float | str],
        fault: Fault | None = None,
        acquisition: Acquisition | None = None,
        simulations: int = 180,
        seed: int = 0,
        workers: Workers = None,
    ) -> Self:
        """From simulations that it places itself, between the least and greatest of `speeds` and of `torques`, and
        from healthy up to `fault`.
        """
        if not _FEWEST_SIMULATIONS <= simulations <= _MOST_RECORDINGS:
            raise InputError(f"simulations is {simulations}. Give {_FEWEST_SIMULATIONS} to {_MOST_RECORDINGS}.")
        if isinstance(speeds, str) or isinstance(torques, str) or not (len(speeds) and len(torques)):
            raise InputError('Give speeds and torques as lists, such as ["400 rpm", "800 rpm"] and ["40 N*m"].')
        sizes = (0.0, fault.severity if fault else 0.0)
        corners = [_point(gearbox, *corner) for corner in product(speeds, torques, sizes)]
        span = Range.of(corners, (fault,) if fault else ())
        return cls.identify(gearbox, *simulate_design(gearbox, span, simulations, acquisition, seed, workers), workers)

    @classmethod
    def identify(
        cls,
        gearbox: Gearbox,
        recordings: Sequence[Recording],
        truths: Sequence[Truth] | None = None,
        workers: Workers = None,
    ) -> Self:
        """From steady recordings that span the range: healthy ones, and one fault in several sizes."""
        recordings, points = _points(gearbox, recordings, truths)
        span, first = Range.of(points, one_fault(truths or ())), recordings[0]
        rate = float(first.sample_rate or 0)
        lines = Lines.of(gearbox, HIGHEST_LINE * rate * 2 * math.pi / span.lowest[0])
        blank = cls(gearbox, first.channels, rate, span, lines, (), np.empty(0), np.empty(0))
        layer, parts = blank._layer(recordings, points, workers)
        phases = [np.angle(each.amplitudes) - layer.path(lines, each.speed).imag for each in parts]
        known = np.isfinite(np.min([each.noise[0] for each in parts], axis=0))
        return replace(blank, layers=(layer,), phases=np.array(phases, np.float32), known=known)

    def fine_tune(
        self, recordings: Sequence[Recording], truths: Sequence[Truth] | None = None, workers: Workers = None
    ) -> Self:
        """A surrogate that follows these measurements. Without truths they are taken as healthy."""
        one_fault(truths or (), self.range.fault)
        layer, _ = self._layer(*_points(self.gearbox, recordings, truths), workers)
        return replace(self, layers=(*self.layers, layer))

    def at(self, speed: float | str, torque: float | str, severity: float | str = 0) -> LocalModel:
        """The GAR model at one point: numbers in SI, or text such as "600 rpm"; the torque may be a named load."""
        point = _point(self.gearbox, speed, torque, self.truth(severity).severity)
        scaled = self.range.scaled(point)
        levels, background = self._levels(point.speed, scaled)
        nearest = np.linalg.norm((self.layers[0].background.points - scaled) * _NEARNESS, axis=1).argmin()
        heard = self.known & (self.lines.orders * point.speed < 2 * math.pi * HIGHEST_LINE * self.sample_rate)
        amplitudes = np.where(heard, np.exp(levels + 1j * self.phases[nearest]), 0)
        ar, variances = autoregression(np.exp(background), self.sample_rate)
        speed, torque, _ = point
        return LocalModel(
            self.gearbox, self.channels, self.sample_rate, speed, torque, self.lines, amplitudes, ar, variances
        )

    def record(
        self,
        speed: float | str,
        torque: float | str,
        severity: float | str = 0,
        duration: float | str = 5.0,
        seed: Seed = 0,
        **known: Any,
    ) -> Recording:
        """One recording with its tacho, from a random angle. `known` goes to the `Recording`: name, age, unit_id."""
        if is_load_name(torque):
            known["load"] = torque
        return self.at(speed, torque, severity).record(duration, seed, **known)

    def truth(self, severity: float | str = 0) -> Truth:
        """What goes beside a recording of this severity."""
        return Truth(self.range.health(severity))

    def plot(self) -> "Figure":
        """The mesh harmonics against speed, and the background."""
        from geartwin.plots.surrogate import plot_surrogate

        return plot_surrogate(self)

    def __repr__(self) -> str:
        (slow, light, small), (fast, heavy, large) = self.range.lowest, self.range.highest
        fault = f", {Truth(self.range.fault).kind} of {small:.3g} to {large:.3g}" if self.range.fault else ""
        return (
            f"Surrogate({self.gearbox.name}: {slow / RPM:.4g} to {fast / RPM:.4g} rpm, "
            f"{light:.3g} to {heavy:.3g} N·m{fault}{', fine-tuned' * (len(self.layers) > 1)})"
        )

    def _levels(self, speed: float, point: Array) -> tuple[Array, Array]:
        """ln of the lines' amplitudes, with their paths' phases, and ln of the background."""
        first, *tunings = self.layers
        source = first.source(point)
        levels = source + first.path(self.lines, speed)
        for layer in tunings:
            # A line's own correction is for what was measured; what a larger fault adds takes only the path's.
            sizes = layer.background.points[:, 2]
            measured = first.source(np.r_[point[:2], np.clip(point[2], sizes.min(), sizes.max())])
            share = np.exp(2 * np.minimum(measured - source, 0))
            gain = share * np.exp(2 * layer.source(point)) + 1 - share
            levels = levels + layer.path(self.lines, speed) + np.log(gain) / 2
        return levels, np.sum([layer.background(point) for layer in self.layers], axis=0)

    def _layer(self, recordings: list[Recording], points: list[Point], workers: Workers) -> tuple[Layer, list[Parts]]:
        """Of what the layers so far leave unexplained."""
        scaled = np.array([self.range.scaled(point, each.name) for each, point in zip(recordings, points, strict=True)])
        parts = list(parallel_map(partial(_split, self), recordings, workers))
        _, amplitudes, noise, backgrounds = map(np.array, zip(*parts, strict=True))
        seen, speeds = np.isfinite(noise), np.array([point.speed for point in points])
        power = np.where(seen, np.maximum(np.abs(amplitudes) ** 2 - noise, _FAINTEST * noise), 1)
        levels, floors = np.log(power) / 2, np.log(backgrounds)
        if self.layers:
            for number in range(len(points)):
                level, floor = self._levels(speeds[number], scaled[number])
                levels[number] -= level.real
                floors[number] -= floor
        return Layer.fit(self.lines, knots(self.sample_rate), scaled, speeds, levels, noise / power / 2, floors), parts


def _point(gearbox: Gearbox, speed: float | str, torque: float | str, severity: float) -> Point:
    torque = gearbox.torque_of(torque) if is_load_name(torque) else TORQUE.parse(torque, "torque")
    return Point(float(SPEED.parse(speed, "speed")), float(torque), severity)


def _points(
    gearbox: Gearbox, recordings: Sequence[Recording], truths: Sequence[Truth] | None
) -> tuple[list[Recording], list[Point]]:
    truths = [Truth()] * len(recordings) if truths is None else truths
    if not 0 < len(recordings) == len(truths) <= _MOST_RECORDINGS:
        raise InputError(
            f"A surrogate takes 1 to {_MOST_RECORDINGS} recordings, each with its truth, not {len(recordings)} with "
            f"{len(truths)}. A few dozen that span the range are enough."
        )
    recordings, points = list(recordings), []
    for recording, truth in zip(recordings, truths, strict=True):
        torque = recording.load if recording.torque is None else recording.torque
        if torque is None:
            raise InputError(
                f"{recording.name} has no torque. Give it, or name its load; any one value if all are alike."
            )
        angle = shaft_angle(recording, gearbox)
        if np.ptp([each.mean() for each in np.array_split(angle.speeds, 3)]) > 0.1 * angle.speed:
            raise InputError(f"The speed of {recording.name} changes by over 10 %. Give recordings at steady speeds.")
        points.append(Point(angle.speed, gearbox.torque_of(torque), truth.severity))
    return recordings, points


def _split(surrogate: Surrogate, recording: Recording) -> Parts:
    channels, rate = surrogate.channels, surrogate.sample_rate
    if not math.isclose(recording.sample_rate or 0, rate, rel_tol=1e-3) or not set(channels) <= set(recording.channels):
        raise InputError(
            f"{recording.name} has {', '.join(recording.channels)} at {recording.sample_rate:g} Hz, but the surrogate "
            f"has {', '.join(channels)} at {rate:g} Hz. Simulate with the sensors and sample rate of the rig."
        )
    signals = recording.signals[[recording.channels.index(name) for name in channels]]
    return split(track(recording.replace(signals=signals, channels=channels), surrogate.gearbox), surrogate.lines, rate)
