"""The order in which units need attention."""

import math
from collections.abc import Iterable

from geartwin.prognosis.rul import Rul

_URGENCY = {"past_threshold": 0, "unexplained_signal": 1, "unusable": 2}


def by_risk(answers: Iterable[Rul], risk: float = 0.05) -> list[Rul]:
    """First those past their limit, then those that cannot be judged, then the rest by latest stop at this risk."""

    def urgency(answer: Rul) -> tuple[float, float, float]:
        stop = answer.latest_stop(risk)
        chance = answer.remaining.probabilities[-1] if answer.remaining else 0.0
        return _URGENCY.get(answer.status, len(_URGENCY)), math.inf if stop is None else stop, -chance

    return sorted(answers, key=urgency)
