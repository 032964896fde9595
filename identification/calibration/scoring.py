"""Measured recordings against those that the simulator gives, before and after calibration."""

import math
from collections.abc import Sequence

import numpy as np

from geartwin.identification.calibration.conditions import Measured, tracked_channels
from geartwin.identification.calibration.levels import decibels, drawn_spectrum
from geartwin.identification.calibration.model import Model
from geartwin.identification.calibration.result import Condition, Score, Spectra
from geartwin.simulation.aliases import Array
from geartwin.simulation.parallel import Workers
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.sensors import Acquisition

_DRAWN_POINTS = 900


def condition_of(measured: Measured, gearbox: Gearbox) -> Condition:
    load = measured.load
    return Condition(measured.speed, float(gearbox.torque_of(load)), load if isinstance(load, str) else None)


def score(
    model: Model,
    before: Gearbox,
    after: Gearbox,
    measured: Sequence[Measured],
    recordings: Sequence[Recording],
    seed: int,
    workers: Workers,
) -> Score:
    """A gearbox with no floor of its own is simulated with the default noise."""
    noises = [None if any(each.floor for each in gearbox.sensors) else Acquisition().snr for gearbox in (before, after)]
    twins, lines = list(zip((before, after), noises, strict=True)), np.flatnonzero(model.grid.scored)
    errors: dict[str, list[Array]] = {"mesh_harmonics": [], "third_octaves": []}
    for gearbox, snr in twins:
        pairs = list(zip(measured, model.full_levels(gearbox, measured, seed, workers, snr), strict=True))
        for name, key, part in (("mesh_harmonics", "features", lines), ("third_octaves", "thirds", slice(None))):
            apart = np.array([decibels(getattr(one.levels, key)) - decibels(getattr(own, key)) for one, own in pairs])
            errors[name].append(apart[:, :, part][np.isfinite(apart[:, :, part])])

    shown = measured[0]  # the last of those fitted is the one that was kept out, which has its own picture
    tracked = tracked_channels(recordings[shown.first], after, model.channels)
    turning = shown.speed / (2 * math.pi)
    lowest = min(model.grid.edges[0], tracked.highest_order / 4)
    edges = np.geomspace(lowest, tracked.highest_order, _DRAWN_POINTS) * turning
    drawn = [tracked, *(model.record(gearbox, seed, snr, shown) for gearbox, snr in twins)]
    spectra = (drawn_spectrum(each, edges).astype(np.float32) for each in drawn)
    first, last = (_rms(np.concatenate(both)) for both in zip(*errors.values(), strict=True))
    return Score(
        first,
        last,
        {name: (_rms(both[0]), _rms(both[1])) for name, both in errors.items()},
        tuple(name for each in measured for name in each.names),
        Spectra(condition_of(shown, after), np.sqrt(edges[1:] * edges[:-1]), *spectra),
    )


def _rms(values: Array) -> float:
    return math.sqrt(np.square(values).mean()) if len(values) else math.nan
