"""The result of an evaluation: each method's answers, scores and times."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from geartwin.diagnosis.evaluation.scores import MEASURES, Scores
from geartwin.diagnosis.result import Diagnosis
from geartwin.simulation.shown import Shown
from geartwin.simulation.truth import Truth

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADLINE = ("detection", "found", "false_alarms", "gear", "kind", "severity", "case")


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """One seed's answers, over all folds."""

    seed: int
    truths: tuple[Truth, ...]
    diagnoses: tuple[Diagnosis, ...]
    scores: Scores


@dataclass(frozen=True, eq=False)
class MethodResult:
    """One method's runs, with the median time of one training and of one recording's answer."""

    runs: tuple[Run, ...] = field(repr=False)
    train_seconds: float
    answer_seconds: float

    def values(self, measure: str) -> list[float]:
        """For each seed: the share of one of MEASURES, or "auc" or "calibration_error". NaN where none applies."""
        scores = [run.scores for run in self.runs]
        return [each[measure].share if measure in MEASURES else getattr(each, measure) for each in scores]

    def mean(self, measure: str) -> float:
        """Over the seeds."""
        return float(np.mean(self.values(measure)))

    def text(self, measure: str) -> str:
        """In per cent: with its count for one seed, and with the standard deviation for several."""
        values = 100 * np.array(self.values(measure))
        if np.isnan(values).any():
            return "-"
        if len(values) > 1:
            return f"{values.mean():.1f} ± {values.std(ddof=1):.1f}"
        count = self.runs[0].scores.counts.get(measure)
        return f"{values[0]:.1f}" + (f" ({count.hits}/{count.of})" if count else "")


@dataclass(frozen=True, eq=False)
class Comparison(Shown):
    """`results` by method, and `refusals` of those that could not learn from the data.

    `tested` counts one seed's recordings. `chance` is the share that the best constant answer gets right.
    """

    split: str
    folds: int
    tested: int
    results: dict[str, MethodResult]
    refusals: dict[str, str]
    chance: dict[str, float]

    def __getitem__(self, method: str) -> MethodResult:
        return self.results[method]

    def __repr__(self) -> str:
        scores = (f"{name} {result.text('detection')}" for name, result in self.results.items())
        return f"Comparison({self.title}; detection in %: {', '.join(scores)})"

    @property
    def title(self) -> str:
        """What was tested, in words."""
        seeds = len(next(iter(self.results.values())).runs)
        how = "kept apart" if self.split == "test" else f"in {self.folds} folds by {self.split}"
        return f"{self.tested} recordings {how}, {seeds} seed{'s' * (seeds > 1)}"

    def table(self, measures: tuple[str, ...] = HEADLINE) -> tuple[list[str], list[list[Any]]]:
        """Column names and a row for each method, without the measures that apply to no recording."""
        shown = [
            measure
            for measure in (*measures, "auc", "calibration_error")
            if any(result.text(measure) != "-" for result in self.results.values())
        ]
        rows: list[list[Any]] = [
            [name, *map(result.text, shown), f"{result.train_seconds:.2f}", f"{1e3 * result.answer_seconds:.1f}"]
            for name, result in self.results.items()
        ]
        chance = (f"{100 * self.chance[measure]:.1f}" if measure in self.chance else None for measure in shown)
        rows.append(["one answer always", *chance, None, None])
        names = (
            {"auc": "AUC", "calibration_error": "ECE"}.get(measure, measure).replace("_", " ") for measure in shown
        )
        return ["method", *(f"{name}, %" for name in names), "train, s", "answer, ms"], rows

    def to_json(self) -> dict[str, Any]:
        """Everything, as plain values and arrays. Shares are from 0 to 1."""
        methods = {
            name: {
                **{measure: result.mean(measure) for measure in (*MEASURES, "auc", "calibration_error")},
                "train_seconds": result.train_seconds,
                "answer_seconds": result.answer_seconds,
                "runs": [_run_json(run) for run in result.runs],
            }
            for name, result in self.results.items()
        }
        design = {"split": self.split, "folds": self.folds, "recordings": self.tested}
        return {**design, "methods": methods, "refused": self.refusals, "chance": self.chance}

    def plot(self) -> "Figure":
        """Accuracies, ROC curves and reliability, above each method's confusion matrix."""
        from geartwin.plots.comparison import plot_comparison

        return plot_comparison(self)


def _run_json(run: Run) -> dict[str, Any]:
    scores = run.scores
    return {
        "seed": run.seed,
        "counts": {measure: vars(count) for measure, count in scores.counts.items()},
        "confusion": scores.confusion,
        "roc": dict(zip(("false_alarms", "found"), scores.roc, strict=True)),
        "reliability": dict(zip(("probability", "right", "recordings"), scores.reliability, strict=True)),
        "answers": [
            {"file": answer.name, "truth": truth.case}
            | {key: getattr(answer, key) for key in ("state", "gear", "kind", "severity", "case", "score")}
            for truth, answer in zip(run.truths, run.diagnoses, strict=True)
        ],
    }
