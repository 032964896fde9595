"""Health states as they are written: `healthy`, a fault, a grid of faults, or a list that makes a compound fault."""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain, product
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainSerializer, PlainValidator, TypeAdapter, ValidationInfo

from geartwin.simulation.errors import InputError
from geartwin.simulation.spec import limits
from geartwin.simulation.spec.faults import Fault, Health


@cache
def _fault_adapter() -> TypeAdapter[Fault]:
    return TypeAdapter(Fault)


def _check_count(states: int) -> None:
    if states > limits.HEALTH_STATES:
        raise InputError(f"this grid has {states:,} health states; the limit is {limits.HEALTH_STATES:,}.")


def _count(entry: Any) -> int:
    """Of an entry's health states, without making them."""
    if isinstance(entry, Mapping):
        return math.prod(len(value) for value in entry.values() if isinstance(value, list))
    return math.prod(map(_count, entry)) if isinstance(entry, list | tuple) else 1


def _counted(entries: Any) -> Any:
    _check_count(sum(map(_count, entries)) if isinstance(entries, list | tuple) else 0)
    return entries


def _grid(choices: list[Any]) -> Iterator[tuple[Any, ...]]:
    _check_count(size := math.prod(map(len, choices)))
    if not size:
        raise InputError("an empty list gives no health state. Remove it or fill it.")
    return product(*choices)


def _states(entry: Any, info: ValidationInfo) -> list[Health]:
    if entry in ("healthy", {"kind": "healthy"}):
        return [()]
    if isinstance(entry, list | tuple):
        return [tuple(chain(*parts)) for parts in _grid([_states(part, info) for part in entry])]
    if not isinstance(entry, Mapping):
        return [(_fault_adapter().validate_python(entry),)]
    grid = _grid([value if isinstance(value, list) else [value] for value in entry.values()])
    faults = (dict(zip(entry, values, strict=True)) for values in grid)
    return [(_fault_adapter().validate_python(fault, context=info.context),) for fault in faults]


def _one_state(entry: Any, info: ValidationInfo) -> Health:
    states = _states(entry, info)
    if len(states) != 1:
        raise InputError("one health state is needed here, not a grid.")
    return states[0]


def _flatten(entries: tuple[list[Health], ...]) -> tuple[Health, ...]:
    return tuple(chain(*entries))


_AS_LIST = PlainSerializer(list, return_type=list[Fault])

OneHealth = Annotated[Health, PlainValidator(_one_state, json_schema_input_type=Any), _AS_LIST]
"""A field that holds one health state, such as a manifest's label."""

HealthGrid = Annotated[
    tuple[Annotated[Health, PlainValidator(_states, json_schema_input_type=Any), _AS_LIST], ...],
    BeforeValidator(_counted),
    AfterValidator(_flatten),
]
"""A field that holds a list of entries, each of which may be a grid of health states."""
