"""Refuses signals from which no result should be made."""

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording

_FLAT_SAMPLES = 256
_FAINTEST = 1e-3
"""Range of a live channel, relative to the strongest on the same gearbox."""


def check_signals(recording: Recording) -> None:
    """Raise an InputError that names a channel with NaN in it, or one that is dead or clipped."""
    if recording.samples < 8:
        raise InputError(f"{recording.name} has only {recording.samples} samples. Give a longer recording.")
    start, ranges = 0, np.zeros(len(recording.channels))
    for block in recording.blocks():
        lows, highs = block.min(axis=1), block.max(axis=1)
        for channel, signal, low, high in zip(recording.channels, block, lows, highs, strict=True):
            if fault := _not_finite(signal, low, high, start) or _dead(signal, start) or _clipped(signal, low, high):
                raise InputError(f'{recording.name}: channel "{channel}" {fault}')
        start, ranges = start + block.shape[1], np.maximum(ranges, highs.astype(float) - lows)
    if ranges.min() <= _FAINTEST * ranges.max():
        raise InputError(
            f'{recording.name}: channel "{recording.channels[ranges.argmin()]}" is dead: it spans {ranges.min():.3g} '
            f"m/s², the strongest {ranges.max():.3g}. Check its cable and sensitivity, or leave it out."
        )


def _not_finite(signal: Array, low: float, high: float, start: int) -> str | None:
    if np.isfinite(low) and np.isfinite(high):
        return None
    at = start + np.argmin(np.isfinite(signal)) + 1
    return f"has NaN or infinity at sample {at}. Cut that part out, or leave the channel out."


def _dead(signal: Array, start: int) -> str | None:
    """A stretch that is constant, or nothing but the converter's last bit."""
    stretches = signal[: len(signal) // _FLAT_SAMPLES * _FLAT_SAMPLES].reshape(-1, _FLAT_SAMPLES)
    suspects = np.flatnonzero(stretches[:, 0] == stretches[:, -1])
    flat = suspects[np.ptp(stretches[suspects], axis=1) == 0]
    if len(flat):
        at = start + flat[0] * _FLAT_SAMPLES + 1
        return f"is dead: it is constant from sample {at}. Check its cable, or leave it out."
    if len(suspects) > len(stretches) / 8 and len(levels := np.unique(signal)) <= 3:
        return f"is dead: it takes only {len(levels)} values. Check its cable and range, or leave it out."
    return None


def _clipped(signal: Array, low: float, high: float) -> str | None:
    """Samples pile up at a rail. A periodic or coarsely quantised signal repeats its next value as often."""
    for rail in (high, low) if high > low else ():
        at_rail = signal == rail
        if (count := np.count_nonzero(at_rail)) >= 8:
            distances = np.abs(signal[~at_rail] - float(rail))
            if count > 4 * np.count_nonzero(distances <= distances.min() + 1e-6 * (float(high) - float(low))):
                return (
                    f"is clipped: {count} samples lie at {rail:.4g} m/s². Record with a wider range, or leave it out."
                )
    return None
