"""The size of a fault from physics: that at which the twin's synchronous average changes as the machine's has."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

import numpy as np
from pydantic import ValidationError

from geartwin.diagnosis.features.observation import Observation, Observations, observation_of, observe, with_channels
from geartwin.diagnosis.sizing.averages import Averages, torque_of
from geartwin.diagnosis.sizing.changes import burst, likely_shifts, likeness, line_changes, turned
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.mesh.checks import check_faults, largest_size, meshes_of
from geartwin.simulation.parallel import Workers
from geartwin.simulation.recording import Recording
from geartwin.simulation.shown import Shown
from geartwin.simulation.spec import faults as spec
from geartwin.simulation.spec.faults import Fault
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.quantities import Quantity, quantity_of
from geartwin.simulation.spec.uncertain import Uncertain

_SIZES, _FINE, _TEETH = 16, 400, 8
_MODEL_ERROR = 0.1  # of a burst's energy, at least
_SAME_SPEED, _SAME_TORQUE = 0.02, 0.1
_LINE_ERROR = 0.03  # of a line's own amplitude, between two recordings
_INDEPENDENT = 64  # values that a waveform's residual counts as: it is coloured, and the best tooth was picked
_SAME_TEETH = 0.95  # likeness of the averages, from which the twin's tooth errors are taken to be the machine's
_Z_90 = 1.645  # standard deviations to either end of a 90 % interval
_SMALLEST = 1e-9
_IMBALANCES = 1e-6, 1e-1  # kg·m

Healthy = Recording | Sequence[Recording] | Observations | None
"""Healthy recordings, one of which must suit; or what a twin keeps of its own, which need not."""
KINDS = {
    each.model_fields["kind"].default: each
    for each in get_args(get_args(Fault)[0])
    if each not in (spec.MissingTooth, spec.BearingDefect)
}
"""The faults whose size is continuous, and shows in a gear's synchronous average."""


@dataclass(frozen=True, eq=False)
class FaultSize(Shown):
    """The fault at its most likely size, with a 90 % interval, in SI. `likelihoods` are relative, at `sizes`.

    If the interval reaches the smallest size that was tried, the fault was not `seen`, and only `high` is known.
    `baseline` names the healthy recording that it was compared with.
    """

    fault: Fault
    size: float
    low: float
    high: float
    baseline: str | None
    sizes: Array = field(repr=False)
    likelihoods: Array = field(repr=False)

    @property
    def seen(self) -> bool:
        return self.low > 0

    @property
    def quantity(self) -> Quantity:
        """The size's unit."""
        return quantity_of(type(self.fault), self.fault.size_key) or Quantity("", "")

    def text(self) -> str:
        """Such as "depth 2.03 mm (1.9 mm to 2.15 mm)"."""
        size, low, high = (self.quantity.show(float(f"{each:.3g}")) for each in (self.size, self.low, self.high))
        key = self.fault.size_key
        return f"{key} {size} ({low} to {high})" if self.seen else f"not seen; {key} under {high}"

    def plot(self) -> Any:
        """The likelihood of each size."""
        from geartwin.plots.calibration import plot_fault_size

        return plot_fault_size(self)


