"""A verdict on an analysis, against healthy recordings of the same machine at the same speed and load.

No level is faulty in itself: some healthy gearboxes are more impulsive, and louder, than broken ones.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from geartwin.diagnosis.analysis.lines import SLIP, Line, shaft_names
from geartwin.diagnosis.analysis.recording import Analysis
from geartwin.diagnosis.analysis.spectra import Spectrum
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import kinematics

_DOUBLING_DB = 20 * math.log10(2)
_FALSE_ALARM_RATE = 1e-3
"""Of each comparison, where there are enough baseline recordings to know their scatter."""
_ENOUGH = 5
_SPEED_TOLERANCE, _TORQUE_TOLERANCE = 0.05, 0.15
_OVER_MEDIAN, _PEAK_OVER_MEDIAN = 1.2, 2.4
"""Over the median of a noise spectrum: its RMS, and about the highest of fifty bins."""
_OWN_RISE_DB = 3.0
"""A part is blamed only if it rose by this much more than the whole signal, which a remounted sensor changes too."""


@dataclass(frozen=True)
class Finding:
    """A level that rose past its limit. `part` is a gear, a shaft's gears or a bearing; None for the whole signal."""

    what: str
    part: str | None
    channel: str | None
    rise_db: float

    def __str__(self) -> str:
        where = (f" of {self.part}" if self.part else "") + (f" in {self.channel}" if self.channel else "")
        return f"{self.what}{where}: +{self.rise_db:.1f} dB"


@dataclass(frozen=True)
class Verdict:
    """`state` is "as baseline", "changed", or "not compared" with a `reason`. `findings` are greatest first."""

    state: str
    suspect: str | None = None
    findings: tuple[Finding, ...] = ()
    compared_with: int = 0
    reason: str | None = None

    def __str__(self) -> str:
        suspect = f", most at {self.suspect}" if self.suspect else ""
        return f"{self.state}{suspect}" + (f": {self.reason}" if self.reason else "")


def compare(analysis: Analysis, baseline: Sequence[Analysis]) -> Verdict:
    """Changed, if a level is twice the baseline's highest and, given five recordings or more, beyond their scatter."""
    if analysis.doubt:
        return Verdict("not compared", reason=analysis.doubt)
    peers = [other for other in baseline if alike(analysis, other)]
    if not peers:
        return Verdict("not compared", reason="no baseline recording has these channels, this speed and this load")
    findings = sorted(_findings(analysis, peers), key=lambda finding: -finding.rise_db)
    gains = {
        channel: 20 * math.log10(rms / max(peer.rms[channel] for peer in peers))
        for channel, rms in analysis.rms.items()
    }
    blamed = (
        finding.part
        for finding in findings
        if finding.part and finding.rise_db > gains.get(finding.channel or "", max(gains.values())) + _OWN_RISE_DB
    )
    return Verdict("changed" if findings else "as baseline", next(blamed, None), tuple(findings), len(peers))


def alike(one: Analysis, other: Analysis) -> bool:
    """Whether `other` is fit to compare with: of the same channels, at about the same speed and load."""

    def close(a: float | None, b: float | None, tolerance: float) -> bool:
        return a is b if a is None or b is None else math.isclose(a, b, rel_tol=tolerance)

    return (
        not other.doubt
        and set(one.channels) == set(other.channels)
        and (one.angle_from == "average") == (other.angle_from == "average")
        and close(one.speed, other.speed, _SPEED_TOLERANCE)
        and (one.load == other.load if one.load or other.load else close(one.torque, other.torque, _TORQUE_TOLERANCE))
    )


def _findings(analysis: Analysis, peers: list[Analysis]) -> Iterator[Finding]:
    lines = [line for line in analysis.envelope_lines if line.kind in ("bearing", "shaft") and line.name[:2] == "1×"]
    healthy = [{key: level for key, level, _ in _levels(peer, lines)} for peer in peers]
    for key, value, noise in _levels(analysis, lines):
        known = [max(each[key], noise) for each in healthy if each.get(key, 0) > 0]
        if known and value > 0:
            level, *levels = 20 * np.log10([value, *known])
            limit = max(levels) + _DOUBLING_DB
            if (count := len(levels)) >= _ENOUGH:
                reach = stdtrit(count - 1, 1 - _FALSE_ALARM_RATE) * math.sqrt(1 + 1 / count)
                limit = max(limit, np.mean(levels) + reach * np.std(levels, ddof=1))
            if level > limit:
                yield Finding(*key, float(level - np.mean(levels)))


def _levels(analysis: Analysis, lines: list[Line]) -> Iterator[tuple[tuple[str, str | None, str | None], float, float]]:
    """What, part and channel; the level; and what would be read there of all that does not turn with the gears.

    That last grows with a shorter recording or a failing bearing, and must not be taken for a change in a gear.
    """
    motion, spectrum, envelope = kinematics(analysis.gearbox), analysis.spectrum, analysis.envelope
    floor = _OVER_MEDIAN * np.linalg.norm(spectrum.floor, axis=0)
    for each in analysis.sidebands:
        segments = analysis.averages[each.gear].turns / motion.gears[each.gear].order * spectrum.step
        beside = floor.take(round(motion.mesh_order(each.gear) / spectrum.step), mode="clip")
        yield ("sidebands", each.gear, None), each.amplitude, beside / math.sqrt(segments)
    yield from ((("RMS", None, channel), rms, 0.0) for channel, rms in analysis.rms.items())
    shafts = shaft_names(motion)
    asynchronous = _power_between(spectrum, [float(order) for order in shafts])
    for shaft, gear in {shafts[motion.gears[gear].order]: gear for gear in analysis.averages}.items():
        # The fourth root of the fourth moment: an amplitude that one tooth's impact raises before the RMS.
        values = analysis.indicators.gears[gear]
        levels = values["difference_rms"] * values["fm4"] ** 0.25
        noises = np.sqrt(asynchronous / analysis.averages[gear].turns) * 3**0.25
        for channel, level, noise in zip(analysis.channels, levels, noises, strict=True):
            yield ("difference signal", shaft, channel), level, noise
    floors = _PEAK_OVER_MEDIAN * envelope.floor
    for line in lines:
        index = analysis.channels.index(line.channel)
        height = envelope.highest(line.order, SLIP * (line.kind == "bearing"))[index]
        beside = floors[index].take(round(line.order / envelope.step), mode="clip")
        yield ("envelope line", line.source, line.channel), height, beside


def _power_between(spectrum: Spectrum, orders: list[float]) -> Array:
    """Each channel's power, were the whole band like the bins clear of these orders' harmonics; 0 if none is."""
    clear = np.all([np.abs((spectrum.orders + o / 2) % o - o / 2) > 2.5 * spectrum.step for o in orders], axis=0)
    # A sine of amplitude a has power a²/2, and a Hann window spreads it over 1.5 bins.
    return np.asarray((spectrum.amplitudes**2).sum(axis=1, where=clear) / (3 * max(clear.mean(), 1e-9)))
