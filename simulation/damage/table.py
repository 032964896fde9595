"""A growth law with its loads worked out beforehand, for use without the simulator."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.damage.ageing import age_unit
from geartwin.simulation.damage.checks import check_life, completed
from geartwin.simulation.damage.laws import growth_per_cycle
from geartwin.simulation.damage.mechanisms import load_cycles_per_radian
from geartwin.simulation.damage.running import MeshForces
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.life import CrackGrowth, Damage, Life, WearGrowth
from geartwin.simulation.spec.operation import Block

_SIZES = 33
_FOREVER = 1e11  # s


@dataclass(frozen=True, eq=False)
class GrowthTable:
    """The load-driven term of one mechanism, as `drives[torque, speed, size]`."""

    growth: Damage
    """With its defaults filled in: `growth.uncertain()` are its priors, and `growth.fault(size)` its fault."""
    torques: Array
    speeds: Array
    sizes: Array
    drives: Array
    cycles_per_radian: float

    def rate(self, sizes: Array, torque: float, speed: float, **constants: Any) -> Array:
        """d size/dt (SI per s), for arrays of sizes and constants. Those left out take their medians.

        Beyond its torques the table is scaled as static loads are; beyond its speeds and sizes it is held.
        """
        scaled = self.drives * (torque / self.torques[:, None, None]) ** (0.5 if self.growth.kind == "pitting" else 1)
        along = np.einsum("t,s,tsn->n", _weights(self.torques, torque), _weights(self.speeds, speed), scaled)
        drive = np.interp(sizes, self.sizes, along)
        return speed * self.cycles_per_radian * growth_per_cycle(self.growth, sizes, drive, **constants)


def _weights(grid: Array, value: float) -> Array:
    return np.array([np.interp(value, grid, row) for row in np.eye(len(grid))])


def growth_table(
    gearbox: Gearbox, growth: Damage, torques: Sequence[float], speeds: Sequence[float], mesh_forces: MeshForces
) -> GrowthTable:
    """Grow the damage by itself from start to limit, at each torque (N·m, above 0) and speed (rad/s)."""
    check_life(gearbox, Life(damage=(growth,)))
    growth = completed(gearbox, growth)
    # Drives do not depend on the constants, so it is grown with some that are sure to take it to its limit.
    sure: dict[str, Any] = {"coefficient": 1e-12}
    if not isinstance(growth, WearGrowth):
        sure = {"coefficient": 1e-6, "exponent": 1.0, "onset": 0.0}
        sure |= {"threshold": 0.0, "toughness": np.inf, "run_on": 0.0} if isinstance(growth, CrackGrowth) else {}
    life = Life(damage=(growth,), horizon=_FOREVER).model_copy(update={"damage": (growth.model_copy(update=sure),)})
    grid = np.unique(np.array(torques, float)), np.unique(np.array(speeds, float))
    sizes = np.linspace(getattr(growth, "initial", 0.0), vars(growth)["limit"], _SIZES)
    sizes = sizes if isinstance(growth, WearGrowth) else np.geomspace(sizes[0], sizes[-1], _SIZES)
    drives = np.empty((len(grid[0]), len(grid[1]), _SIZES))
    for at in np.ndindex(drives.shape[:2]):
        block = Block(duration=_FOREVER, torque=grid[0][at[0]], speed=grid[1][at[1]])
        history = age_unit(gearbox, life, (block,), None, mesh_forces)
        reached, along = history.sizes[0], history.drives[0, :, 0]
        if isinstance(growth, WearGrowth):  # the deepest point need not be the one that wears fastest
            cycles = block.speed * load_cycles_per_radian(gearbox, growth) * np.diff(history.ages)
            along = np.diff(reached) / cycles / sure["coefficient"]
        drives[at] = np.interp(sizes, (reached[1:] + reached[:-1]) / 2, along)
    return GrowthTable(growth, *grid, sizes, drives, load_cycles_per_radian(gearbox, growth))