def fit_fault_size(
    gearbox: Gearbox,
    recording: Recording,
    kind: str,
    gear: str,
    *,
    baseline: Healthy = None,
    workers: Workers = None,
    **keys: Any,
) -> FaultSize:
    """With the healthy gearbox fixed, fit the size of a fault whose kind and gear are known.

    `keys` are the fault's others, as in a scenario; its size, given as a range, bounds the search. A healthy `baseline`
    of the same machine, at the same speed and load, takes its own tooth errors out; without one the gearbox's are taken
    for the machine's. Of several baselines the nearest is used.
    """
    fault = _fault(kind, gear, keys)
    sizes = _sizes(gearbox, fault)
    if recording.sample_rate is None:
        raise InputError(f"{recording.name} is a synchronous average, but a fault's size is fitted to time signals.")
    sensors = tuple(sensor.name for sensor in gearbox.accelerometers)
    now = observation_of(recording, gearbox)
    now = with_channels(now, tuple(name for name in sensors if name in now.channels) or sensors)
    earlier = _suitable(baseline, now, gearbox, workers)
    averages = Averages(gearbox, fault, now, earlier, workers)
    fine = np.geomspace(sizes[0], sizes[-1], _FINE)
    if not averages.local:
        costs = _line_costs(averages, fault, sizes, fine)
    elif max(likeness(each, averages.healthy) for each in averages.measured) > _SAME_TEETH:
        costs = _waveform_costs(averages, fault, sizes, fine)
    else:
        costs = _burst_costs(averages, fault, sizes, fine)
    likelihoods = np.exp(costs.min() - costs)
    size, plausible = float(fine[costs.argmin()]), fine[costs <= costs.min() + _Z_90**2 / 2].tolist()
    low, name = plausible[0], earlier.name if earlier else None
    if low == fine[0]:
        return FaultSize(fault, math.nan, 0.0, plausible[-1], name, fine, likelihoods)
    return FaultSize(_sized(fault, size), size, low, plausible[-1], name, fine, likelihoods)


