"""Paris's law of crack growth, for any exponent, with the health index standing for the crack's size."""

import numpy as np

from geartwin.prognosis.degradation.law import Law
from geartwin.simulation.aliases import Array


class Paris(Law):
    """da/dt = drift · a^(m/2), where the exponent m is `shape`.

    So a^q / q with q = 1 − m/2, or ln a for m = 2, grows evenly, and its diffusion is the scatter of the growth rate.
    """

    name = "paris"
    shape_name = "exponent"
    shapes = (0.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 5.0, 6.0, 8.0, 10.0)
    usual = 4.0  # steel, in the HUMS 2023 paper
    lowest = 0.0

    @property
    def _power(self) -> float:
        power = 1 - self.shape / 2
        return power if abs(power) > 1e-6 else 0.0

    def level(self, values: Array) -> Array:
        return values**self._power / self._power if self._power else np.log(values)

    def slope(self, values: Array) -> Array:
        return values ** (self._power - 1)

    def value(self, levels: Array) -> Array:
        with np.errstate(divide="ignore", over="ignore"):  # above m = 2 a crack grows without bound in a finite time
            return np.maximum(levels * self._power, 0) ** (1 / self._power) if self._power else np.exp(levels)
