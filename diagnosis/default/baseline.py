"""The healthy machine, and the clues in a recording's departure from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from geartwin.diagnosis.comb_fit import families
from geartwin.diagnosis.conditions import Conditions
from geartwin.diagnosis.default.profile import SHARP_PEAK, SOFT_PEAK, UNEXPLAINED, VALUES, Profile, profile_of
from geartwin.diagnosis.default.references import References
from geartwin.diagnosis.expected import Departure, Expected, Guide, known_mean
from geartwin.diagnosis.feature_values import MESH_LINES, OF_A_GEAR, OF_THE_WHOLE, feature_layout
from geartwin.diagnosis.features import Observation
from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.gearbox import Gearbox

KNOWN, UNSEEN, OTHER_UNIT, STANDINGS = range(4)
"""How well the baseline fits a recording's circumstances. Each has its own alarm threshold."""
_NEAR = np.array([0.02, 0.08])  # in speed and torque
_TELLING = [SOFT_PEAK, SHARP_PEAK, UNEXPLAINED.start, UNEXPLAINED.start + 2]
_EXPLAINED = math.log(0.3)  # the share of a band's power that is left
_TRIED = 4  # references that are left out in turn


@dataclass(frozen=True, eq=False)
class Findings:
    """How one recording departs. `clues` has a row for each gear, and `standing` is KNOWN, UNSEEN or OTHER_UNIT.

    `relative` is the departure's change less that of each sensor's gain, so that a remounting hardly moves it.
    """

    departure: Departure
    relative: Array
    profiles: dict[str, Profile]
    clues: Array
    standing: int

    @property
    def strangeness(self) -> float:
        """The logarithm of the features' mean squared departure, in standard deviations."""
        return math.log(float(known_mean(self.departure.z.ravel() ** 2)) + 0.1)

    @property
    def same_teeth(self) -> bool:
        """Whether some gear shows the baseline's own pattern of tooth errors."""
        return any(np.fmin.reduce(each.values[UNEXPLAINED]) < _EXPLAINED for each in self.profiles.values())


@dataclass(frozen=True, eq=False)
class Baseline:
    """`usual` has for each gear how well its healthy references explain each other."""

    expected: Expected
    references: tuple[References, ...]
    usual: Array = field(repr=False)

    @classmethod
    def of(
        cls,
        gearbox: Gearbox,
        healthy: Sequence[Observation],
        guide: Guide,
        sound: Sequence[Sequence[Observation]] | None = None,
    ) -> Self:
        """`sound` adds for each family the faulty recordings in which its own gears were sound."""
        references, usual = [], {}
        for number, family in enumerate(families(gearbox)):
            known = [*healthy, *(sound[number] if sound else ())]
            references.append(
                References.of(healthy, number, family.own).joined(
                    References.of(known[len(healthy) :], number, family.own)
                )
            )
            tried = [healthy[index] for index in np.unique(np.linspace(0, len(healthy) - 1, _TRIED, dtype=int))]
            left = [references[-1].remainder(each, family.own, elsewhere=True) for each in tried]
            for gear, teeth in zip(family.gears, family.teeth, strict=True):
                unknown = np.full((2, 1), np.nan)
                rows = [profile_of(each, teeth, unknown).values[_TELLING] for each in left if each]
                usual[gear] = known_mean(np.array(rows).reshape(-1, len(_TELLING)))
        return cls(Expected.fit(healthy, guide), tuple(references), np.array([usual[gear] for gear in gearbox.gears]))

    def findings(self, gearbox: Gearbox, observation: Observation, other_unit: bool = False) -> Findings:
        """Of a recording with the baseline's channels."""
        departure, names = self.expected.departure(observation, other_unit), list(gearbox.gears)
        profiles, values, distances = {}, np.full((len(names), VALUES), np.nan), np.full((len(names), 2), np.nan)
        rivals = np.ones((len(names), len(names)), bool)
        for family, references in zip(families(gearbox), self.references, strict=True):
            rows, remainder = (
                [names.index(gear) for gear in family.gears],
                references.remainder(observation, family.own),
            )
            rivals[np.ix_(rows, rows)] = False
            for row, gear, teeth in zip(rows, family.gears, family.teeth, strict=True):
                if remainder:
                    profiles[gear] = profile_of(remainder, teeth, observation.features[row * len(OF_A_GEAR) :])
                    values[row], distances[row] = profiles[gear].values, remainder.distance

        scaled = np.array([not feature.is_ratio for feature in feature_layout(gearbox)])
        gain = np.array(
            [
                np.median(column[np.isfinite(column)]) if np.isfinite(column).any() else 0.0
                for column in departure.change[scaled].T
            ]
        )
        relative = departure.change - scaled[:, None] * gain
        rows = np.stack([np.arcsinh(known_mean(departure.z.T) / 2), np.arcsinh(2 * known_mean(relative.T))], axis=1)
        own, whole = rows[: -len(OF_THE_WHOLE)].reshape(len(names), -1), rows[-len(OF_THE_WHOLE) :].ravel()
        telling = np.hstack(
            [
                values[:, _TELLING],
                own[:, 2 * MESH_LINES + 1 :: 2],
                np.fmax.reduce(np.abs(own[:, 1 : 2 * MESH_LINES : 2]), axis=1, keepdims=True),
            ]
        )
        elsewhere = np.fmax.reduce(np.where(rivals[:, :, None], telling, np.nan), axis=1)
        conditions = self.expected.conditions
        gaps = conditions.distances(Conditions.of([observation]))[:, 0]
        nearest = gaps[:, (gaps / _NEAR[:, None]).max(axis=0).argmin()]
        torque = (
            math.log(observation.torque + 0.05 * np.nanmax([*conditions.torques, 1e-9]))
            if observation.torque is not None
            else math.nan
        )
        circumstances = [
            math.log(observation.speed or math.nan),
            torque,
            math.log(len(conditions)),
            other_unit,
            *np.log(nearest + _NEAR),
            gain.mean(),
        ]
        shared = np.tile([*whole, *circumstances], (len(names), 1))
        clues = np.hstack([values, own, elsewhere, self.usual, np.log(distances + _NEAR), np.eye(len(names)), shared])
        standing = OTHER_UNIT if other_unit else KNOWN if (nearest <= _NEAR).all() else UNSEEN
        return Findings(departure, relative, profiles, clues.astype(np.float32), standing)