def _waveform_costs(averages: Averages, fault: Any, sizes: Array, fine: Array) -> Array:
    """−log likelihood of each fine size, where the twin has the machine's teeth and so gives the very waveform."""
    weights = 1 / np.sqrt(averages.noise + np.abs(_LINE_ERROR * averages.healthy) ** 2 + 1e-30)
    healthy = averages.healthy * weights

    def change(lines: Array) -> Array:
        return turned(lines * weights, healthy) - healthy

    seen = change(averages.now) - change(averages.before)
    probe = _sized(fault, sizes[3 * len(sizes) // 4])
    # A fault looks only roughly alike on two teeth, so the likeliest few are simulated.
    shifts = likely_shifts(averages.teeth, seen, change(*averages.simulated([probe])))[:_TEETH]
    tried = map(change, averages.simulated([_moved(probe, shift, averages.teeth) for shift in shifts]))
    matches = [np.vdot(each, seen).real / (np.linalg.norm(each) + 1e-30) for each in tried]
    fault = _moved(fault, shifts[np.argmax(matches)], averages.teeth)
    changes = np.array([change(each) for each in averages.simulated([_sized(fault, size) for size in sizes])])
    expected = _between(fine, sizes, changes.view(float)).view(complex)
    squares = np.square(np.abs(seen - expected)).sum(axis=(1, 2))
    model_error = _MODEL_ERROR / 2 * np.linalg.norm(expected[squares.argmin()])
    return squares / (2 * (squares.min() / _INDEPENDENT + model_error**2))


def _burst_costs(averages: Averages, fault: Any, sizes: Array, fine: Array) -> Array:
    """The same from the burst's energy alone. A tooth's unknown errors decide how much load it bears, and so that."""
    seen, scatter = burst(averages.teeth, averages.now, averages.before)

    def log_energies(faults: list[Any]) -> Array:
        energies = [burst(averages.teeth, each, averages.healthy)[0] for each in averages.simulated(faults)]
        return np.log(np.maximum(energies, 1e-30))

    expected = np.exp(_between(fine, sizes, log_energies([_sized(fault, size) for size in sizes])))
    likely = _sized(fault, fine[np.abs(expected - seen).sum(axis=1).argmin()])
    shifts = np.linspace(0, averages.teeth, _TEETH, endpoint=False).astype(int).tolist()
    others = log_energies([_moved(likely, shift, averages.teeth) for shift in shifts])
    expected, spread = expected * np.exp(others.mean(axis=0) - others[0]), np.hypot(others.std(axis=0), _MODEL_ERROR)
    # Logarithmic where the burst stands clear, and linear in the noise. The channels see one event, so count once.
    misses = np.log1p(expected * spread / scatter) - np.log1p(np.maximum(seen, 0) * spread / scatter)
    return np.square(misses / spread).mean(axis=1) / 2


def _line_costs(averages: Averages, fault: Any, sizes: Array, fine: Array) -> Array:
    """The same for a fault of the whole gear."""
    seen, simulated = line_changes(averages.teeth, averages.now, averages.before), [_sized(fault, s) for s in sizes]
    table = np.array([line_changes(averages.teeth, each, averages.healthy) for each in averages.simulated(simulated)])
    squares = np.square(_between(fine, sizes, table) - seen).mean(axis=1)
    return math.sqrt(len(seen)) * np.log(squares + 1e-12)  # neighbouring lines err together


def _fault(kind: str, gear: str, keys: dict[str, Any]) -> Any:
    """With a size that only holds the place, unless a range is given."""
    if kind not in KINDS:
        raise InputError(f'The size of a "{kind}" fault cannot be fitted. {suggest(kind, KINDS)}')
    try:
        fault = KINDS[kind].model_validate({"gear": gear, KINDS[kind].size_key: _SMALLEST} | keys)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            " ".join([kind, *map(str, first["loc"])]) + f": {first['msg'].removeprefix('Value error, ')}"
        ) from None
    if fault.size_key in keys and not isinstance(getattr(fault, fault.size_key), Uncertain):
        raise InputError(f"The {fault.size_key} is what is fitted. Leave it out, or give a range.")
    return fault


def _suitable(baseline: Healthy, now: Observation, gearbox: Gearbox, workers: Workers) -> Observation | None:
    """The nearest in speed, at the same torque."""
    given = [baseline] if isinstance(baseline, Recording) else baseline or []
    torque = torque_of(now, gearbox)
    apart = {
        each: abs((each.speed or 0) / (now.speed or 1) - 1)
        for each in (given if isinstance(given, Observations) else observe(gearbox, given, workers))
        if math.isclose(torque_of(each, gearbox), torque, rel_tol=_SAME_TORQUE)
    }
    if min(apart.values(), default=1) <= _SAME_SPEED:
        return min(apart, key=apart.__getitem__)
    if given and not isinstance(given, Observations):
        raise InputError(f"No baseline is within 2 % of the speed of {now.name} and 10 % of its torque. Give one.")
    return None


def _sized(fault: Any, size: float) -> Any:
    return fault.model_copy(update={fault.size_key: float(size)})


def _moved(fault: Any, shift: int, teeth: int) -> Any:
    return fault.model_copy(update={"tooth": tuple((tooth - 1 + shift) % teeth + 1 for tooth in fault.tooth)})


def _between(fine: Array, sizes: Array, table: Array) -> Array:
    from scipy.interpolate import PchipInterpolator

    return np.ascontiguousarray(PchipInterpolator(np.log(sizes), table)(np.log(fine)))


def _sizes(gearbox: Gearbox, fault: Any) -> Array:
    """Those to try: over the fault's range, or from barely there to nearly the most that the gear can have."""
    check_faults(gearbox, (_sized(fault, _SMALLEST),))
    if isinstance(given := getattr(fault, fault.size_key), Uncertain):
        low, high = max(given.quantile(0), given.quantile(1) / 1000), given.quantile(1)
    elif isinstance(fault, spec.Imbalance):
        low, high = _IMBALANCES
    else:
        high = 0.9 * (1 if fault.kind == "pitting" else largest_size(*meshes_of(gearbox, fault.gear)[0], fault.kind)[0])
        low = high / (30 if isinstance(fault, spec.ToothFault) else 1000)
    sizes = np.geomspace(low, high, _SIZES if isinstance(fault, spec.ToothFault) else 2 * _SIZES)
    for index, size in enumerate(sizes):
        try:
            check_faults(gearbox, (_sized(fault, size),))
        except InputError:  # such a fault would stop the train
            if index < 2:
                raise
            return sizes[:index]
    return sizes
