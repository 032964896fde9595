"""RUL from tables on measured data, each unit in turn with the others as its fleet.

Usage: python benchmarks/histories.py [Virkler] [Alloy-A] [lasers]; all three by default.
Needs GEARTWIN_DATA to name the folder that holds virkler/ and degradation/.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from geartwin.histories import Columns, read_histories
from geartwin.prognosis.degradation.choice import fleet_scores
from geartwin.prognosis.degradation.history import History
from geartwin.prognosis.degradation.models import LAWS, FleetModel, rul_without_fleet
from geartwin.prognosis.metrics import covers, life_crps, life_error
from geartwin.prognosis.rul import Distribution, Rul
from geartwin.readers.table import read_table
from geartwin.terminal import print_table

SHARES = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def data_sets(folder):
    cracks = read_table(folder / "virkler/virkler.csv")
    lengths = cracks.pop("crack_length_mm")
    yield "Virkler", 49.8, [History.of(cracks[name], lengths, name) for name in cracks]
    yield (
        "Alloy-A",
        1.6,
        read_histories(folder / "degradation/alloy_a.csv", Columns("megacycles", "inches", "specimen")),
    )
    yield "lasers", 10.0, read_histories(folder / "degradation/gaas_laser.csv", Columns("hours", "increase"))


def from_samples(history, remaining):
    """The fleet's own remaining times, moved so that their mean is the estimate."""
    if not len(remaining):
        return Rul("no_degradation", history.times[-1], in_seconds=False)
    centred = np.add(remaining, np.mean(remaining) - np.median(remaining))
    return Rul("degrading", history.times[-1], Distribution.from_samples(centred, 10 * max(np.abs(centred))))


def methods(fleet, threshold):
    """Each takes a history and the level whose crossing is to be forecast."""
    models = {name: FleetModel.fit(fleet, threshold, name) for name in LAWS}
    scores = fleet_scores(fleet, threshold)

    def reaching(level):
        return [unit for unit in fleet if unit.crossing(level) is not None]

    def mean_life(history, level):
        return from_samples(history, [unit.crossing(level) - history.times[-1] for unit in reaching(level)])

    def from_present_value(history, level):
        now = history.values[-1]
        return from_samples(history, [unit.crossing(level) - unit.crossing(now) for unit in reaching(level)])

    def using(model):
        return lambda history, level: replace(model, threshold=level).rul(history, with_forecast=False)

    chosen = min(scores, key=scores.get)
    return chosen, {
        "default": using(models[chosen]),
        **{name: using(model) for name, model in models.items()},
        "no fleet": rul_without_fleet,
        "fleet's mean life − age": mean_life,
        "fleet's mean from the present value": from_present_value,
    }


def score(threshold, units):
    """A censored unit is scored on when it reached its last value, and on whether its forecast lets it last so long."""
    results, choices, contradicted = {}, [], []
    for unit in units:
        chosen, ways = methods([other for other in units if other is not unit], threshold)
        choices.append(chosen)
        level = min(threshold, unit.values.max())
        life, group = unit.crossing(level), "failed" if level == threshold else "censored"
        for share in SHARES:
            seen = unit.until(share * life)
            for name, way in ways.items():
                answer = way(seen, level)
                error, held = life_error(answer, life), covers(answer, life)
                of_rul = error * life / (life - answer.age)
                row = share, of_rul, error, held, life_crps(answer, life), not answer.remaining
                results.setdefault((group, name), []).append(row)
            if group == "censored":
                contradicted.append(seen.times[-1] + ways["default"](seen, threshold).latest_stop(0.95) < life)
    return results, choices, contradicted


def main():
    heads = "half life: error/RUL", "error/life", "coverage", "20-90 %: error/life", "coverage", "CRPS", "no answer"
    for title, threshold, units in data_sets(Path(os.environ["GEARTWIN_DATA"])):
        if title not in (sys.argv[1:] or [title]):
            continue
        results, choices, contradicted = score(threshold, units)
        rows = []
        for (group, name), found in results.items():
            found = np.array(found, float)
            figures = *found[found[:, 0] == 0.5, 1:4].mean(axis=0), *found[:, 2:].mean(axis=0)
            rows.append((f"{len(found) // len(SHARES)} {group}", name, *(f"{figure:.2%}" for figure in figures)))
        chosen = ", ".join(f"{name} {choices.count(name)} times" for name in LAWS)
        print_table(["units", "method", *heads], rows, f"{title} (measured). The default chose {chosen}.")
        if contradicted:
            print(
                f"Censored units outlived the 90 % interval in {sum(contradicted)} of {len(contradicted)} forecasts.\n"
            )


if __name__ == "__main__":
    main()
