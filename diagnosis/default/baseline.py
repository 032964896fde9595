"""The healthy machine, and the clues in a recording's departure from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from geartwin.diagnosis.default.outline import OF_THE_REST, Outline, risen
from geartwin.diagnosis.default.profile import PER_TOOTH, PROMINENCE, UNEXPLAINED, VALUES, Profile, profile_of
from geartwin.diagnosis.default.references import References
from geartwin.diagnosis.examples import evenly
from geartwin.diagnosis.features.comb_fit import families
from geartwin.diagnosis.features.conditions import Conditions
from geartwin.diagnosis.features.expected import Departure, Expected, Guide
from geartwin.diagnosis.features.gaps import known_mean
from geartwin.diagnosis.features.observation import Observation
from geartwin.diagnosis.features.values import MESH_LINES, OF_A_GEAR, OF_THE_WHOLE, feature_layout
from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.gearbox import Gearbox

KNOWN, NEW_SPEED, NEW_LOAD, FAR_LOAD, OTHER_UNIT, SCANTY = range(6)
STANDINGS = SCANTY + OTHER_UNIT
"""How well the baseline fits a recording's circumstances. Each has its own alarm threshold.

SCANTY is added to the first four where the baseline has fewer recordings than the twin was trained with.
"""
_NEAR, _FAR = np.array([0.02, 0.08]), 0.7  # in speed and torque; in torque
_RIVALLED = [0, 3, UNEXPLAINED.start, UNEXPLAINED.start + 2]  # of a profile's values
_EXPLAINED = math.log(0.3)  # the share of a band's power that is left
_NARROWER = 0.95
_TRIED = 5  # references that are left out in turn


@dataclass(frozen=True, eq=False)
class Findings:
    """How one recording departs. `clues` has a row for each gear, and `standing` is one of STANDINGS."""

    departure: Departure
    profiles: dict[str, Profile]
    teeth: dict[str, Array]
    """Every gear's profile, tooth by tooth; NaN if it has none."""
    rises: Array
    """The outline's, in standard deviations."""
    clues: Array
    standing: int

    @property
    def signs(self) -> tuple[float, float, float]:
        """Three signs of trouble that need no network: the logarithm of the features' mean squared departure, the
        outline's rises taken together, and the prominence of any one tooth.
        """
        strangeness = math.log(float(known_mean(self.departure.z.ravel() ** 2)) + 0.1)
        return strangeness, risen(self.rises), float(np.nan_to_num(self.clues[:, PROMINENCE]).max())

    @property
    def same_teeth(self) -> bool:
        """Whether some gear shows the baseline's own pattern of tooth errors."""
        return any(map(self.shows_teeth, self.profiles))

    def shows_teeth(self, gear: str) -> bool:
        """Whether this one does."""
        return bool(np.fmin.reduce(self.profiles[gear].values[UNEXPLAINED]) < _EXPLAINED)


