"""All condition indicators of a recording: flat for learning, or as a table."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from geartwin.diagnosis.analysis.gear_averages import GearAverage, gear_averages
from geartwin.diagnosis.analysis.gear_indicators import GEAR_INDICATORS, gear_indicators
from geartwin.diagnosis.analysis.statistics import signal_statistics
from geartwin.simulation.aliases import Array
from geartwin.simulation.parallel import Workers, parallel_map
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Indicators:
    """One recording's indicators, each with a value for each channel: those of the raw `signal`, and by gear."""

    name: str
    unit_id: str | None
    channels: tuple[str, ...]
    signal: dict[str, Array] = field(repr=False)
    gears: dict[str, dict[str, Array]] = field(repr=False)

    def flat(self) -> dict[str, float]:
        """With keys such as "input_side.rms" and "input_side.pinion.fm4"."""
        groups = {"": self.signal} | {f"{gear}.": values for gear, values in self.gears.items()}
        return {
            f"{channel}.{prefix}{name}": float(values[index])
            for index, channel in enumerate(self.channels)
            for prefix, group in groups.items()
            for name, values in group.items()
        }


def condition_indicators(
    recording: Recording, gearbox: Gearbox, averages: Mapping[str, GearAverage] | None = None
) -> Indicators:
    """All indicators, from the `averages` if they are at hand. Those of a gear that made no whole turn are NaN."""
    averages = gear_averages(recording, gearbox) if averages is None else averages
    unknown = dict.fromkeys(GEAR_INDICATORS, np.full(len(recording.channels), math.nan))
    gears = {gear: gear_indicators(averages, gearbox, gear) if gear in averages else unknown for gear in gearbox.gears}
    return Indicators(recording.name, recording.unit_id, recording.channels, signal_statistics(recording.source), gears)


def indicator_values(recording: Recording, gearbox: Gearbox) -> dict[str, float]:
    """All indicators as "channel.name" and "channel.gear.name". The keys depend only on the gears and channels."""
    return condition_indicators(recording, gearbox).flat()


def indicator_table(
    recordings: Sequence[Recording], gearbox: Gearbox, baseline: Sequence[Recording] = (), workers: Workers = None
) -> "DataFrame":
    """A row for each recording, channel and gear. Give each unit's recordings in the order in which they were taken.

    `na4` and `nb4` are normalised by the unit's recordings so far, and `na4_star` by the healthy `baseline`.
    """

    def measured(group: Sequence[Recording]) -> list[Indicators]:
        return list(parallel_map(lambda index: condition_indicators(group[index], gearbox), range(len(group)), workers))

    return tabulate(measured(recordings), measured(baseline))


def tabulate(indicators: Iterable[Indicators], baseline: Sequence[Indicators] = ()) -> "DataFrame":
    """`indicator_table` from indicators that are at hand. Statistics of the raw signal start with "signal_"."""
    import pandas as pd

    table = pd.DataFrame(
        {"recording": each.name, "unit_id": each.unit_id, "channel": channel, "gear": gear}
        | {name: values[index] for name, values in group.items()}
        | {f"signal_{name}": values[index] for name, values in each.signal.items()}
        for each in indicators
        for index, channel in enumerate(each.channels)
        for gear, group in each.gears.items()
    )
    if table.empty:
        return table
    if baseline:
        healthy = tabulate(baseline).eval("variance = residual_rms**2").groupby(["channel", "gear"]).variance.mean()
        variance = table.join(healthy, on=["channel", "gear"]).variance
        table.insert(table.columns.get_loc("na4") + 1, "na4_star", table.na4 * (table.residual_rms**2 / variance) ** 2)
    for name, rms in (("na4", "residual_rms"), ("nb4", "modulation_rms")):
        histories = (table[rms] ** 2).groupby([table.unit_id.fillna(""), table.channel, table.gear])
        table[name] *= (table[rms] ** 2 / histories.transform(lambda past: past.expanding().mean())) ** 2
    return table
