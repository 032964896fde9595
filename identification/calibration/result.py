"""What a calibration found."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from geartwin.simulation.aliases import Array
from geartwin.simulation.shown import Shown
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.quantities import Quantity
from geartwin.simulation.spec.units import RPM


@dataclass(frozen=True)
class Estimate:
    """A parameter with its 90 % interval, in the SI `unit`. It is undetermined if the interval is more than half as
    wide as its range's own.
    """

    value: float
    low: float
    high: float
    status: Literal["determined", "undetermined", "at bound"]
    unit: str = ""
    usual_unit: str = field(default="", repr=False)

    def show(self, value: float) -> str:
        """A value of this parameter, as an engineer would write it."""
        return Quantity(self.unit, self.usual_unit).show(value)

    def text(self) -> str:
        return f"{self.show(self.value)} ({self.show(self.low)} to {self.show(self.high)}; {self.status})"


@dataclass(frozen=True)
class Condition:
    """Speed in rad/s and torque in N·m at the input shaft; `load` is the torque's name, if it has one."""

    speed: float
    torque: float
    load: str | None = None

    def text(self) -> str:
        return f"{self.speed / RPM:.0f} rpm, {self.load or f'{self.torque:.4g} N·m'}"


@dataclass(frozen=True, eq=False)
class Spectra:
    """Of one recording and the two simulations of it, as channels × `frequencies` (Hz), in dB re 1 m/s² RMS."""

    condition: Condition
    frequencies: Array = field(repr=False)
    measured: Array = field(repr=False)
    before: Array = field(repr=False)
    after: Array = field(repr=False)


@dataclass(frozen=True, eq=False)
class Score:
    """RMS differences in dB between these recordings and simulated ones, before and after calibration.

    They are over each mesh's first eight harmonics and the third-octave bands; `parts` has the two apart.
    """

    before_db: float
    after_db: float
    parts: dict[str, tuple[float, float]]
    recordings: tuple[str, ...] = field(repr=False)
    spectra: Spectra = field(repr=False)

    def summary(self) -> dict[str, Any]:
        parts = {name: {"before_db": before, "after_db": after} for name, (before, after) in self.parts.items()}
        return {"before_db": self.before_db, "after_db": self.after_db, **parts, "recordings": self.recordings}


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Shown):
    """`gearbox` has the fitted parameters, loads and sensor curves. `ensemble` holds it and other plausible ones.

    `misfit_db` is what the physical model left for the curves, beyond a gain for each sensor. `validation` is of
    recordings that the fit had not seen. `sample_rate` and `duration` are those of the first fitted recording.
    """

    gearbox: Gearbox
    ensemble: tuple[Gearbox, ...]
    parameters: dict[str, Estimate]
    fit: Score
    validation: Score | None
    misfit_db: float
    conditions: tuple[Condition, ...]
    channels: tuple[str, ...]
    sample_rate: float
    duration: float
    fitted_loads: tuple[str, ...]
    evaluations: int
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        scores = {"fitted": self.fit, "kept out": self.validation}
        errors = [f"{name} {score.before_db:.1f} → {score.after_db:.1f} dB" for name, score in scores.items() if score]
        lines = [f"{name}: {estimate.text()}" for name, estimate in self.parameters.items()]
        return "\n  ".join([f"Calibration of {self.gearbox.name}: {', '.join(errors)}", *lines, *self.notes])

    def summary(self) -> dict[str, Any]:
        """As plain values in SI, for JSON."""
        keys = ("value", "low", "high", "status", "unit")
        return {
            "parameters": {name: {key: getattr(each, key) for key in keys} for name, each in self.parameters.items()},
            "fit": self.fit.summary(),
            "validation": self.validation and self.validation.summary(),
            "misfit_db": self.misfit_db,
            "conditions": [asdict(condition) for condition in self.conditions],
            "fitted_loads": self.fitted_loads,
            "evaluations": self.evaluations,
            "notes": self.notes,
        }

    def plot(self) -> Any:
        """Measured beside simulated spectra, before and after, and each sensor's fitted path."""
        from geartwin.plots.calibration import plot_calibration

        return plot_calibration(self)
