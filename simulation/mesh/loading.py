"""A run of tooth pairs under load: their strips sliced, packed and solved."""

from typing import NamedTuple

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.course import REACH, Course, intact_course
from geartwin.simulation.mesh.flanks import WHOLE_FACE, Flanks, Strip, Teeth
from geartwin.simulation.mesh.sharing import share_load
from geartwin.simulation.mesh.slices import Window, cut, in_lanes

SLICES = 8
"""On a helical pair's path of contact. A spur pair has three times as many, or one if its face is even."""

_NEAR = 0.28  # mesh cycles beyond the path; under ordinary loads and errors, whole teeth touch no further out
_OVERLOAD = 3.5  # times the force


class Loaded(NamedTuple):
    """Rows stand at positions 0, 1/cells, …, over as many cycles as there are pairs."""

    gap: Array
    """The approach (m) at which the first slice touches."""
    squeeze: Array
    """The further approach (m) of the slices alone, at each level of force."""
    shared: float
    """The compliance (m/N) in series with them."""
    moments: Array
    """Load-weighted direction of sliding, distance from the pitch point (m) and place on the face (m)."""


def window_of(flanks: Flanks, cells: int, uneven: float = 0.0) -> Window:
    """The positions at which a pair can carry load, if gaps on the path differ by up to `uneven` (m)."""
    pair, whole = flanks.pair, intact_course(flanks.pair)
    closed = uneven + _OVERLOAD * flanks.force / (2 * pair.nominal_stiffness)
    near = np.interp([-_NEAR, whole.end + _NEAR], whole.positions, whole.gaps).min()
    reach = pair.overlap_ratio / 2 + (_NEAR if closed < near else _NEAR + 0.5 if closed < 5 * near else REACH)
    return Window.covering(-reach, pair.contact_ratio + reach, cells)


def load(flanks: Flanks, teeth: Teeth, forces: Array, cells: int, slices: int = SLICES) -> Loaded:
    """Solve these pairs, which repeat, at `forces` (N, above 0): rising levels × (1, or a column for every row)."""
    pair, whole = flanks.pair, intact_course(flanks.pair)
    (gaps, compliance), damaged = flanks.along(whole, teeth), flanks.damaged(teeth)
    far = any(not strips or any(strip.course is not whole for strip in strips) for strips in damaged.values())
    uneven = np.inf if far else np.ptp(gaps[:, whole.on_path])
    window, (offset, tilt, crown), count = window_of(flanks, cells, uneven), flanks.across, len(gaps)
    pieces: list[Array] = []
    spans: dict[tuple[object, ...], tuple[int, int]] = {}

    def sliced(face: tuple[float, float], path: Course, fine: bool = False) -> tuple[int, int]:
        if (key := (face, path, fine)) not in spans:
            number = slices * (3 if fine else 1) if pair.lead else 3 * slices if tilt or crown else 1
            number = min(number, max(round(number * (face[1] - face[0])), 3))
            first = sum(each.shape[1] for each in pieces)
            pieces.append(cut(window, pair.lead, pair.pitch_position, (path.start, path.end), face, number))
            spans[key] = first, first + pieces[-1].shape[1]
        return spans[key]

    strips, owners = np.tile(sliced(WHOLE_FACE, whole), (count, 1)), np.arange(count)
    if damaged:
        extra = [(index, strip) for index, own in damaged.items() for strip in own]
        strips[list(damaged)] = 0
        strips = np.vstack([strips, *(sliced(strip.face, strip.course, strip.spalled) for _, strip in extra)])
        gaps = np.vstack([gaps, *(strip.gaps for _, strip in extra)])
        compliance = np.vstack([compliance, *(strip.compliance for _, strip in extra)])
        owners = np.array([*owners, *(index for index, _ in extra)])
        order = owners.argsort(kind="stable")
        strips, gaps, compliance, owners = strips[order], gaps[order], compliance[order], owners[order]

    factor, levels = pair.stage.stiffness_factor, len(forces)
    loads = np.empty((levels, count * cells), np.float32)
    loads[:] = (forces if forces.shape[1] == 1 else _rolled(forces, -window.first)) / pair.face_width
    loads, courses = in_lanes(loads.reshape(levels, count, cells)), np.empty((*gaps.shape, 2), np.float32)
    courses[..., 0], courses[..., 1] = gaps, factor / compliance
    results = np.empty((levels + 4, *loads.shape[1:]), np.float32)
    share_load(
        pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=1),
        strips,
        owners.searchsorted(np.arange(count + 1)),
        courses,
        np.array([tilt, crown, whole.hertz_slope / factor, flanks.usual_load], np.float32),
        loads,
        results,
    )
    rows = _rolled(results.reshape(levels + 4, count, -1)[..., :cells].reshape(levels + 4, -1), window.first).astype(
        float
    )
    rows[-2:] *= [[pair.base_pitch], [pair.face_width]]
    return Loaded(rows[0] + offset, rows[1:-3], whole.shared / (factor * pair.face_width), rows[-3:])


def line_loads(flanks: Flanks, strip: Strip, along: Array, face: Array, approach: Array) -> Array:
    """The load (N/m) at these points of a strip's course and places on its face, under the slices' `approach`."""
    (offset, tilt, crown), path, factor = flanks.across, strip.course, flanks.pair.stage.stiffness_factor
    gap = np.interp(along, path.positions, strip.gaps) + offset + face * (tilt + crown * face)
    stiffness = np.interp(along, path.positions, 1 / strip.compliance)
    linear, usual = factor * stiffness * np.maximum(approach - gap, 0.0), flanks.usual_load
    return linear * (1 + 2 * path.hertz_slope * stiffness * (linear - usual) / (linear + usual))


def _rolled(rows: Array, by: int) -> Array:
    at = -by % rows.shape[1]
    return np.concatenate((rows[:, at:], rows[:, :at]), axis=1)
