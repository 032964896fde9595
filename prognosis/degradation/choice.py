"""Choosing the law that predicts a fleet best, by leaving units out."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from geartwin.prognosis.degradation.history import History
from geartwin.prognosis.degradation.models import LAWS, FleetModel, rul_without_fleet
from geartwin.prognosis.metrics import life_crps
from geartwin.prognosis.rul import Rul
from geartwin.simulation.errors import InputError

_MOST_FOLDS = 5  # a larger fleet is left out in this many groups
_MOST_UNITS = 60  # of a larger fleet, so many are enough to choose by
_ORIGINS = (0.25, 0.5, 0.75)  # shares of a unit's record from which its end is forecast


def history_rul(
    history: History,
    threshold: float,
    fleet: Sequence[History] = (),
    model: str | None = None,
    shape: float | None = None,
) -> Rul:
    """The RUL at a history's last reading, in its own time unit, for an index that rises towards the threshold.

    `model` is "wiener" or "paris"; by default the one that predicts the fleet best. `shape` fixes the law.
    """
    if shape is not None and model is None:
        raise InputError(f"A shape of {shape:g} means nothing without a model. Name one of: {', '.join(LAWS)}.")
    if not fleet:
        return rul_without_fleet(history, threshold, model, shape)
    if model is not None:
        return FleetModel.fit(fleet, threshold, model, shape).rul(history)
    scores = fleet_scores(fleet, threshold)
    usable = [name for name in scores if history.values[-1] > LAWS[name].lowest]
    answer = FleetModel.fit(fleet, threshold, min(usable, key=scores.__getitem__, default="wiener")).rul(history)
    return replace(answer, details={**answer.details, "fleet_crps": scores})


def fleet_scores(fleet: Sequence[History], threshold: float) -> dict[str, float]:
    """Each law's mean CRPS, as a share of life, on units that it was not fitted to; empty if none can be scored.

    A unit that never failed is scored on when it reached its highest value. A law that cannot be fitted is left out.
    """
    units = [unit.until_failure(threshold) for unit in fleet[:: math.ceil(len(fleet) / _MOST_UNITS)]]
    folds, scores = min(len(units), _MOST_FOLDS), {}
    for name in LAWS:
        found = []
        try:
            for fold in range(folds):
                others = [unit for index, unit in enumerate(units) if index % folds != fold]
                model = FleetModel.fit(others or units, threshold, name)
                found += [score for unit in units[fold::folds] for score in _backtest(model, unit)]
        except InputError:
            continue
        if found:
            scores[name] = float(np.mean(found))
    return scores


def _backtest(model: FleetModel, unit: History) -> list[float]:
    level, first = min(unit.values.max(), model.threshold), unit.times[0]
    if (end := unit.crossing(level) or first) == first:
        return []
    model = replace(model, threshold=level)
    seen = (unit.until(first + share * (end - first)) for share in _ORIGINS)
    return [life_crps(model.rul(history, with_forecast=False), end) for history in seen]
