"""A run of readings as series, each beside the twin's signature for it.

A mesh line is a series as it is. A gear's sidebands give two real series: how strong they are, and how far they
have moved.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from geartwin.prognosis.particles.epochs import Run
from geartwin.prognosis.particles.families import Family
from geartwin.prognosis.particles.mechanism import LIMIT
from geartwin.prognosis.particles.sidebands import movement
from geartwin.simulation.aliases import Array

LINE, CHANGE, LEVEL = range(3)
_LEAST_SCATTER = 2e-3
_LEAST_MOVE = 0.3  # of a line's healthy level


@dataclass(frozen=True, eq=False)
class Series:
    """Of one kind: `values` and the variance of their `noise` are series × epochs; `paths` are series × variants ×
    mechanisms × nodes. All are in m/s².
    """

    kind: int
    values: Array
    noise: Array
    paths: Array


def run_series(run: Run, families: tuple[Family, ...], signatures: list[Array], scatter: float) -> Iterator[Series]:
    """Those that both the readings and the twin hold. `scatter` is the share by which a reading repeats."""
    counts = np.array([epoch.count for epoch in run.epochs])
    scatter = max(scatter, _LEAST_SCATTER)
    for index, (family, twin) in enumerate(zip(families, signatures, strict=True)):
        lines = np.stack([epoch.lines[index] for epoch in run.epochs], axis=-1)
        noise = np.stack([epoch.noise[index] for epoch in run.epochs], axis=-1) / counts
        if family.bands:
            found = _sidebands(family, lines, noise, counts, twin.transpose(3, 4, 0, 1, 2), scatter)
        elif not _moves(twin):
            continue
        else:
            twin = twin if run.positions[index] else _carried(family, twin)
            found = [
                Series(LINE, lines, noise + scatter**2 * np.abs(lines) ** 2 / counts, twin.transpose(3, 4, 0, 1, 2))
            ]
        for each in found:
            held = np.isfinite(each.values).all(axis=-1) & np.isfinite(each.paths).all(axis=(-3, -2, -1))
            if held.any():
                yield Series(each.kind, each.values[held], each.noise[held], each.paths[held])


def unused_miss(run: Run, families: tuple[Family, ...], signatures: list[Array]) -> float | None:
    """By what share the mesh lines that no damage moves miss the twin's; None if there are none."""
    misses = []
    for index, (family, twin) in enumerate(zip(families, signatures, strict=True)):
        if not family.bands and not _moves(twin):
            level = np.mean([np.abs(epoch.lines[index]) for epoch in run.epochs], axis=0)
            misses += list(np.abs(np.log((level + 1e-30) / (np.abs(twin[0, 0, 0]) + 1e-30))).ravel())
    known = [each for each in misses if np.isfinite(each)]
    return float(np.median(known)) if known else None


def _moves(twin: Array) -> bool:
    """Whether any damage moves a mesh's lines. One tooth's hardly does, and their level says nothing of its size."""
    own = np.abs(twin[0] - twin[0, :, :1]).max(axis=(0, 1)), np.abs(twin[0, 0, 0])
    return bool(np.mean((own[0] > _LEAST_MOVE * own[1])[np.isfinite(own[1])].tolist() or 0) > 0.5)


def _carried(family: Family, twin: Array) -> Array:
    """With no tacho each reading is turned to match the one before, so the same is done to the twin's nodes."""
    steps = np.nan_to_num(np.angle(twin[:, :, 1:] * twin[:, :, :-1].conj()))
    weights = np.isfinite(twin[:, :, 1:]) * family.harmonics
    # As `in_phase` does, for small steps.
    angles = (weights * np.sin(steps)).sum(axis=(3, 4)) / np.maximum((weights**2 * np.cos(steps)).sum(axis=(3, 4)), 1)
    turned = np.concatenate([np.zeros_like(angles[:, :, :1]), angles.cumsum(axis=2)], axis=2)
    return np.asarray(twin * np.exp(-1j * turned[..., None, None] * family.harmonics))


def _sidebands(family: Family, lines: Array, noise: Array, counts: Array, twin: Array, scatter: float) -> list[Series]:
    bands, starts = len(family.bands), family.edges[:-1]
    power, floor = (np.add.reduceat(each, starts, axis=1) for each in (np.square(np.abs(lines)), noise))
    held = np.isfinite(power).all(axis=-1) & np.isfinite(twin[:, bands:]).all(axis=(-3, -2, -1))
    if not held.any():
        return []
    levels, shares = np.sqrt(np.maximum(power - floor, 0.1 * floor)), held / held.sum()
    level = _pooled(levels, shares)
    errors = _pooled(floor, shares) / held.sum() + scatter**2 * level**2 / counts
    found = [Series(LEVEL, level, errors, _pooled(twin[:, bands:], shares))]
    if len(counts) > 2:
        faint = _pooled(twin[:, :bands, 0, :, LIMIT - 1], shares).max() < _pooled(twin[:, bands:, 0, 0, 0], shares)
        used = np.repeat(held, np.diff(family.edges), axis=1)[..., None]
        moved = movement(family, np.where(used, lines, 0), np.where(used, noise, 0), counts, faint.item())
        shares = np.add.reduceat(moved.shares, starts, axis=1)
        mean = np.where(used, lines, 0) @ counts / counts.sum()
        unit = _pooled(np.sqrt(np.add.reduceat(np.abs(mean) ** 2, starts, axis=1)), shares)[:, None]
        found.append(Series(CHANGE, unit * moved.place, unit**2 * moved.variance, _pooled(twin[:, :bands], shares)))
    return found


def _pooled(values: Array, shares: Array) -> Array:
    """One series from channels × bands: their geometric mean, in which no resonance prevails."""
    logs = np.log(np.where(np.isfinite(values), values, 1.0) + np.finfo(np.float32).tiny)
    return np.asarray(np.exp(np.tensordot(shares, logs, 2)))[None]
