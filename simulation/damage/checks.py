"""The sizes between which damage grows, and the refusal of damage that a gearbox cannot have. Free of numba."""

from typing import Any

from geartwin.simulation.errors import InputError
from geartwin.simulation.mesh.checks import check_faults, largest_size, meshes_of
from geartwin.simulation.spec.faults import MissingTooth
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import CrackGrowth, Damage, Life, WearGrowth
from geartwin.simulation.spec.quantities import FRACTION, LENGTH
from geartwin.simulation.spec.uncertain import Uncertain

_PITTING_LIMIT = 0.04  # of the flank, as in FZG pitting tests


def completed(gearbox: Gearbox, growth: Damage) -> Damage:
    """A copy with the published ranges, the limit and the initial size filled in."""
    if isinstance(growth, WearGrowth):
        return growth.with_priors()
    if isinstance(growth, CrackGrowth):
        limit = growth.limit or largest_size(*meshes_of(gearbox, growth.gear)[0], growth.kind)[0] / 2
    else:
        limit = growth.limit or _PITTING_LIMIT
    initial = growth.initial or _end(limit, 0) / (10 if isinstance(growth, CrackGrowth) else 40)
    return growth.with_priors().model_copy(update={"limit": limit, "initial": initial})


def check_life(gearbox: Gearbox, life: Life) -> None:
    """Raise `InputError` if any unit could draw damage that does not fit its gear."""
    lost: list[MissingTooth] = []
    for index, given in enumerate(life.damage):
        try:
            check_faults(gearbox, (given.fault(1e-9),))
            growth: Any = completed(gearbox, given)
            check_faults(gearbox, (growth.fault(_end(growth.limit, 1)),))
            if (initial := _end(getattr(growth, "initial", 0.0), 1)) >= (limit := _end(growth.limit, 0)):
                show = (LENGTH if isinstance(growth, CrackGrowth) else FRACTION).show
                raise InputError(f"initial is {show(initial)}, but it must be below the limit, {show(limit)}.")
            if getattr(growth, "run_on", 0.0):
                lost.append(MissingTooth(gear=growth.gear, planet=growth.planet, tooth=(growth.tooth,)))
                check_faults(gearbox, tuple(lost))
        except InputError as error:
            raise InputError(f"life.damage[{index}]: {error}") from None


def _end(value: float, probability: float) -> float:
    return value.quantile(probability) if isinstance(value, Uncertain) else value
