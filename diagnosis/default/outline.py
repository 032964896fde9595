"""A few numbers that stay steady on a real machine, whose single lines wander with every resonance that they cross.

They are means of logarithms over many lines. They rest little on simulation, so they find faults that it never showed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from geartwin.diagnosis.default.references import FEWEST_LINES
from geartwin.diagnosis.examples import evenly
from geartwin.diagnosis.features.comb_fit import families
from geartwin.diagnosis.features.conditions import Conditions
from geartwin.diagnosis.features.expected import Expected, Guide
from geartwin.diagnosis.features.gaps import known_mean
from geartwin.diagnosis.features.observation import Observation
from geartwin.diagnosis.features.values import feature_layout
from geartwin.simulation.aliases import Array
from geartwin.simulation.spec.gearbox import Gearbox

OF_THE_REST = (("floor",), ("impacts", "kurtosis"), ("modulation",))
"""The kinds of feature that are averaged, of what is in step with no gear."""
_TOP = 3.5  # mesh harmonics of a family's smallest gear
_SMOOTHING = 11  # harmonics, over which the path is taken as even
_COUNTED = (-1.0, 5.0)  # standard deviations: no one rise raises an alarm, and no one fall hides the others
_MOST = 48  # healthy recordings
_REACHES = np.array([0.3, 0.7])  # in speed and torque
_SAME_SPEED, _SAME_LOAD = 0.05, 0.1
_SCATTER, _PRIOR = 0.06, 3  # of the logarithm of a pattern's change, and as how many recordings that counts


def risen(rises: Array) -> float:
    """Their standard deviations taken together: those that tell of gears, or else the floor and the impacts."""
    counted = np.clip(rises, *_COUNTED)
    return max(float(part.sum()) / math.sqrt(len(part)) for part in (np.delete(counted, [-4, -3]), counted[-4:-2]))


def outline_of(gearbox: Gearbox, observation: Observation) -> Observation:
    """With these for features, over all channels: each family's own lines over the noise floor, then OF_THE_REST."""
    rows: list[tuple[Array | float, ...]] = []
    for power, noise in _own_lines(gearbox, observation):
        rows.append((np.log(power).mean() / 2, (noise / power).mean()) if power.size else (math.nan, 0))
    kinds = [feature.kind for feature in feature_layout(gearbox)]
    for own in ([row for row, kind in enumerate(kinds) if kind in each] for each in OF_THE_REST):
        rows.append(tuple(known_mean(each[own].ravel()) for each in (observation.features, observation.noise_shares)))
    features, shares = np.array(rows).T[:, :, None]
    features[: -len(OF_THE_REST)] -= features[-len(OF_THE_REST)]
    return replace(observation, features=features, noise_shares=shares)


@dataclass(frozen=True, eq=False)
class Outline:
    """`patterns` has the healthy recordings' lines over their neighbours, as logarithms. `usual` is the mean and the
    scatter of how far each is from the others'.
    """

    expected: Expected
    conditions: Conditions
    counts: tuple[int, ...]
    patterns: Array = field(repr=False)
    usual: tuple[float, float] = (math.nan, math.nan)

    @classmethod
    def of(cls, gearbox: Gearbox, healthy: Sequence[Observation], guide: Guide | None) -> Self:
        """`guide` is of outlines."""
        expected = Expected.fit([outline_of(gearbox, each) for each in healthy], guide)
        healthy = [healthy[index] for index in evenly(len(healthy), _MOST)]
        counts, conditions = tuple(np.min([each.counts for each in healthy], axis=0).tolist()), Conditions.of(healthy)
        outline = cls(expected, conditions, counts, np.array([_pattern(gearbox, each, counts) for each in healthy]))
        gaps = conditions.distances(conditions).swapaxes(0, 1)
        changes = np.array(
            [outline._change(*pair, elsewhere=True) for pair in zip(outline.patterns, gaps, strict=True)]
        )
        if len(changes := changes[np.isfinite(changes)]) < 2:
            return outline
        variance = (_PRIOR * _SCATTER**2 + len(changes) * changes.var()) / (_PRIOR + len(changes) - 1)
        return replace(outline, usual=(float(changes.mean()), math.sqrt(variance * (1 + 1 / len(changes)))))

    def rises(self, gearbox: Gearbox, observation: Observation, other_unit: bool) -> Array:
        """Of each outline feature, and last of the pattern's change: a row in standard deviations, and a row in nepers.

        What is unknown is 0.
        """
        gaps = self.conditions.distances(Conditions.of([observation]))[:, 0]
        change = math.nan if other_unit else self._change(_pattern(gearbox, observation, self.counts), gaps)
        departure = self.expected.departure(outline_of(gearbox, observation), other_unit)
        changes = np.append(departure.change, change - self.usual[0])
        return np.nan_to_num([changes / np.append(departure.scatter, self.usual[1]), changes])

    def _change(self, pattern: Array, gaps: Array, elsewhere: bool = False) -> float:
        """The logarithm of its RMS. The pattern follows the load, so it is NaN at a new one."""
        kept = (gaps[0] > _SAME_SPEED) if elsewhere else np.ones(gaps.shape[1], bool)
        if not (kept & (gaps[1] < _SAME_LOAD)).any():
            return math.nan
        weights = kept * np.exp(-(1 / _REACHES) @ gaps)
        weights /= weights.sum()
        return math.log(known_mean((pattern - weights @ self.patterns) ** 2) / (1 + weights @ weights) + 1e-12) / 2


def _own_lines(gearbox: Gearbox, observation: Observation, counts: Sequence[int] = ()) -> list[tuple[Array, Array]]:
    """For each family, channels × its own harmonics: their power with the noise added, and the noise."""
    parts = []
    for number, family in enumerate(families(gearbox)):
        count = min((counts or observation.counts)[number], math.ceil(_TOP * min(family.teeth)))
        lines, noise = (each[:, :count] for each in observation.lines(number))
        own = family.own[: lines.shape[1]] & (lines.shape[1] >= max(count, FEWEST_LINES))
        parts.append((np.abs(lines[:, own]) ** 2 + noise[:, own], noise[:, own]))
    return parts


def _pattern(gearbox: Gearbox, observation: Observation, counts: tuple[int, ...]) -> Array:
    parts = []
    for (power, _), family, count in zip(
        _own_lines(gearbox, observation, counts), families(gearbox), counts, strict=True
    ):
        count = min(count, math.ceil(_TOP * min(family.teeth)))
        levels = (
            np.log(power).mean(axis=0) / 2
            if power.size
            else np.full(family.own[:count].sum() * (count >= FEWEST_LINES), np.nan)
        )
        parts.append(levels - uniform_filter1d(levels, _SMOOTHING))
    return np.concatenate(parts)
