"""The peaks of a spectrum, named by the mesh, shaft or bearing that they belong to."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from geartwin.diagnosis.analysis.spectra import Spectrum
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import Kinematics, bearing_orders, kinematics
from geartwin.simulation.spec.gearbox import Gearbox

SLIP = 0.015
"""How far a bearing's line may lie from its geometric order."""

_PROMINENCE = 3.5
_SIDEBANDS = 6
_BEARING_HARMONICS = 4
_PARTS = {"outer": "outer race", "inner": "inner race", "roller": "roller", "cage": "cage"}
_Offer = tuple[float, str, str, str]
"""What a line may be: how far-fetched that is, and its kind, source and name."""


@dataclass(frozen=True)
class Line:
    """A peak. `kind` is mesh, shaft, sideband, bearing, bearing sideband or unknown. `source` names the part."""

    channel: str
    order: float
    amplitude: float
    over_floor_db: float
    kind: str
    source: str
    name: str


class Defect(NamedTuple):
    """A bearing defect's order, and that of the shaft or cage that carries it through the load zone (0 if none)."""

    name: str
    order: float
    modulation: float


def named_lines(spectrum: Spectrum, gearbox: Gearbox, channels: tuple[str, ...], count: int = 20) -> tuple[Line, ...]:
    """Each channel's `count` highest peaks that stand clear of the floor, highest first.

    A line takes the simplest name that fits: a mesh harmonic, then low shaft harmonics, near sidebands and bearings.
    The strongest defect line gives that bearing's true order, with its slip, and so names its own sidebands.
    """
    motion, defects, tolerance = kinematics(gearbox), bearing_defects(gearbox), spectrum.step / 2
    lines = []
    for channel, amplitudes, floor in zip(channels, spectrum.amplitudes, spectrum.floor, strict=True):
        peaks = list(_peaks(amplitudes, floor, spectrum.step, count))
        offers = [[*_gear_names(order, tolerance, motion), *_defect_names(order, defects)] for order, _, _ in peaks]
        seen = (
            defect._replace(order=peak[0])
            for peak, names in zip(peaks, offers, strict=True)
            for defect in defects
            if min(names)[-1] == f"1× {defect.name}"
        )
        strongest = next(seen, None)
        for peak, names in zip(peaks, offers, strict=True):
            family = _family_names(peak[0], tolerance, strongest) if strongest else ()
            lines.append(Line(channel, *peak, *min([*names, *family])[1:]))
    return tuple(lines)


def shaft_names(motion: Kinematics) -> dict[Fraction, str]:
    """Each order at which teeth come back into mesh, named by its gears, such as "g96/g48". Fastest first."""
    orders = sorted({gear.order for gear in motion.gears.values()}, reverse=True)
    return {order: "/".join(name for name, gear in motion.gears.items() if gear.order == order) for order in orders}


def bearing_defects(gearbox: Gearbox) -> list[Defect]:
    """Each defect of each bearing whose geometry or orders are given, in orders of the input shaft."""
    motion = kinematics(gearbox)
    shafts = {
        "/".join(name for name, gear in motion.gears.items() if gear.shaft == index) or f"shaft {index + 1}": abs(order)
        for index, order in enumerate(motion.shafts)
    }
    defects = []
    for bearing in gearbox.bearings.types:
        places, orders = shafts, bearing_orders(bearing)
        if bearing.shaft is not None:
            gear = motion.gears[bearing.shaft]
            places = {gear.name: gear.order if gear.shaft is None else abs(gear.rotation)}
        modulations = {"inner": 1.0, "roller": orders.get("cage", 0.0)}
        defects += [
            Defect(f"{_PARTS[part]} at {place}", order * turning, modulations.get(part, 0.0) * turning)
            for place, turning in places.items()
            for part, order in orders.items()
        ]
    merged: list[Defect] = []
    for defect in sorted(defects, key=lambda defect: defect.order):
        if merged and defect.order < (1 + SLIP) * merged[-1].order:  # Slip could turn one into the other.
            twin = merged.pop()
            defect = Defect(f"{twin.name} or {defect.name}", twin.order, twin.modulation or defect.modulation)
        merged.append(defect)
    return merged


def _peaks(amplitudes: Array, floor: Array, step: float, count: int) -> Iterator[tuple[float, float, float]]:
    """Order, amplitude and dB over the floor. The interpolation between bins is exact for a Hann window."""
    left, middle, right = amplitudes[:-2], amplitudes[1:-1], amplitudes[2:]
    peaks = np.flatnonzero((middle > left) & (middle >= right) & (middle > _PROMINENCE * floor[1:-1]))
    for peak in peaks[np.argsort(-middle[peaks])[:count]].tolist():
        a, b, c = amplitudes[peak : peak + 3].tolist()
        offset = 2 * (c - a) / (a + 2 * b + c)
        gain = float(np.sinc(offset)) / (1 - offset**2)
        yield (peak + 1 + offset) * step, b / gain, 20 * math.log10(b / floor[peak + 1])


def _gear_names(order: float, tolerance: float, motion: Kinematics) -> Iterator[_Offer]:
    def multiple(value: float, of: Fraction) -> int:
        return count if abs(value - (count := round(value / of)) * float(of)) <= tolerance else 0

    yield math.inf, "unknown", "", "unknown"
    meshes = sorted((count, stage.name) for stage in motion.stages if (count := multiple(order, stage.mesh_order)))
    if meshes:
        yield 0, "mesh", meshes[0][1], " = ".join(f"{count}× {name} mesh" for count, name in meshes)
    shafts = shaft_names(motion)
    for index, rotation in enumerate(motion.shafts):  # A sun turns faster than its teeth come back into mesh.
        shafts.setdefault(abs(rotation), f"shaft {index + 1}")
    for shaft_order, shaft in shafts.items():
        if count := multiple(order, shaft_order):
            yield 1 + min(count / 2, 8 + count / 1000), "shaft", shaft, f"{count}× {shaft}"
    for gear in motion.gears.values():
        stage = motion.stages[gear.stage]
        harmonic = round(order / stage.mesh_order)
        side = multiple(order - harmonic * float(stage.mesh_order), gear.order)
        if harmonic and 0 < abs(side) <= _SIDEBANDS:
            spacing = gear.name if gear.rotation else "carrier"
            name = f"{harmonic}× {stage.name} mesh {'+' if side > 0 else '−'} {abs(side)}× {spacing}"
            yield 1 + abs(side) + harmonic / 10, "sideband", gear.name, name


def _defect_names(order: float, defects: list[Defect]) -> Iterator[_Offer]:
    for name, defect, _ in defects:
        count = round(order / defect)
        if 0 < count <= _BEARING_HARMONICS and (miss := abs(order / (count * defect) - 1)) <= SLIP:
            yield 6 + count + miss, "bearing", name, f"{count}× {name}"


def _family_names(order: float, tolerance: float, defect: Defect) -> Iterator[_Offer]:
    """Harmonics of a defect line, and their sidebands. An envelope folds those below zero back."""
    for count in (*range(1, _BEARING_HARMONICS + 1), -1):
        offset = order - count * defect.order
        side = round(offset / defect.modulation) if defect.modulation else 0
        if abs(side) <= 2 * _SIDEBANDS and abs(offset - side * defect.modulation) <= abs(count) * tolerance:
            name = f"{abs(count)}× {defect.name}" + (f", sideband {side if count > 0 else -side:+d}" if side else "")
            yield 6.5 + abs(side) / 100, "bearing sideband" if side else "bearing", defect.name, name
