"""A verdict on an analysis, against healthy recordings of the same machine at the same speed and load.

No level is faulty in itself: some healthy gearboxes are more impulsive, and louder, than broken ones.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from geartwin.diagnosis.analysis import Analysis
from geartwin.diagnosis.lines import SLIP, Line, shaft_names
from geartwin.simulation.kinematics import kinematics

_DOUBLING_DB = 20 * math.log10(2)
_FALSE_ALARM_RATE = 1e-3
"""Of each comparison, where there are enough baseline recordings to know their scatter."""
_ENOUGH = 5
_SPEED_TOLERANCE, _TORQUE_TOLERANCE = 0.05, 0.15
_OVER_MEDIAN = 1.2
"""The RMS of a noise line's amplitude over its median."""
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
    peers = [other for other in baseline if _alike(analysis, other)]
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


def _alike(one: Analysis, other: Analysis) -> bool:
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
    healthy = [_levels(peer, lines, analysis) for peer in peers]
    for key, value in _levels(analysis, lines).items():
        levels = 20 * np.log10([each[key] for each in healthy if each.get(key, 0) > 0])
        if (count := len(levels)) and value > 0:
            limit = levels.max() + _DOUBLING_DB
            if count >= _ENOUGH:
                reach = stdtrit(count - 1, 1 - _FALSE_ALARM_RATE) * math.sqrt(1 + 1 / count)
                limit = max(limit, levels.mean() + reach * levels.std(ddof=1))
            if (level := 20 * math.log10(value)) > limit:
                yield Finding(*key, float(level - levels.mean()))


def _levels(
    analysis: Analysis, lines: list[Line], newer: Analysis | None = None
) -> dict[tuple[str, str | None, str | None], float]:
    """By what, part and channel.

    As a baseline for a `newer` analysis, a level is no lower than the noise round it, where chance may have put it. It
    is also raised if the newer recording is shorter, and so averages away less noise.
    """
    motion = kinematics(analysis.gearbox)
    shared = [gear for gear in analysis.averages if gear in (newer or analysis).averages]
    ratio = max(
        (analysis.averages[gear].turns / (newer or analysis).averages[gear].turns for gear in shared), default=1
    )
    noisier, floor = math.sqrt(max(ratio, 1)), _OVER_MEDIAN if newer else 0.0
    levels: dict[tuple[str, str | None, str | None], float] = {
        ("sidebands", each.gear, None): noisier * max(each.amplitude, floor * each.surroundings)
        for each in analysis.sidebands
    }
    levels |= {("RMS", None, channel): rms for channel, rms in analysis.rms.items()}
    for shaft, gear in {shaft_names(motion)[motion.gears[gear].order]: gear for gear in shared}.items():
        values = analysis.indicators.gears[gear]
        for channel, rms, fm4 in zip(analysis.channels, values["difference_rms"], values["fm4"], strict=True):
            # The fourth root of the fourth moment: an amplitude that one tooth's impact raises before the RMS.
            levels["difference signal", shaft, channel] = noisier * rms * fm4**0.25
    envelope, noise = analysis.envelope, analysis.envelope.floor
    for line in lines:
        index = analysis.channels.index(line.channel)
        height = envelope.highest(line.order, SLIP * (line.kind == "bearing"))[index]
        beside = noise[index].take(round(line.order / envelope.step), mode="clip")
        levels["envelope line", line.source, line.channel] = max(height, 2 * floor * noisier * beside)
    return levels
