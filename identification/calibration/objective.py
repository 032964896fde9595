"""The cost of a set of parameters, with everything that enters linearly in dB integrated out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from geartwin.identification.calibration.conditions import Measured
from geartwin.identification.calibration.curves import TERMS, WEAK, Fits, Layout
from geartwin.identification.calibration.discrepancy import Discrepancy, Term
from geartwin.identification.calibration.freedom import prior_costs
from geartwin.identification.calibration.levels import Levels
from geartwin.identification.calibration.model import Model, above_rounding
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.spec.gearbox import Gearbox

_FEWEST_LEVELS = 3
_LARGEST_TEMPER = 10.0
_EXACT = 0.5  # dB of misfit


@dataclass(frozen=True, eq=False)
class Objective:
    """Compares the model's short runs with the first few of its conditions, which are the `layout`'s.

    `target` is the measured levels, less what the simulator's own recordings had beyond the short runs at the point
    where the objective was anchored. So near that point it compares recording with recording. `misfit` is the RMS in
    dB of what the physical model left there, beyond a gain for each sensor.
    """

    model: Model
    layout: Layout
    target: Array
    fits: Fits
    misfit: float = 0.0

    @classmethod
    def of(
        cls,
        model: Model,
        measured: Sequence[Measured],
        gearbox: Gearbox,
        anchor: tuple[Array, Sequence[Levels]] | None = None,
        before: "Objective | None" = None,
        terms: tuple[Term, ...] = TERMS,
    ) -> Self:
        """`anchor` holds the gearbox's short runs and its full levels; without one, the variances are first guesses."""
        layout = Layout(measured, model.grid, model.channels, tuple(gearbox.torque_of(each.load) for each in measured))
        target, noise = (
            np.array([getattr(each.levels, key) for each in measured]) for key in ("excess_db", "variances")
        )
        residuals = None
        if anchor:
            residuals = target - above_rounding(np.array([each.excess_db for each in anchor[1]]))
            target = residuals + anchor[0][: len(measured)]
        used = model.compared[: len(measured), None] & (noise < WEAK) & np.isfinite(target)
        if used.sum() < _FEWEST_LEVELS:
            raise InputError(
                f"{measured[0].names[0]}: no mesh harmonics or sidebands of {gearbox.name} stand above the noise in "
                "the recorded band. Check the tooth counts, the speed and the sample rate."
            )
        starts = {int(fit.points.sensor.min()): fit.variances for _, fit in before.fits} if before else {}
        fits = []
        for block in layout.blocks(used):
            points, own = layout.points[block], None if residuals is None else residuals.ravel()[block]
            fits.append(
                (block, Discrepancy.fit(terms, points, noise.ravel()[block], own, starts.get(int(points.sensor.min()))))
            )
        return cls(model, layout, target, fits, 0.0 if residuals is None else _misfit(residuals, noise, used))

    @property
    def exact(self) -> bool:
        """Whether the physical model explains the levels so well that no other basin could do better."""
        return self.misfit < _EXACT

    @property
    def temper(self) -> float:
        """What the log-likelihood is divided by. A model's misfit is no noise, and does not average out."""
        return 1 + self.misfit**2

    @cached_property
    def weight(self) -> float:
        """Of the log-likelihood in the cost. Less than it is would keep the search from leaving a wrong basin."""
        return 1 / min(self.temper, _LARGEST_TEMPER)

    @cached_property
    def count(self) -> int:
        """Of the levels that are compared."""
        return sum(len(block) for block, _ in self.fits)

    def residuals(self, levels: Array) -> Array:
        """Measured less simulated, in dB; `levels` may be a stack of several runs."""
        return self.target - levels[..., : len(self.target), :, :]

    def whitened(self, levels: Array) -> Array:
        """The residuals, made independent and of unit variance."""
        flat = self.residuals(levels).reshape(*levels.shape[:-3], -1)
        return np.concatenate([flat[..., block] @ fit.whitener.T for block, fit in self.fits], axis=-1)

    def costs(self, points: Array, levels: Array) -> Array:
        """−log posterior, with the residuals' scale left free."""
        squares = np.square(self.whitened(levels)).mean(axis=-1)
        return self.weight * self.count * np.log(squares + 1e-12) / 2 + prior_costs(points)


def _misfit(residuals: Array, noise: Array, used: Array) -> float:
    """Clear levels count more."""
    sensor, weights = np.nonzero(used)[1], 1 / (1 + noise[used]) ** 2
    gains = np.bincount(sensor, weights * residuals[used]) / np.maximum(np.bincount(sensor, weights), 1e-12)
    return math.sqrt(np.average((residuals[used] - gains[sensor]) ** 2, weights=weights))
