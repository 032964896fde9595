"""Diagnosis rehearsed on simulated units. Each is first recorded healthy, as the real machine was, and then broken.

What is learnt is how faults depart from a unit's own baseline, which carries over to a real machine far better than
the signals themselves do.
"""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy import fft

from geartwin.diagnosis.default.baseline import SCANTY, Baseline, Findings
from geartwin.diagnosis.default.outline import outline_of
from geartwin.diagnosis.default.plan import Plan, Point
from geartwin.diagnosis.default.suspects import decoy
from geartwin.diagnosis.default.variants import echoes, ordinary_torque, variant
from geartwin.diagnosis.features.expected import Guide
from geartwin.diagnosis.features.observation import Observation, observation_of
from geartwin.identification.calibration.sensors import without_curves
from geartwin.identification.resampling import PASSBAND
from geartwin.simulation.aliases import Array, Progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers, collect, parallel_map
from geartwin.simulation.simulator import Simulator
from geartwin.simulation.spec.faults import Health
from geartwin.simulation.spec.gearbox import Gearbox

HEALTHY, OTHER, FIRST_SUSPECT = range(3)
"""The classes: from FIRST_SUSPECT on they follow `Plan.named`."""
_HEALTHY_SHARE, _DECOY_SHARE, _UNNAMED_SHARE = 0.3, 0.1, 0.05
_TESTS_PER_KNOWN, _FEWEST_TESTS = 2, 16
_FEWEST_UNITS = 16


@dataclass(frozen=True, eq=False)
class Lessons:
    """A row for each recording that was held against a baseline. Siblings share a `group`. `sizes` may be NaN."""

    clues: Array = field(repr=False)
    classes: Array = field(repr=False)
    sizes: Array = field(repr=False)
    standings: Array = field(repr=False)
    signs: Array = field(repr=False)
    groups: Array = field(repr=False)


@dataclass(frozen=True, eq=False)
class _Unit:
    known: list[Observation]
    tests: list[tuple[Observation, int, float]]


class _Bench:
    """Records one unit, with that unit's own habits of noise, wander, remounting and missing its set point."""

    def __init__(self, plan: Plan, gearbox: Gearbox, echoes: Array | None, rng: np.random.Generator) -> None:
        self.plan, self.gearbox, self.rng, self.simulator = plan, gearbox, rng, Simulator(gearbox)
        stated = plan.acquisition
        self.acquisition = stated.model_copy(
            update={
                "snr": (60.0 if stated.snr is None else stated.snr) + rng.uniform(-4, 5),
                "wander": max(stated.wander, 0.002) * 4 ** rng.uniform(-1, 0.5),
                "remounting": max(stated.remounting, 1.0) * max(rng.uniform(-0.3, 1.5), 0.0),
            }
        )
        self.misses = 0.004 * rng.random(), 0.03 * rng.random()
        self.loads = {load.name: float(load.torque) for load in gearbox.loads}
        self.meter, self.echoes = math.exp(0.08 * rng.standard_normal()), echoes

    def torque(self, point: Point) -> float:
        if point.torque is not None and point.load not in self.loads:
            return point.torque * self.meter
        return self.loads.setdefault(point.load or "", ordinary_torque(self.gearbox) * 8 ** -self.rng.random())

    def observe(self, point: Point, faults: Health = (), remounting: float = 0.0) -> Observation:
        speed, torque = np.array([point.speed, self.torque(point)]) * np.exp(self.rng.normal(0, self.misses))
        acquisition = self.acquisition.model_copy(update={"remounting": self.acquisition.remounting + remounting})
        recording = self.simulator.record(float(speed), float(torque), faults, acquisition, self.rng)
        if self.echoes is not None:
            size = fft.next_fast_len(recording.samples, real=True)
            spectra = fft.rfft(recording.signals.astype(np.float32), size) * fft.rfft(self.echoes, size)
            recording = recording.replace(signals=fft.irfft(spectra, size)[:, : recording.samples])
        recording = recording if self.plan.with_tacho else recording.replace(tacho=None)
        return replace(observation_of(recording, self.gearbox), torque=point.torque, load=point.load)

    def point(self) -> Point:
        """Mostly where the machine runs; else between two such places, or a little beyond."""
        points, rng = self.plan.asked, self.rng
        first, second = (points[index] for index in rng.integers(len(points), size=2))
        if (chance := rng.random()) < 0.65:
            return first
        between = rng.uniform(-0.1, 1.1, 2)
        speed = first.speed * (second.speed / first.speed) ** between[0] * math.exp(0.1 * rng.standard_normal())
        if first.torque is None or second.torque is None or chance < 0.77:
            return first._replace(speed=speed)
        torque = abs(first.torque + (second.torque - first.torque) * between[1]) * math.exp(0.2 * rng.standard_normal())
        return Point(first.speed if chance < 0.89 else speed, torque)

    def test(self) -> tuple[Observation, int, float]:
        plan, rng, point = self.plan, self.rng, self.point()
        weights = np.array([suspect.weight for suspect in plan.named])
        shares = [_HEALTHY_SHARE, _DECOY_SHARE, _UNNAMED_SHARE * bool(plan.unnamed)]
        odds = np.append(shares, (1 - sum(shares)) * weights / max(weights.sum(), 1e-9))
        choice = int(rng.choice(len(odds), p=odds / odds.sum())) - len(shares)
        remounting = 3 * rng.random() * (rng.random() < 0.15)
        if choice >= 0:
            fault = plan.named[choice].draw(self.gearbox, rng)
            return self.observe(point, (fault,), remounting), FIRST_SUSPECT + choice, fault.severity
        if choice == -len(shares):
            return self.observe(point, (), remounting), HEALTHY, math.nan
        if choice == -1:
            fault = plan.unnamed[rng.integers(len(plan.unnamed))].draw(self.gearbox, rng)
        else:
            fault = decoy(self.gearbox, max(self.torque(point), self.simulator.drag_torque), point.speed, rng)
        return self.observe(point, (fault,), remounting), OTHER, math.nan


