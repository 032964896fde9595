"""Damage over a life."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from geartwin.plots.style import BLUE, COLOURS, GREY, RED, figure, literal
from geartwin.simulation.aliases import Array
from geartwin.simulation.damage.history import History
from geartwin.simulation.spec.life import Damage
from geartwin.simulation.spec.units import HOUR

_UNITS = {"wear": ("depth, µm", 1e6), "pitting": ("area, %", 100.0)}
_PROFILES = 6


def draw_damage(axis: Any, histories: Sequence[History]) -> None:
    """Each size as a share of its limit, against age, for units of one scenario."""
    for unit, history in enumerate(histories):
        ages, sizes = _curves(history)
        for index, growth in enumerate(history.damage):
            shares, label = 100 * sizes[index] / vars(growth)["limit"], None if unit else _name(growth)
            axis.plot(ages / HOUR, shares, color=COLOURS[index % len(COLOURS)], linewidth=1.2, label=label)
    axis.axhline(100, color=GREY, linestyle="--", linewidth=1)
    axis.set(xlabel="age, h", ylabel="% of the limit")
    axis.legend(frameon=False, loc="lower right", fontsize="small")


def _curves(history: History) -> tuple[Array, Array]:
    ages = np.union1d(np.linspace(0.0, history.life, 100), np.append(history.ages, history.ages * (1 - 1e-9)))
    return ages, np.array([history.sizes_at(age) for age in ages]).T


def _name(growth: Damage) -> str:
    return literal(f"{growth.kind.replace('_', ' ')} on {growth.gear}")


def plot_history(history: History) -> Figure:
    """A row for each kind of damage: its size against age, and the profile of wear or the load that drives it."""
    picture, axes = figure(len(history.damage), 2)
    ages, sizes = _curves(history)
    for index, (growth, (left, right)) in enumerate(zip(history.damage, axes, strict=True)):
        label, scale = _UNITS.get(growth.kind, ("depth, mm", 1e3))
        left.plot(ages / HOUR, scale * sizes[index])
        left.axhline(scale * vars(growth)["limit"], color=RED, linestyle="--", linewidth=1, label="limit")
        if history.losses[index] <= history.life:
            left.axvline(history.losses[index] / HOUR, color=GREY, linewidth=1, label="tooth lost")
        left.set(xlabel="age, h", ylabel=label, title=_name(growth))
        left.legend(frameon=False, loc="center left")
        if (profiles := history.profiles[index]) is not None:
            for share in np.arange(1, _PROFILES + 1) / _PROFILES:
                depths = [scale * np.interp(share * history.life, history.ages, spot) for spot in profiles.T]
                right.plot(np.linspace(0, 1, len(depths)), depths, color=BLUE, alpha=share)
            right.set(xlabel="working flank, from foot to tip", ylabel=label, title="its profile, at even steps of age")
            continue
        # A crack is driven by the root stress until it starts, and by K from then on.
        shown = (history.ages[:-1] >= history.onsets[index]) & (history.ages[:-1] < history.losses[index])
        name = (
            "contact pressure, MPa" if growth.kind == "pitting" else "ΔK, MPa √m" if shown.any() else "root stress, MPa"
        )
        drives = np.where(shown | ~shown.any(), history.drives[index].max(1) / 1e6, np.nan)
        right.stairs(drives, history.ages / HOUR, baseline=None, linewidth=1.5)
        right.set(xlabel="age, h", ylabel=name, title="what drives it, in the heaviest block")
    picture.suptitle(literal(f"{'Over ' if history.censored else ''}{history.life / HOUR:.5g} h: {history.status}"))
    return picture
