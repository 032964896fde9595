"""The Wiener process with random drift, on a time scale that may be curved."""

from geartwin.prognosis.degradation.law import Law
from geartwin.simulation.aliases import Array


class Wiener(Law):
    """X = X₀ + drift · tᵖ + diffusion · B(tᵖ), where the power p is `shape` (Whitmore and Schenkelberg 1997)."""

    name = "wiener"
    shape_name = "power"
    shapes = (0.3, 0.5, 0.65, 0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0, 6.0, 8.0)
    usual = 1.0

    def clock(self, times: Array) -> Array:
        return times**self.shape
