"""RUL models side by side on units that ran to failure, with the estimate that needs no measurement beside them."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from geartwin.prognosis import metrics
from geartwin.prognosis.rul import Distribution, Rul
from geartwin.simulation.aliases import Array
from geartwin.simulation.shown import Shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FLEET = "fleet's mean life − age"
_QUALITIES = metrics.monotonicity, metrics.trendability, metrics.prognosability
_HEADINGS = {
    "mean_error": "mean error",
    "error_p95": "95 % of errors under",
    "crps": "CRPS",
    "coverage": "coverage of 90 % intervals",
    "alpha_lambda": "α-λ",
    "prognostic_horizon": "prognostic horizon",
    "convergence": "convergence",
}


class Followed(NamedTuple):
    """One unit's answers in order of age, and the age at which it failed."""

    estimates: list[Rul]
    life: float


def fleet_estimate(lives: Array, age: float) -> Rul:
    """Other units' lives minus the age, moved so that their mean is the estimate."""
    remaining = lives + lives.mean() - np.median(lives) - age
    return Rul("prior_only", age, Distribution.from_samples(remaining, 10 * lives.max()))


@dataclass(frozen=True, eq=False)
class RulComparison(Shown):
    """For each model its `units`, scored from a share `start` of life on, and each unit's health index over its life.

    `left_out` counts the units that did not fail.
    """

    units: dict[str, list[Followed]] = field(repr=False)
    indices: dict[str, list[Array]] = field(repr=False)
    start: float
    left_out: int = 0

    @cached_property
    def scores(self) -> dict[str, metrics.RulScores]:
        return {name: metrics.score_lives(units, self.start) for name, units in self.units.items()}

    def qualities(self, model: str) -> dict[str, float | None]:
        """Of its health index. They compare units, so they need two."""
        histories = [each for each in self.indices.get(model, ()) if len(each) > 2]
        return {quality.__name__: quality(histories) if len(histories) > 1 else None for quality in _QUALITIES}

    @property
    def title(self) -> str:
        lives = next(iter(self.scores.values())).lives
        others = f" {self.left_out} more did not fail, and are left out." if self.left_out else ""
        return f"Shares of life, from {100 * self.start:g} % of it on. Lives: {lives}.{others}"

    def table(self) -> tuple[list[str], list[list[Any]]]:
        """Headings, and rows: a column for each model."""
        columns = [
            [
                score.estimates,
                score.unanswered,
                *(f"{100 * getattr(score, key):.1f} %" for key in _HEADINGS),
                *(None if value is None else f"{value:.2f}" for value in self.qualities(name).values()),
            ]
            for name, score in self.scores.items()
        ]
        measures = ["estimates", "no answer", *_HEADINGS.values(), *(f"index: {each.__name__}" for each in _QUALITIES)]
        return ["", *self.scores], [list(row) for row in zip(measures, *columns, strict=True)]

    def to_json(self) -> dict[str, Any]:
        models = [{"model": name, **asdict(score), **self.qualities(name)} for name, score in self.scores.items()]
        return {"start": self.start, "left_out": self.left_out, "models": models}

    def plot(self) -> "Figure":
        """Each model's estimates against the truth, with the α-λ cone."""
        from geartwin.plots.rul import plot_comparison

        return plot_comparison(self)