def simulated_healthy(plan: Plan) -> list[Observation]:
    """The twin's own gearbox at the known conditions, for when the machine was never measured."""
    bench = _Bench(plan, plan.gearboxes[0], None, np.random.default_rng([plan.seed, 0]))
    bench.acquisition, bench.misses, bench.meter = plan.acquisition, (0.0, 0.0), 1.0
    return [bench.observe(point) for point in plan.known]


def rehearse(plan: Plan, recordings: int, workers: Workers, progress: Progress) -> tuple[tuple[Guide, Guide], Lessons]:
    """From about so many simulated recordings."""
    tests = max(_TESTS_PER_KNOWN * len(plan.known), _FEWEST_TESTS)
    pairs = max(round(recordings / (tests + len(plan.known)) / 2), _FEWEST_UNITS // 2)
    drawn = parallel_map(partial(_siblings, plan, tests), range(pairs), workers)
    siblings = [pair for pair in collect(drawn, progress, "Simulating faults", pairs) if pair]
    if 2 * len(siblings) < pairs:
        raise InputError(f"{plan.gearboxes[0].name} cannot be simulated at these speeds and torques. Check them.")
    units = [[*unit.known, *(each for each, kind, _ in unit.tests if kind == HEALTHY)] for unit in chain(*siblings[:8])]
    guides = Guide.of(units), Guide.of([[outline_of(plan.gearboxes[0], each) for each in unit] for unit in units])
    tasks = [(number, pair, siblings[number - 1][0].known) for number, pair in enumerate(siblings)]
    judged = parallel_map(partial(_judged, plan, guides), tasks, workers)
    rows = chain(*collect(judged, progress, "Comparing with health", len(tasks)))
    return guides, Lessons(*map(np.array, zip(*rows, strict=True)))


def _siblings(plan: Plan, tests: int, number: int) -> tuple[_Unit, _Unit] | None:
    """Two units that differ only in their teeth. A drawn structure or fault that cannot run is passed over."""
    rng = np.random.default_rng([plan.seed, 1, number])
    band = PASSBAND * plan.acquisition.sample_rate
    # Half of the pairs owe little to calibration, so that the thresholds do not trust it too far: its curves are
    # smoother over speed and load than a machine is.
    member, trusted = plan.gearboxes[number % len(plan.gearboxes)], number % 8 < 4
    gearbox, units = variant(member if trusted else without_curves(member), band, plan.calibrated and trusted, rng), []
    ringing = echoes(plan.blur, len(gearbox.accelerometers), plan.acquisition.sample_rate, rng)
    for serial in rng.integers(1 << 31, size=2).tolist():
        try:
            bench = _Bench(plan, gearbox.model_copy(update={"serial": serial}), ringing, rng)
            units.append(_Unit([bench.observe(point) for point in plan.known], []))
        except InputError:
            return None
        for _ in range(tests):
            try:
                units[-1].tests.append(bench.test())
            except InputError:
                continue
    return units[0], units[1]


def _judged(
    plan: Plan, guides: tuple[Guide, Guide], task: tuple[int, tuple[_Unit, _Unit], list[Observation]]
) -> list[tuple[Any, ...]]:
    """Each test against its unit's baseline, and against one other: a scanty one, its sibling's or a stranger's."""
    number, pair, strangers = task
    rng, gearbox, rows = np.random.default_rng([plan.seed, 2, number]), plan.gearboxes[0], []
    first, second, stranger = (
        Baseline.of(gearbox, known, guides) for known in (pair[0].known, pair[1].known, strangers)
    )

    def add(findings: Findings, kind: int, size: float, scanty: bool = False) -> None:
        rows.append((findings.clues, kind, size, findings.standing + SCANTY * scanty, findings.signs, number))

    for unit, own, sibling in ((pair[0], first, second), (pair[1], second, first)):
        kept = rng.permutation(len(unit.known))[: rng.integers(1, max(len(unit.known) * 3 // 4, 1) + 1)]
        scanty = Baseline.of(gearbox, [unit.known[index] for index in kept], guides)
        for index in np.setdiff1d(np.arange(len(unit.known)), kept)[:3]:
            add(scanty.findings(gearbox, unit.known[index]), HEALTHY, math.nan, scanty=True)
        for observation, kind, size in unit.tests:
            add(own.findings(gearbox, observation, not plan.measured and rng.random() < 0.6), kind, size)
            if (chance := rng.random()) < (0.4 if plan.measured else 0.15):
                add(scanty.findings(gearbox, observation), kind, size, scanty=True)
            elif plan.measured and chance < 0.5:  # rebuilt with other gears, and nobody said so
                add(sibling.findings(gearbox, observation), max(kind, OTHER), size)
            elif not plan.measured or chance < 0.8:
                other = stranger if rng.random() < (0.2 if plan.measured else 0.6) else sibling
                add(other.findings(gearbox, observation, other_unit=True), kind, size)
    return rows
