"""All that can be said of a recording from tooth counts alone, in one pass over it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from geartwin.diagnosis.analysis.gear_averages import GearAverage, RunningAverages, tracked_blocks
from geartwin.diagnosis.analysis.indicators import Indicators, condition_indicators
from geartwin.diagnosis.analysis.lines import Line, named_lines
from geartwin.diagnosis.analysis.sidebands import Sidebands, ranked_sidebands
from geartwin.diagnosis.analysis.spectra import Cepstrum, RunningSpectra, Spectrum, cepstrum
from geartwin.identification.tracking import Tracked
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.recording import Recording
from geartwin.simulation.shown import Shown
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.units import RPM

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SEGMENT_TURNS = 64
_BINS_BETWEEN_SIDEBANDS = 16
_FEW_TURNS = 4


@dataclass(frozen=True, eq=False)
class Analysis(Shown):
    """One recording's spectra, averages and indicators. It passes no verdict: `compare` does, given a baseline.

    `speed` is the measured mean at the input shaft in rad/s. `angle_from` is "tacho", "comb" (the mesh lines) or
    "average" (the recording was one). `doubt` says why the angle may be wrong; `notes` hold that and other cautions.
    """

    name: str
    gearbox: Gearbox = field(repr=False)
    channels: tuple[str, ...]
    speed: float | None
    torque: float | None
    load: str | None
    angle_from: str
    repaired_pulses: int
    doubt: str | None = field(repr=False)
    notes: tuple[str, ...]
    spectrum: Spectrum = field(repr=False)
    envelope: Spectrum = field(repr=False)
    lines: tuple[Line, ...] = field(repr=False)
    envelope_lines: tuple[Line, ...] = field(repr=False)
    averages: dict[str, GearAverage] = field(repr=False)
    sidebands: tuple[Sidebands, ...] = field(repr=False)
    indicators: Indicators = field(repr=False)

    @property
    def speed_rpm(self) -> float | None:
        return None if self.speed is None else self.speed / RPM

    @property
    def rms(self) -> dict[str, float]:
        """By channel, in m/s², without the sensor's offset."""
        return dict(zip(self.channels, self.indicators.signal["rms"].tolist(), strict=True))

    @property
    def cepstrum(self) -> Cepstrum:
        return cepstrum(self.spectrum)

    def plot(self, channel: str | None = None) -> "Figure":
        """The spectra with their named lines, the cepstrum and each shaft's average. Default: the strongest channel."""
        from geartwin.plots.analysis import plot_analysis

        return plot_analysis(self, channel)


def analyze(recording: Recording, gearbox: Gearbox, band: tuple[float, float] | None = None) -> Analysis:
    """Analyse a recording of any length, or raise an InputError that says why it is unfit.

    `band` is that of the envelope, in orders of the input shaft. By default it is the whole band, whitened.
    """
    slowest = min(gear.order for gear in kinematics(gearbox).gears.values())
    running_averages = RunningAverages(gearbox)
    running_spectra = RunningSpectra(max(_SEGMENT_TURNS, float(_BINS_BETWEEN_SIDEBANDS / slowest)), band)
    for tracked in tracked_blocks(recording, gearbox):
        running_averages.add(tracked)
        running_spectra.add(tracked)
    averages, (spectrum, envelope), angle = running_averages.result(), running_spectra.result(), tracked.angle
    return Analysis(
        name=recording.name,
        gearbox=gearbox,
        channels=recording.channels,
        speed=angle.speed if angle else recording.speed,
        torque=recording.torque,
        load=recording.load,
        angle_from=angle.source if angle else "average",
        repaired_pulses=angle.repaired if angle else 0,
        doubt=angle.doubt if angle else None,
        notes=tuple(_notes(tracked, gearbox, averages)),
        spectrum=spectrum,
        envelope=envelope,
        lines=named_lines(spectrum, gearbox, recording.channels),
        envelope_lines=named_lines(envelope, gearbox, recording.channels),
        averages=averages,
        sidebands=ranked_sidebands(averages, gearbox),
        indicators=condition_indicators(recording, gearbox, averages),
    )


def _notes(tracked: Tracked, gearbox: Gearbox, averages: dict[str, GearAverage]) -> Iterator[str]:
    if tracked.angle and tracked.angle.doubt:
        yield tracked.angle.doubt
    if tracked.angle and tracked.angle.repaired:
        yield f"{tracked.angle.repaired} tacho pulses were dropped or filled in"
    for stage in kinematics(gearbox).stages:
        if stage.mesh_order > tracked.highest_order:
            yield f'the mesh of "{stage.name}" lies above the band, which ends at order {tracked.highest_order:.4g}'
    for gear in gearbox.gears:
        if gear not in averages:
            yield f'"{gear}" has no average and no indicators: the recording holds no whole turns of it'
        elif tracked.angle and averages[gear].turns < _FEW_TURNS:
            yield f'"{gear}" makes only {averages[gear].turns:.2g} turns, so its average holds other shafts\' lines too'
