"""GAR models of recordings: order tracking onto one common grid, then one model for each channel."""

import math
from collections.abc import Sequence

from geartwin.identification.gar.basis import GarStructure
from geartwin.identification.gar.model import GarModel, fit_gar
from geartwin.identification.gar.selection import candidate_structure, select_structure
from geartwin.identification.tracking import track
from geartwin.simulation.errors import InputError
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox

_MOST_SAMPLES = 1 << 17  # more would only cost time: the scatter between recordings has long outgrown the noise


def common_grid(recordings: Sequence[Recording], gearbox: Gearbox) -> tuple[int, int]:
    """Samples per turn and turns that all recordings can fill, with turns to spare for others like them."""
    if not len(recordings):
        raise InputError("A GAR structure is chosen from recordings, and there are none. Give at least one.")
    grids = [(tracked.samples_per_rev, tracked.turns) for tracked in (track(each, gearbox) for each in recordings)]
    samples_per_rev, turns = map(min, zip(*grids, strict=True))
    return samples_per_rev, max(min(math.floor(0.97 * turns) - 1, _MOST_SAMPLES // samples_per_rev), 1)


def choose_structure(
    recordings: Sequence[Recording], gearbox: Gearbox, max_lines: int = 500, max_ar_order: int = 64
) -> GarStructure:
    """One structure for every channel of these recordings. Give one or two for each condition and health state."""
    grid = common_grid(recordings, gearbox)
    signals = (signal for recording in recordings for signal in track(recording, gearbox, *grid).signals)
    return select_structure(signals, candidate_structure(gearbox, *grid, max_lines, max_ar_order))


def fit_recording(recording: Recording, gearbox: Gearbox, structure: GarStructure) -> tuple[GarModel, ...]:
    """One model for each channel."""
    tracked = track(recording, gearbox, structure.samples_per_rev, structure.turns)
    return tuple(fit_gar(signal, structure) for signal in tracked.signals)
