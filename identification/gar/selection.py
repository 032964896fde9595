"""Choosing a GAR structure: lines by LASSO and BIC, the AR order by BIC, and one structure for many signals."""

import math
from bisect import bisect, insort
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.linalg import solve

from geartwin.identification.gar.basis import GarStructure, basis
from geartwin.identification.gar.model import GarModel, fit_gar
from geartwin.identification.resampling import PASSBAND
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

_PENALTIES = np.geomspace(2.5, 8, 6)  # LASSO's λ, in standard deviations of one coefficient
_LASSO_STEPS = 40


def candidate_structure(
    gearbox: Gearbox, samples_per_rev: int, turns: int, max_lines: int = 500, max_ar_order: int = 64
) -> GarStructure:
    """The largest structure worth trying: mesh harmonics, then shaft harmonics and sidebands, nearest first.

    A line that `turns` turns cannot tell from earlier ones is left out.
    """
    motion, top = kinematics(gearbox), PASSBAND * samples_per_rev
    ranked = []
    for gear in motion.gears.values():
        for harmonic in range(1, math.ceil(top / gear.order)):
            sideband = min(harmonic % gear.teeth, -harmonic % gear.teeth)
            base = gear.order if sideband else gear.order * gear.teeth
            mesh_harmonic = round(harmonic / gear.teeth)
            rank = sideband * max(mesh_harmonic, 4)  # high harmonics get fewer sidebands
            ranked.append((rank, float(harmonic * gear.order), float(base)))
    samples = samples_per_rev * turns
    taken: list[float] = [-math.inf, 0.0, math.inf, math.inf]
    lines: dict[float, float] = {}
    for _, order, fundamental in sorted(ranked):
        place = bisect(taken, order)
        nearest, second, *_ = sorted(abs(order - other) * turns for other in taken[place - 2 : place + 2])
        if nearest >= 0.5 and second >= 1.25 and len(lines) < min(max_lines, samples // 10):
            insort(taken, order)
            lines[order] = fundamental
    if not lines:
        raise InputError(f"{turns} turns of {samples_per_rev} samples show no order of {gearbox.name}. Record longer.")
    orders, fundamentals = zip(*sorted(lines.items()), strict=True)
    return GarStructure(samples_per_rev, turns, max(min(max_ar_order, samples // 20), 1), orders, fundamentals)


def select_structure(signals: Iterable[Array], candidates: GarStructure) -> GarStructure:
    """One structure for all signals: every line that one of them shows, and the highest AR order that one needs."""
    shown, ar_order = np.zeros(len(candidates.orders), bool), 1
    for signal in signals:
        model = fit_gar(signal, candidates)
        shown |= lines_by_lasso(model)
        ar_order = max(ar_order, ar_order_by_bic(model))
    if not shown.any():
        raise InputError("No shaft or mesh order stands out of the noise. Check the tooth counts and the speed.")
    orders, fundamentals = (tuple(compress(values, shown)) for values in (candidates.orders, candidates.fundamentals))
    return replace(candidates, ar_order=ar_order, orders=orders, fundamentals=fundamentals)


def ar_order_by_bic(model: GarModel) -> int:
    """The order, up to the model's own, with the least N ln(RSS) + n ln N. Its factor holds every lower order's RSS."""
    rows = model.structure.rows
    explained = np.append((model.ar_factor @ model.ar)[1:] ** 2, 0)
    residual = _residual_sum(model) + np.cumsum(explained[::-1])[::-1]
    return int(np.argmin(rows * np.log(residual) + np.arange(len(residual)) * np.log(rows))) + 1


def lines_by_lasso(model: GarModel) -> Array:
    """Which of the model's lines its signal shows: group LASSO on each sine-cosine pair, with λ chosen by BIC.

    The signal is whitened by the AR part first, or noise at a resonance would pass for lines. BIC is taken of each
    support refitted by least squares.
    """
    rows = model.structure.rows
    gram = basis(model.structure).gram * (2 / rows)
    full = model.coefficients.view(float) * math.sqrt(rows / 2 / model.variance)
    moments = gram @ full

    def bic(support: Array) -> float:
        kept = np.repeat(support, 2)
        refit = np.zeros_like(full)
        refit[kept] = solve(gram[np.ix_(kept, kept)], moments[kept], assume_a="pos", check_finite=False)
        lost = (full - refit) @ gram @ (full - refit) * model.variance
        return float(rows * np.log(_residual_sum(model) + lost) + kept.sum() * np.log(rows))

    return min(np.unique(_group_lasso(gram, full) != 0, axis=0), key=bic)


def _group_lasso(gram: Array, full: Array) -> Array:
    """Minimises ½ (c − full)ᵀ gram (c − full) + λ Σ |cᵢ| for each λ at once, by FISTA (Beck and Teboulle 2009)."""
    step = 1 / np.abs(gram).sum(axis=1).max()
    ahead = np.tile(full, (len(_PENALTIES), 1))
    estimate = ahead.view(complex)
    for count in range(_LASSO_STEPS):
        moved = (ahead - step * (ahead - full) @ gram).view(complex)
        shrunk = moved * np.maximum(1 - step * _PENALTIES[:, None] / np.maximum(np.abs(moved), 1e-300), 0)
        ahead, estimate = (shrunk + count / (count + 3) * (shrunk - estimate)).view(float), shrunk
    return estimate


def _residual_sum(model: GarModel) -> float:
    return model.variance * (model.structure.rows - model.structure.parameters)
