"""From a tacho's raw pulses to the times of evenly spaced shaft angles."""

import numpy as np
from scipy.linalg.lapack import dpbsv

from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError

_KNOTS_PER_REV = 16
_MOST_REPAIRED = 0.25


def even_times(times: Array, pulses_per_rev: int) -> tuple[Array, int, int]:
    """Times of evenly spaced angles from a pulse on; the pulses from each to the next; how many were repaired."""
    numbers, kept = np.arange(len(times)), times
    if not _is_regular(times, pulses_per_rev):
        numbers, kept = _numbered(times, pulses_per_rev)
    repaired = len(times) - len(kept) + int(numbers[-1]) + 1 - len(kept)
    if pulses_per_rev > 1 and numbers[-1] >= 3 * pulses_per_rev:
        for _ in range(1 if len(kept) > numbers[-1] else 3):  # Filled gaps hide some of the pattern from one pass.
            kept = kept - _tooth_errors(numbers, kept, pulses_per_rev)
    stride = max(pulses_per_rev // _KNOTS_PER_REV, 1)
    return _without_jitter(_filled(numbers, kept))[::stride], stride, repaired


def _is_regular(times: Array, pulses_per_rev: int) -> bool:
    """Whether each interval is like the last, or like the same one a turn earlier, as with a tape's butt joint."""
    intervals = np.diff(times)
    if intervals.min() <= 0:
        return False
    change = np.abs(np.diff(np.log(intervals)))
    if change.max() < 0.2:
        return True
    repeat = np.abs(np.log(intervals[pulses_per_rev:] / intervals[:-pulses_per_rev]))
    return len(repeat) > 0 and repeat.max() < 0.1 and change.max() < np.log(4)


def _numbered(times: Array, pulses_per_rev: int) -> tuple[Array, Array]:
    """The true pulses, each with its number in a train that misses none."""
    from scipy.ndimage import median_filter, percentile_filter

    def relative(times: Array) -> Array:
        intervals = np.diff(times)
        return np.asarray(intervals / median_filter(intervals, 15, mode="mirror"))

    intervals = np.diff(times)
    times = times[np.r_[True, intervals > 0.1 * percentile_filter(intervals, 85, 41, mode="mirror")]]  # Bounces.
    debounced = len(times)
    while len(times) > 3:
        spans = relative(times)
        merged = np.r_[np.inf, spans[:-1] + spans[1:], np.inf]
        off_beat = np.r_[True, np.abs(spans - np.maximum(np.round(spans), 1)) > 0.3, True]
        false = (merged < 1.35) & (merged < np.roll(merged, 1)) & (merged <= np.roll(merged, -1))
        if not false.any():
            false = off_beat[:-1] & off_beat[1:]
        if not false.any():
            break
        times = times[~false]
    if len(times) > 3:
        steps = np.maximum(np.round(spans), 1).astype(int)
        if steps.max() > max(8, 2 * pulses_per_rev):
            start, end = times[steps.argmax() :][:2]
            raise InputError(
                f"the tacho has no pulses from {start:.4g} s to {end:.4g} s: the machine stopped, or the tacho "
                "dropped out. Cut that part out, or drop the tacho."
            )
        if debounced + steps.sum() + 1 - 2 * len(times) <= _MOST_REPAIRED * steps.sum():
            return np.r_[0, np.cumsum(steps)], times
    raise InputError("the tacho's pulses keep no beat: the machine is stopped, or that channel is no tacho. Check it.")


def _filled(numbers: Array, times: Array) -> Array:
    if len(times) > numbers[-1]:
        return times
    from scipy.interpolate import CubicSpline

    return np.asarray(CubicSpline(numbers, times)(np.arange(numbers[-1] + 1)))


def _tooth_errors(numbers: Array, times: Array, pulses_per_rev: int) -> Array:
    """How late each pulse is because the tacho's teeth are uneven, the first tooth being taken as true."""
    every = _filled(numbers, times)
    turn = every[pulses_per_rev:] - every[:-pulses_per_rev]
    middles = np.arange(len(turn)) + pulses_per_rev / 2
    pitch = np.interp(np.arange(len(every) - 1) + 0.5, middles, turn) / pulses_per_rev
    tooth = np.arange(len(pitch)) % pulses_per_rev
    widths = np.bincount(tooth, np.diff(every) / pitch) / np.bincount(tooth)
    offsets = np.r_[0.0, np.cumsum(widths / widths.mean() - 1)]
    return np.asarray(offsets[numbers % pulses_per_rev] * pitch[np.minimum(numbers, len(pitch) - 1)])


def _without_jitter(times: Array) -> Array:
    """Whittaker smoothing on third differences D, as strong as is most likely: exact pulses are left as they are.

    With white jitter, D t has a covariance proportional to D Dᵀ + I/λ, and the jitter is Dᵀ (D Dᵀ + I/λ)⁻¹ D t.
    """
    differences = np.diff(times, 3)
    if len(differences) < 8 or np.abs(differences).max() < 1e-9 * (times[1] - times[0]):
        return times
    best, weights = np.inf, np.zeros_like(differences)
    for slack in 10.0 ** np.arange(4, -11, -1.5):
        bands = np.tile([20.0 + slack, -15.0, 6.0, -1.0], (len(differences), 1)).T
        factor, solved, _ = dpbsv(bands, differences, lower=1, overwrite_ab=1)
        cost = np.log(differences @ solved) + 2 * np.log(factor[0]).mean()
        if not cost < best:
            break
        best, weights = cost, solved
    return np.asarray(times - np.convolve(weights, [-1.0, 3.0, -3.0, 1.0]))
