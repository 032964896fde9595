"""A run of readings as series, each beside the twin's signature for it.

A mesh line is a series as it is. A band of sidebands holds the unit's own tooth errors, which no twin knows, so it
gives two real series: how far it has moved along its main direction of change, and how long it is.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import fft

from geartwin.prognosis.particles.epochs import Run
from geartwin.prognosis.particles.families import Family
from geartwin.simulation.aliases import Array

LINE, CHANGE, LEVEL = range(3)
_LEAST_SCATTER = 2e-3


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
        else:
            twin = twin if run.positions[index] else _carried(family, twin)
            found = [
                Series(LINE, lines, noise + scatter**2 * np.abs(lines) ** 2 / counts, twin.transpose(3, 4, 0, 1, 2))
            ]
        for each in found:
            held = np.isfinite(each.values).all(axis=-1) & np.isfinite(each.paths).all(axis=(-3, -2, -1))
            if held.any():
                yield Series(each.kind, each.values[held], each.noise[held], each.paths[held])


def _carried(family: Family, twin: Array) -> Array:
    """With no tacho each reading is turned to match the one before, so the same is done to the twin's nodes."""
    steps = np.nan_to_num(np.angle(twin[:, :, 1:] * twin[:, :, :-1].conj()))
    weights = np.isfinite(twin[:, :, 1:]) * family.harmonics
    # As `in_phase` does, for small steps.
    angles = (weights * np.sin(steps)).sum(axis=(3, 4)) / np.maximum((weights**2 * np.cos(steps)).sum(axis=(3, 4)), 1)
    turned = np.concatenate([np.zeros_like(angles[:, :, :1]), angles.cumsum(axis=2)], axis=2)
    return np.asarray(twin * np.exp(-1j * turned[..., None, None] * family.harmonics))


def _sidebands(family: Family, lines: Array, noise: Array, counts: Array, twin: Array, scatter: float) -> list[Series]:
    bands = len(family.bands)
    power = np.stack([np.square(np.abs(lines[:, band])).sum(axis=1) for band in family.bands], axis=1)
    floor = np.stack([noise[:, band].sum(axis=1) for band in family.bands], axis=1)
    held = np.isfinite(power).all(axis=-1) & np.isfinite(twin[:, bands:]).all(axis=(-3, -2, -1))

    def over_bands(values: Array) -> Array:
        """Geometric means, in which no resonance prevails."""
        shares = held / np.where(held.any(axis=1), held.sum(axis=1), np.nan)[:, None]
        logs = np.log(np.where(np.isfinite(values), values, 1.0) + np.finfo(np.float32).tiny)
        return np.asarray(np.exp(np.einsum("cb,cb...->c...", shares, logs)))

    level = over_bands(np.sqrt(np.maximum(power - floor, 0.1 * floor)))
    found = [Series(LEVEL, level, over_bands(floor) + scatter**2 * level**2 / counts, over_bands(twin[:, bands:]))]
    if len(counts) > 1:
        parts = [
            _main_change(np.nan_to_num(lines[:, band]), counts, 3 * scatter * family.local) for band in family.bands
        ]
        change, rest = (np.stack(each, axis=1) for each in zip(*parts, strict=True))
        found.append(Series(CHANGE, np.where(held[..., None], change, np.nan), rest, twin[:, :bands]))
    return found


def _main_change(lines: Array, counts: Array, most_gain: float) -> tuple[Array, Array]:
    """Channels × epochs along the first principal axis of channels × harmonics × epochs, and their variance.

    The second axis tells how far noise alone carries the first. A sensor's gain is divided out first: one tooth's
    damage leaves the median over a turn as it was.
    """
    envelopes = np.abs(fft.ifft(lines, 2 * lines.shape[1], axis=1)) + np.finfo(np.float32).tiny
    gains = np.median(np.log(envelopes / envelopes[..., :1]), axis=1, keepdims=True)
    lines = lines * np.exp(-np.clip(gains, -most_gain, most_gain))
    centred = (lines - lines @ counts[:, None] / counts.sum()) * np.sqrt(counts)
    powers, axes = np.linalg.eigh((centred.conj().transpose(0, 2, 1) @ centred).real)
    rest = powers[:, -2 if len(counts) > 2 else -1, None] / (len(counts) - 1)
    return axes[..., -1] * np.sqrt(np.abs(powers[:, -1:]) / counts), np.abs(rest) / counts + 1e-6 * np.abs(
        powers[:, -1:]
    ) + 1e-30
