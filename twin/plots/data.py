"""A first look at recordings: a data set's lives, and a few waveforms with their spectra."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from geartwin.plots.style import BLUE, COLOURS, GREY, figure, literal
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec import units
from geartwin.simulation.spec.quantities import SPEED, TIME, TORQUE, quantity_of
from geartwin.summaries.scenario import health_text

if TYPE_CHECKING:
    from geartwin.store.dataset import DataSet

_SHOWN, _CHANNELS_SHOWN = 4, 8
_SAMPLES, _WAVEFORM_SAMPLES, _SEGMENT = 1 << 18, 1 << 14, 1 << 12
_TRUTHS_READ = 10_000
_TITLE: dict[str, Any] = {"x": 0.01, "ha": "left", "weight": "bold"}


class _Trace(NamedTuple):
    title: str
    values: Array
    sample_rate: float | None
    unit: str = "m/s²"


def plot_data_set(data_set: "DataSet") -> Figure:
    """The lives, if it has any; then recordings of different faults, or of one unit as it ages."""
    scenario = data_set.scenario
    # Lives are read from the first on, so that each is whole; a grid is sampled evenly.
    rows = np.unique(np.linspace(0, len(data_set) - 1, _TRUTHS_READ).astype(int))
    start = min(scenario.grid_recordings, max(len(data_set) - _TRUTHS_READ, 0))
    part = data_set[start : start + _TRUTHS_READ] if scenario.life else data_set[rows]
    table, truths = part.truth(), part.truths()
    aged = table[table.age.notna()]
    if len(aged):
        choices = aged.index[aged.unit_id == aged.unit_id.iloc[0]]
    else:
        choices = table.drop_duplicates("kind", keep="last").index
        choices = choices if len(choices) > 2 else table.drop_duplicates("case", keep="last").index
    chosen = [int(choices[index]) for index in _spread(len(choices), _SHOWN - bool(len(aged)))]

    lives = int(len(aged) > 0)
    picture, axes = figure(lives + len(chosen), 2, (11, 0.6 + 3.2 * lives + 1.9 * len(chosen)),
                           height_ratios=[1.9] * lives + [1] * len(chosen))  # fmt: skip
    picture.suptitle(literal(f"{data_set.gearbox.name}: {len(data_set):,} simulated recordings"), **_TITLE)
    if lives:
        _draw_growth(axes[0, 0], aged, truths)
        _draw_lives(axes[0, 1], data_set.lives())
    traces = []
    for index in chosen:
        row, faults = table.iloc[index], truths[index].faults
        age = f"{row.unit_id} at {TIME.show(row.age)}, " if lives else ""
        state = health_text(tuple(f.model_copy(update={"profile": ()}) if f.kind == "wear" else f for f in faults))
        title = f"{age}{state}; {SPEED.show(row.speed)}, {TORQUE.show(row.torque)}"
        rate = None if data_set.feature_names else scenario.recording.sample_rate
        traces.append(_Trace(title, np.atleast_2d(part.values(index))[0, :_SAMPLES], rate))
    if data_set.feature_names:
        _draw_features(axes[lives:], traces)
    else:
        _draw_traces(axes[lives:], traces, shared=True)
    return picture


def plot_recordings(recordings: Sequence[Recording]) -> Figure:
    """The first channel of a few, from the first to the last."""
    chosen = [recordings[index] for index in _spread(len(recordings), _SHOWN)]
    traces = [_Trace(f"{r.name}: {r.channels[0]}", r.source[:1, :_SAMPLES][0], r.sample_rate) for r in chosen]
    return _plot_traces(f"{len(chosen)} of {len(recordings):,} recordings", traces, shared=True)


def plot_file(path: Path, summary: dict[str, Any], decimal: str | None = None) -> Figure:
    """The channels of a plain file as they are stored. `summary` is that of `summaries.overview.describe_file`."""
    from geartwin.readers.failures import explained
    from geartwin.readers.formats import read_channels

    with explained(path):
        channels = zip(read_channels(path, decimal), summary["channels"], strict=True)
        usable = [(c, row) for c, row in channels if row["role"] != "time" and not c.problem and len(c) > 1]
        traces = [_Trace(c.name, c[:_SAMPLES], row["sample_rate"], c.unit or "") for c, row in usable[:_CHANNELS_SHOWN]]
    if not traces:
        raise InputError(f"{path} has no time signal to draw. Show it without --plot to see why.")
    return _plot_traces(path.name, traces, shared=False)


def _spread(count: int, most: int) -> list[int]:
    return sorted({round(place) for place in np.linspace(0, count - 1, most)})


def _plot_traces(title: str, traces: list[_Trace], shared: bool) -> Figure:
    picture, axes = figure(len(traces), 2, (11, 0.9 + 1.9 * len(traces)))
    picture.suptitle(literal(title), **_TITLE)
    _draw_traces(axes, traces, shared)
    return picture


def _draw_traces(axes: Any, traces: list[_Trace], shared: bool) -> None:
    from scipy.signal import welch

    for (waveform, spectrum), (title, values, rate, unit) in zip(axes, traces, strict=True):
        shown = values[: min(_WAVEFORM_SAMPLES, max(round(rate / 2), 512) if rate else len(values))]
        waveform.plot(np.arange(len(shown)) / (rate or 1), shown, color=BLUE, linewidth=0.5)
        waveform.set(ylabel=literal(unit), xlabel="time, s" if rate else "sample")
        waveform.set_title(literal(f"{title:.110}"), loc="left", fontsize=9).set_in_layout(len(title) < 60)
        finite = np.nan_to_num(values, posinf=0, neginf=0)
        frequencies, power = welch(finite, rate or 1, nperseg=min(len(values), _SEGMENT), scaling="spectrum")
        spectrum.plot(frequencies[1:], np.sqrt(2 * power[1:]), color=BLUE, linewidth=0.6)
        spectrum.set(ylabel=literal(unit), xlabel="frequency, Hz" if rate else "cycles per sample")
        spectrum.set(yscale="log" if power[1:].any() else "linear", xmargin=0)
        spectrum.set_title(" ", fontsize=9)
        waveform.set_xmargin(0)
    for column in axes.T:
        for axis in column[:-1]:
            axis.set_xlabel("" if axis.get_xlabel() == column[-1].get_xlabel() else axis.get_xlabel())
        if shared:
            limits = np.array([axis.get_ylim() for axis in column])
            for axis in column:
                axis.set_ylim(limits.min(), limits.max())


def _draw_features(axes: Any, traces: list[_Trace]) -> None:
    for (own, against), (title, values, _, _) in zip(axes, traces, strict=True):
        own.semilogy(np.abs(values), ".", color=BLUE)
        own.set(xlabel="feature", ylabel="its size")
        own.set_title(literal(f"{title:.60}"), loc="left", fontsize=9)
        against.semilogy(np.abs(values) / np.where(traces[0].values == 0, np.nan, np.abs(traces[0].values)), ".")
        against.set(xlabel="feature", ylabel="over the top row's")


def _draw_growth(axis: Any, aged: Any, truths: list[Any]) -> None:
    """The commonest leading fault's size, unit by unit."""
    axis.set(xlabel="age, h")
    faulty = aged[aged.state == "faulty"]
    if faulty.empty:
        axis.set_title("No damage started", loc="left")
        return
    kind, gear = faulty.value_counts(["kind", "gear"]).index[0]
    shown = aged[(aged.state == "healthy") | ((aged.kind == kind) & (aged.gear == gear))]
    fault = truths[shown.index[shown.state == "faulty"][0]].faults[0]
    quantity = quantity_of(type(fault), fault.size_key)
    unit, scale = (quantity.usual, units.scale(quantity.usual, quantity.si)) if quantity else ("", 1.0)
    for number, (_, life) in enumerate(shown.groupby("unit_id", sort=False)):
        colour = COLOURS[number % len(COLOURS)] if shown.unit_id.nunique() <= len(COLOURS) else BLUE
        axis.plot(life.age / units.HOUR, life.severity / scale, color=colour, linewidth=1, alpha=0.8)
    axis.set(ylabel=f"{fault.size_key}, {units.typeset(unit)}", xlim=0, ylim=0)
    axis.set_title(literal(f"True {kind} on {gear}"), loc="left")


def _draw_lives(axis: Any, lives: Any) -> None:
    failed = np.sort(lives.life[~lives.censored.astype(bool)]) / units.HOUR
    ages, count = np.r_[0, failed, lives.life.max() / units.HOUR], np.r_[0 : len(failed) + 1, len(failed)]
    axis.step(ages, len(lives) - count, where="post", color=BLUE)
    axis.fill_between(ages, len(lives) - count, step="post", color=GREY, alpha=0.12, linewidth=0)
    axis.set(xlabel="age, h", ylabel="units still running", xlim=0, ylim=(0, 1.05 * len(lives)))
    axis.yaxis.get_major_locator().set_params(integer=True)
    axis.set_title(f"{len(failed):,} of {len(lives):,} units failed", loc="left")
