"""What the twin says that damage does to the lines, at the speeds and torques that were simulated."""

from dataclasses import dataclass, field

import numpy as np

from geartwin.prognosis.particles.families import Family
from geartwin.simulation.aliases import Array

_TORQUE_TO_SPEED = 0.2  # a torque that is 5 % off changes the lines about as much as a speed that is 1 % off
_LEAST_TORQUE = 1e-6


@dataclass(frozen=True, eq=False)
class Signatures:
    """For each family, conditions × variants × mechanisms × nodes × channels × values, in m/s². Node 0 is
    the healthy gearbox.

    A mesh's values are its complex lines. Those of sidebands are, for each band, the length of their change from health
    and then, for each band, their own length. Conditions of one speed lie together, with rising torques.
    """

    speeds: Array = field(repr=False)
    torques: Array = field(repr=False)
    values: tuple[Array, ...] = field(repr=False)
    calibrated: bool
    """Whether the sensors' paths were fitted to the machine."""

    def at(self, speed: float, torque: float) -> tuple[list[Array], float]:
        """Each family's values at the nearest speed, and how far off that is, as a share of the speed.

        Resonances make the lines too rough in speed to interpolate; in torque they are smooth.
        """
        torque, choices = max(torque, _LEAST_TORQUE), []
        for tabled in np.unique(self.speeds):
            rows = np.flatnonzero(self.speeds == tabled)
            place = float(np.interp(torque, self.torques[rows], rows))
            low, share = int(place), place % 1
            beyond = np.log(torque / np.clip(torque, *self.torques[rows[[0, -1]]]))
            between = np.abs(np.log(torque / self.torques[rows])).min() / 4
            choices.append(
                (float(np.hypot(np.log(speed / tabled), _TORQUE_TO_SPEED * (abs(beyond) + between))), low, share)
            )
        distance, low, share = min(choices)
        return [_between(each[low], each[low + 1], share) if share else each[low] for each in self.values], distance


def signature(family: Family, lines: Array, noise: Array) -> Array:
    """A family's values, from nodes × … × harmonics of its lines, and the variance of their `noise` in health.

    A simulation's only noise is what leaks from lines of no gear, such as those of passing planets. It is taken out.
    """
    if not family.bands:
        return lines
    change, power, leak = (
        np.add.reduceat(each, family.edges[:-1], axis=-1)
        for each in (np.abs(lines - lines[0]) ** 2, np.abs(lines) ** 2, noise)
    )
    share = np.maximum(1 - leak / (power[0] + np.finfo(np.float32).tiny), 0.1)
    return np.sqrt(np.concatenate([share * change, share * power], axis=-1))


def _between(low: Array, high: Array, share: float) -> Array:
    """The shafts wind up with torque, which turns each line's phase."""
    if np.iscomplexobj(low):
        high = high * np.exp(1j * np.angle((low * high.conj()).sum(axis=(0, 1, 2))))
    return np.asarray(low + share * (high - low))