@dataclass(frozen=True, eq=False)
class Baseline:
    """`restless` has for each gear where round it the healthy references explain each other worst: at its least true
    teeth, whose contact changes most with the load. `blur` is the share of the power that they leave; NaN if unknown.
    """

    expected: Expected
    outline: Outline
    references: tuple[References, ...]
    restless: dict[str, Array] = field(repr=False)
    blur: float

    @classmethod
    def of(
        cls, gearbox: Gearbox, healthy: Sequence[Observation], guides: Sequence[Guide | None] = (None, None)
    ) -> Self:
        """From one healthy recording or more, all with the same channels. `guides` are of features and of outlines."""
        references, restless, shares = [], {}, []
        tried = [healthy[index] for index in evenly(len(healthy), _TRIED)]
        for number, family in enumerate(families(gearbox)):
            references.append(References.of(healthy, number, family.own))
            left = [references[-1].remainder(each, family.own, elsewhere=True) for each in tried]
            for gear, teeth in zip(family.gears, family.teeth, strict=True):
                profiles = [profile_of(each, teeth) for each in left if each]
                restless[gear] = np.mean([np.ones(PER_TOOTH * teeth), *(each.power for each in profiles)], axis=0)
                shares += [known_mean(each.values[UNEXPLAINED]) for each in profiles]
        expected, outline = Expected.fit(healthy, guides[0]), Outline.of(gearbox, healthy, guides[1])
        return cls(expected, outline, tuple(references), restless, math.exp(known_mean(np.array(shares))))

    @property
    def guides(self) -> tuple[Guide, Guide]:
        """Those that it was made with."""
        return self.expected.guide, self.outline.expected.guide

    def is_wider_than(self, observation: Observation) -> bool:
        """Whether the healthy recordings have a wider band."""
        return (observation.band or math.inf) < _NARROWER * (self.expected.band or 0)

    def findings(self, gearbox: Gearbox, observation: Observation, other_unit: bool = False) -> Findings:
        """Of a recording with the baseline's channels."""
        if self.is_wider_than(observation):
            narrow = [[feature.kind in ("mesh", "turn", "sidebands", "near")] for feature in feature_layout(gearbox)]
            observation = replace(observation, features=np.where(narrow, observation.features, np.nan))
        departure, names = self.expected.departure(observation, other_unit), list(gearbox.gears)
        profiles, values = {}, np.full((len(names), VALUES), np.nan)
        rivals = np.ones((len(names), len(names)), bool)
        rises, levels = self.outline.rises(gearbox, observation, other_unit), np.zeros((len(names), 2))
        for family, references in zip(families(gearbox), self.references, strict=True):
            rows = [names.index(gear) for gear in family.gears]
            levels[rows] = np.arcsinh(rises[:, references.family] * (0.5, 2))
            rivals[np.ix_(rows, rows)] = False
            if remainder := references.remainder(observation, family.own):
                for row, gear, teeth in zip(rows, family.gears, family.teeth, strict=True):
                    mesh_lines = observation.features[row * len(OF_A_GEAR) :]
                    profiles[gear] = profile_of(remainder, teeth, mesh_lines, self.restless[gear])
                    values[row] = profiles[gear].values

        # Less each sensor's gain, so that a remounting hardly moves it.
        scaled = np.array([not feature.is_ratio for feature in feature_layout(gearbox)])
        gain = np.array(
            [np.median(each) if len(each := own[np.isfinite(own)]) else 0.0 for own in departure.change[scaled].T]
        )
        relative = departure.change - scaled[:, None] * gain
        table = np.stack([np.arcsinh(known_mean(departure.z.T) / 2), np.arcsinh(2 * known_mean(relative.T))], axis=1)
        own, whole = table[: -len(OF_THE_WHOLE)].reshape(len(names), -1), table[-len(OF_THE_WHOLE) :].ravel()
        meshing = np.fmax.reduce(np.abs(own[:, 1 : 2 * MESH_LINES : 2]), axis=1, keepdims=True)
        telling = np.hstack([values[:, _RIVALLED], own[:, 2 * MESH_LINES + 1 :: 2], meshing, levels])
        lead = telling - np.fmax.reduce(np.where(rivals[:, :, None], telling, np.nan), axis=1)
        standing, circumstances = self._circumstances(observation)
        shared = np.tile(
            [*whole, *np.arcsinh(rises[0, -len(OF_THE_REST) - 1 :] / 2), gain.mean(), *circumstances, other_unit],
            (len(names), 1),
        )
        clues = np.hstack([values, own, meshing, levels, lead, np.eye(len(names)), shared]).astype(np.float32)
        by_tooth = {name: np.full(gear.teeth, np.nan) for name, gear in gearbox.gears.items()}
        by_tooth |= {name: each.power.reshape(-1, PER_TOOTH).mean(axis=1) for name, each in profiles.items()}
        return Findings(departure, profiles, by_tooth, rises[0], clues, OTHER_UNIT if other_unit else standing)

    def _circumstances(self, observation: Observation) -> tuple[int, list[float]]:
        """Its standing; and the logarithms of its speed, its torque, and their distances from the nearest known."""
        conditions = self.expected.conditions
        gaps = conditions.distances(Conditions.of([observation]))[:, 0]
        nearest = gaps[:, (gaps / _NEAR[:, None]).max(axis=0).argmin()]
        beyond = gaps[1].min() > _FAR or conditions.notes(replace(observation, speed=None))
        torque = np.float64(observation.torque) + 0.05 * np.nanmax([*conditions.torques, 1e-9])
        unseen = NEW_SPEED if gaps[1].min() <= _NEAR[1] else FAR_LOAD if beyond else NEW_LOAD
        standing = KNOWN if (nearest <= _NEAR).all() else unseen
        return standing, np.log([observation.speed or math.nan, torque, *(nearest + _NEAR)]).tolist()
