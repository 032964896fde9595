"""The spectral lines that damage moves, and how two recordings of them are brought into phase."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
from scipy import fft

from geartwin.diagnosis.features import comb_fit
from geartwin.simulation.aliases import Array
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.recording import Tacho
from geartwin.simulation.spec.gearbox import Gearbox

_MESH_HARMONICS = 8
_SHAFT_ORDERS = 2  # of imbalance and misalignment, not of teeth
_BANDS = 6
_LEAST_LINES = 12  # in a band
_SURROUNDINGS = 0.2  # of the lowest line's order
_MOST_POSITIONS = 1 << 15


@dataclass(frozen=True, eq=False)
class Family:
    """Harmonics of one order of the input shaft, `turns` / `per`, which is `stride` times that of a `gear`.

    A mesh's lines are followed one by one. A gear's sidebands are followed in bands, which start at `edges` among the
    harmonics; they are `local` if the damage is on one tooth.
    """

    gear: str
    stride: int
    turns: int
    per: int
    harmonics: Array = field(repr=False)
    edges: tuple[int, ...] = ()
    local: bool = False

    @property
    def order(self) -> Fraction:
        return Fraction(self.turns, self.per)

    @property
    def bands(self) -> list[slice]:
        """None for a mesh."""
        return [slice(low, high) for low, high in zip(self.edges, self.edges[1:], strict=False)]

    def pick(self, gearbox: Gearbox, fit: comb_fit.CombFit) -> tuple[Array, Array]:
        """Its lines at the first tracked sample and their noise variance, channels × harmonics; NaN if not recorded."""
        source = next(index for index, each in enumerate(comb_fit.families(gearbox)) if self.gear in each.gears)
        wanted = self.stride * self.harmonics
        lines, noise = (
            np.pad(each[source], ((0, 0), (0, 1)), constant_values=np.nan).take(wanted, axis=1, mode="clip")
            for each in (fit.lines, fit.noise)
        )
        # The fit gives phases at the middle, half of 1 / step turns in.
        return lines * np.exp(-1j * math.pi * float(self.order) / fit.step * self.harmonics), noise.astype(float)

    def surroundings(self, gearbox: Gearbox, fit: comb_fit.CombFit) -> Array:
        """The level of all gears' sidebands about each of its lines: a geometric mean, channels × harmonics."""
        orders, logs = [], []
        for family, lines in zip(comb_fit.families(gearbox), fit.lines, strict=True):
            own = np.flatnonzero(family.own[: lines.shape[1]])
            orders.append(own * family.order)
            logs.append(np.log(np.abs(lines[:, own]) + np.finfo(np.float32).tiny))
        ours = self.harmonics * float(self.order)
        apart = np.subtract.outer(np.concatenate(orders), ours) / (_SURROUNDINGS * ours[0])
        weights = np.exp(-0.5 * np.minimum(apart**2, 200))
        return np.asarray(np.exp(np.hstack(logs) @ weights / weights.sum(axis=0)))

    def positions(self, gearbox: Gearbox, tacho: Tacho | None) -> int:
        """At how many angles of its turn a recording can start: 1 if the tacho fixes it, 0 if any is possible."""
        if tacho is None:
            return 0
        count = (self.order / (kinematics(gearbox).shaft_order(tacho.shaft) * tacho.pulses_per_rev)).denominator
        return count if count <= _MOST_POSITIONS else 0

    def in_phase(self, lines: Array, reference: Array, positions: int) -> Array:
        """Channels × harmonics, turned to the start angle at which they best match a reference."""
        if positions == 1:
            return lines
        products = np.nan_to_num(reference * lines.conj())
        products = (products / (np.abs(products) + np.finfo(float).tiny)).sum(axis=0)
        count = positions or fft.next_fast_len(16 * int(self.harmonics[-1]))
        circle = np.zeros(count, complex)
        np.add.at(circle, self.harmonics % count, products)
        angle = 2 * math.pi * int(np.argmax(fft.fft(circle).real)) / count
        if not positions:
            left = products * np.exp(-1j * angle * self.harmonics)
            angle += self.harmonics @ left.imag / max(self.harmonics**2 @ left.real, 1.0)
        return np.asarray(lines * np.exp(1j * angle * self.harmonics))


def mesh_family(gearbox: Gearbox, gear: str, highest_order: float) -> Family:
    """The harmonics of a gear's mesh. Planets that pass a sensor move each to the carrier orders about it."""
    motion = kinematics(gearbox)
    stage = motion.stages[motion.gears[gear].stage]
    source = min((motion.gears[name] for name in stage.gears), key=lambda each: each.teeth)
    stride, harmonics = source.teeth, np.arange(1, _MESH_HARMONICS + 1)
    if stage.carrier and (held := [motion.gears[name] for name in stage.gears if not motion.gears[name].rotation]):
        source, stride = held[0], 1
        harmonics = np.unique(source.teeth * harmonics[:, None] + np.arange(-source.contacts, source.contacts + 1))
    order = stride * source.order
    return Family(source.name, stride, *order.as_integer_ratio(), harmonics[harmonics * float(order) <= highest_order])


def sideband_family(gearbox: Gearbox, gear: str, highest_order: float, local: bool) -> Family:
    """The harmonics of a gear's turn that belong to no mesh and no other shaft."""
    order = kinematics(gearbox).gears[gear].order
    own = next(each.own for each in comb_fit.families(gearbox) if gear in each.gears)
    harmonics = _SHAFT_ORDERS + 1 + np.flatnonzero(own[_SHAFT_ORDERS + 1 : math.floor(highest_order / order) + 1])
    return banded(Family(gear, 1, *order.as_integer_ratio(), harmonics, local=local), harmonics)


def banded(family: Family, harmonics: Array) -> Family:
    """The family with only these harmonics, in bands of equal counts."""
    edges = np.linspace(0, len(harmonics), min(max(len(harmonics) // _LEAST_LINES, 1), _BANDS) + 1).round()
    return replace(family, harmonics=harmonics, edges=tuple(map(int, edges)))
