"""Whether the tooth counts agree with the lines that were measured."""

import numpy as np

from geartwin.identification.calibration.levels import decibels, split_lines
from geartwin.identification.tracking import Tracked
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.stages import PlanetaryStage

NO_MESH_LINES = "shows no mesh lines"
"""The words by which such a note is known."""

_HARMONICS = 4
_MOST_TEETH = 300
_AROUND = 4  # lines to each side that a mesh harmonic should stand above
_ABSENT, _CLEAR = 3.0, 6.0  # dB


def shaft_lines(tracked: Tracked, gearbox: Gearbox) -> Array:
    """For each stage, the dB at 1, 2, 3, … times its driver's order, over all channels; NaN beyond the band."""
    motion, multiples = kinematics(gearbox), np.arange(1, _HARMONICS * _MOST_TEETH + _AROUND + 1)
    orders = np.outer([float(motion.gears[stage.gears[0]].order) for stage in motion.stages], multiples)
    lines, _ = split_lines(tracked.signals, tracked.turns, orders.ravel())
    return np.where(orders < tracked.highest_order, decibels(lines).mean(axis=0).reshape(orders.shape), np.nan)


def tooth_count_notes(gearbox: Gearbox, measured: list[Array]) -> list[str]:
    """A note for each stage whose mesh harmonics are missing while those of another tooth count stand out."""
    motion, notes = kinematics(gearbox), []
    meshes = [stage.mesh_order for stage in motion.stages]
    for index, stage in enumerate(gearbox.stages):
        driver = stage.gears[0]
        # A planetary stage's lines lie beside its mesh order, and not on it.
        if isinstance(stage, PlanetaryStage) or driver.teeth > _MOST_TEETH:
            continue
        heights = _heights(np.array([each[index] for each in measured]))
        if not (stated := heights[driver.teeth]) < _ABSENT:
            continue
        order = motion.gears[driver.name].order
        counts = range(max(driver.teeth // 2, 5), min(2 * driver.teeth, _MOST_TEETH) + 1)
        others = [count for count in counts if all(count * order % mesh for mesh in meshes) and heights[count] > -99]
        best = max(others, key=heights.__getitem__, default=driver.teeth)
        if best % 2 == 0 and best // 2 in others and heights[best // 2] > heights[best] - _CLEAR:
            best //= 2  # the even harmonics alone are no weaker
        note = f'Stage "{stage.name}" {NO_MESH_LINES} at order {float(meshes[index]):.4g} and its multiples'
        if heights[best] > max(stated, 0) + _CLEAR:
            note += f", but there are some at order {float(best * order):.4g}, as if {driver.name} had {best} teeth"
        counted = " up to this stage" if index else ""
        notes.append(f"{note}. Check the tooth counts{counted}, and the speed or the tacho's pulses_per_rev.")
    return notes


def _heights(lines: Array) -> Array:
    """By tooth count: the mean dB by which its first harmonics stand above the lines about them."""
    padded = np.pad(lines, ((0, 0), (_AROUND + 1, 0)), constant_values=np.nan)
    places = np.outer(np.arange(_MOST_TEETH + 1), np.arange(1, _HARMONICS + 1)) + _AROUND
    around = np.delete(np.arange(-_AROUND, _AROUND + 1), _AROUND)
    heights = padded[:, places] - np.median(padded[:, places[..., None] + around], axis=-1)
    return np.ma.masked_invalid(heights).mean(axis=(0, 2)).filled(np.nan)
