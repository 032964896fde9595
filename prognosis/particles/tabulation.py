"""A mechanism's table, from the simulator's damage laws."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from geartwin.prognosis.particles.mechanism import BEYOND, STEPS, Mechanism
from geartwin.simulation.aliases import Array
from geartwin.simulation.damage.ageing import age_unit
from geartwin.simulation.damage.checks import completed
from geartwin.simulation.damage.laws import fatigue_per_cycle
from geartwin.simulation.damage.table import GrowthTable, growth_table
from geartwin.simulation.mesh.checks import largest_size, meshes_of
from geartwin.simulation.simulator import simulator_of
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import CrackGrowth, Damage, FatigueGrowth, Life, WearGrowth
from geartwin.simulation.spec.operation import Block
from geartwin.simulation.spec.uncertain import Uncertain

_FINE = 16  # points in an interval
_DRAWS = 256
_TORQUES = np.geomspace(0.25, 4, 17)  # relative to the usual
_MOST_PITTING, _MOST_OF_A_GEAR = 0.9, 0.9
_RAREST_START = 1e-4
_FOREVER = 1e11  # s
_FREE = {"threshold": 0.0, "toughness": np.inf}  # each particle has its own


def tabulate(
    gearbox: Gearbox, speeds: Sequence[float], torques: Sequence[float], usual: tuple[float, float], given: Damage
) -> Mechanism:
    """Grows the damage alone at these speeds and torques. `usual` is the speed and torque at which it mostly runs."""
    growth: Any = completed(gearbox, given)
    first, limit, (speed, torque) = float(getattr(growth, "initial", 0.0)), float(growth.limit), usual
    most = (
        _MOST_PITTING
        if growth.kind == "pitting"
        else _MOST_OF_A_GEAR * largest_size(*meshes_of(gearbox, growth.gear)[0], growth.kind)[0]
    )
    beyond = limit * (1 + (np.array(BEYOND) - 1) * np.clip((most / limit - 1) / (BEYOND[-1] - 1), 1e-6, 1))
    further = growth.model_copy(update={"limit": float(beyond[-1])})
    table = growth_table(gearbox, further, torques, speeds, simulator_of(gearbox).mesh_forces)

    # Nodes are evenly spaced in size and time together, so that neither a slow start nor a fast end is coarse.
    fine = np.linspace(first, limit, _FINE * STEPS + 1)
    times = np.append(0, np.cumsum(_seconds(table, fine, torque, speed)))
    nodes = np.append(
        np.interp(np.linspace(0, 2, STEPS + 1), times / times[-1] + np.linspace(0, 1, len(fine)), fine), beyond
    )
    seconds = _seconds(table, nodes, torque, speed)
    per_radian = np.log(np.diff(nodes) / (seconds * speed))
    typical = np.average(per_radian[:STEPS], weights=seconds[:STEPS])

    grid = np.unique([*table.speeds, 0.5 * min(speeds)]), torque * _TORQUES
    log_rates = np.zeros((len(grid[0]), len(grid[1]), len(nodes) + 1))
    for row, column in np.ndindex(log_rates.shape[:2]):
        log_rates[row, column, 2:] = -np.log(
            grid[0][row] * _seconds(table, nodes, float(grid[1][column]), grid[0][row])
        )
    onset, onset_scatter = getattr(growth, "onset", None) or 0.0, _scatter(getattr(growth, "onset", None) or None)
    if isinstance(growth, FatigueGrowth) and growth.starts_by_fatigue:
        log_rates[..., 0], onset_scatter = _initiation(gearbox, growth, table, usual)
        onset = None

    cracks = isinstance(growth, CrackGrowth)
    sizes = np.append([first * (onset == 0)] * 2, nodes)
    along = table.drives[np.argmin(np.abs(table.torques - torque)), np.argmin(np.abs(table.speeds - speed))]
    intensities = np.interp(sizes, table.sizes, along) / table.torques[np.argmin(np.abs(table.torques - torque))]
    scatters = (
        onset_scatter,
        _rate_scatter(growth, table, usual),
        *(_scatter(getattr(growth, key, None) or None) for key in ("exponent", *_FREE)),
    )
    return Mechanism(
        growth.kind,
        growth.gear,
        sizes,
        *grid,
        log_rates,
        usual=np.append([0.0, 0.0], typical - np.log(np.diff(nodes))),
        shifts=np.zeros(0),
        intensities=intensities,
        thresholds=(float(growth.threshold), float(growth.toughness)) if cracks else (0.0, 1e30),
        onset=None if onset is None else float(onset),
        scatters=scatters,
        assumed=tuple(key for key in growth.priors if getattr(given, key) is None and getattr(growth, key) is not None),
    )


def faults_along(
    gearbox: Gearbox, growth: Damage, mechanism: Mechanism, speed: float, torque: float
) -> tuple[list[Health], Array]:
    """What the simulator needs at each of the signature's sizes; wear takes the profile that this load gives it.

    For wear also the time in each of the mechanism's intervals, on a scale that is the same for every gearbox.
    """
    sizes, seconds = mechanism.signature_sizes, np.ones(len(mechanism.sizes) - 1)
    if not isinstance(growth, WearGrowth):
        return [(growth.fault(float(size)),) if size else () for size in sizes], seconds
    worn = growth.model_copy(update={"limit": float(sizes[-1]), "coefficient": 1e-12})
    duty = (Block(duration=_FOREVER, speed=speed, torque=torque),)
    history = age_unit(gearbox, Life(damage=(worn,), horizon=_FOREVER), duty, None, simulator_of(gearbox).mesh_forces)
    ages = np.interp(sizes, history.sizes[0], history.ages)
    seconds[2:] = np.maximum(np.diff(ages)[1:], 1e-9)
    return [history.faults_at(age) for age in ages], seconds


def _seconds(table: GrowthTable, sizes: Array, torque: float, speed: float, **constants: Array) -> Array:
    """From each size to the next, along the last axis."""
    middles = sizes[..., :-1, None] + np.diff(sizes)[..., None] * (np.arange(_FINE) + 0.5) / _FINE
    return np.asarray(np.diff(sizes) * np.mean(1 / table.rate(middles, torque, speed, **constants | _FREE), axis=-1))


def _draws(growth: Damage) -> dict[str, Array]:
    """A Latin hypercube of the uncertain constants."""
    rng = np.random.default_rng(0)
    return {
        key: np.array([value.quantile((rank + 0.5) / _DRAWS) for rank in rng.permutation(_DRAWS)])
        for key, value in growth
        if isinstance(value, Uncertain)
    }


def _scatter(value: float | None) -> float | None:
    if not isinstance(value, Uncertain):
        return None if value is None else 0.0
    return float(np.std(np.log([value.quantile((rank + 0.5) / _DRAWS) for rank in range(_DRAWS)])))


def _rate_scatter(growth: Any, table: GrowthTable, usual: tuple[float, float]) -> float:
    drawn = _draws(growth)
    first, limit = (np.broadcast_to(drawn.get(key, getattr(growth, key, 0.0)), _DRAWS) for key in ("initial", "limit"))
    constants = {key: values[:, None, None] for key, values in drawn.items()}
    return float(
        np.std(np.log(_seconds(table, np.linspace(first, limit, 5).T, usual[1], usual[0], **constants).sum(axis=1)))
    )


def _initiation(gearbox: Gearbox, growth: Any, table: GrowthTable, usual: tuple[float, float]) -> tuple[Array, float]:
    """Logarithms of the initiation life used up in a radian at each torque, and their scatter at the usual one.

    Where the stress may lie under the fatigue limit, the rate falls with the chance that it lies over it.
    """
    duty = (Block(duration=1.0, speed=usual[0], torque=usual[1]),)
    history = age_unit(gearbox, Life(damage=(growth,), horizon=1e-3), duty, None, simulator_of(gearbox).mesh_forces)
    stresses = history.drives[0, 0, 0] * _TORQUES[:, None] ** (0.5 if growth.kind == "pitting" else 1.0)
    drawn = growth.model_copy(update=_draws(growth))
    starts = np.mean(fatigue_per_cycle(drawn, stresses) > 0, axis=1)
    logs = drawn.slope * np.log(stresses / drawn.fatigue_limit) - np.log(drawn.initiation_life)
    typical = np.median(logs, axis=1) + np.log(table.cycles_per_radian * np.maximum(starts, _RAREST_START))
    return typical, float(np.std(logs[len(logs) // 2]))
