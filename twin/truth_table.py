"""The truth of many recordings as one table."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from geartwin.simulation.truth import Truth

if TYPE_CHECKING:
    from pandas import DataFrame

_KNOWN = ("name", "unit_id", "age", "speed", "torque", "load")
_TRUE = ("state", "kind", "gear", "severity", "case", "life", "rul", "censored")
_NUMBERS = ("age", "speed", "torque", "severity", "life", "rul")


def truth_table(rows: Iterable[tuple[Mapping[str, Any], Truth | None]]) -> "DataFrame":
    """One row per recording, in SI, from its attributes by name and its truth. What is not known is left empty."""
    from pandas import DataFrame

    table = DataFrame(
        [(*map(known.get, _KNOWN), *(getattr(truth, key, None) for key in _TRUE)) for known, truth in rows],
        columns=[*_KNOWN, *_TRUE],
    )
    return table.astype(dict.fromkeys(_NUMBERS, float) | {"censored": bool})
