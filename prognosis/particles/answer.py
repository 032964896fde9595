"""From particles to an answer: the status, the remaining life under some running, and what it rests on."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from geartwin.prognosis.particles import priors
from geartwin.prognosis.particles.evidence import Evidence
from geartwin.prognosis.particles.loads import Running
from geartwin.prognosis.particles.mechanism import LIMIT
from geartwin.prognosis.particles.posterior import Course, Posterior
from geartwin.prognosis.particles.trends import trends
from geartwin.prognosis.rul import BAND, Damage, Distribution, Rul, Status
from geartwin.simulation.aliases import Array

if TYPE_CHECKING:
    from geartwin.prognosis.particles.filter import TwinFilter

_PERSISTENT = 3  # readings, before anything is called degradation
_GROWN, _SEEN = 6.0, 15.0  # log likelihood ratios
_BY_CHANCE = 16.0  # more, over the count of readings: a few may lie in a row by chance
_CLEARLY = 2.0  # standard deviations of a reading
_LIKELY = 0.55  # the chance of being past a limit, from which the status says so
_UNFORESEEN = (0.02, 0.06)  # scatter of the rate to come, if the twin is exact and if it is not


@dataclass(frozen=True, eq=False)
class Situation:
    """What is known of a unit now, from so many `readings`."""

    course: Course
    posterior: Posterior
    evidence: Evidence
    readings: int
    inspected: tuple[int, ...]
    """The mechanism of each inspection."""


def answer(
    model: "TwinFilter", situation: Situation, ahead: Running, how: str, notes: list[str], unit_id: str | None
) -> Rul:
    """Runs every particle on until its first mechanism reaches its limit. `how` says in words what `ahead` is."""
    posterior, mechanisms, now = situation.posterior, model.mechanisms, float(ahead.edges[0])
    places, rows = posterior.places[:, :, -1], posterior.rows.copy()
    rng = np.random.default_rng([model.seed, 1])
    scatter = np.where(rng.random(len(rows)) < posterior.exact, *_UNFORESEEN)
    rows[:, priors.DRIFT] += scatter * rng.standard_normal(len(rows))
    for index, mechanism in enumerate(mechanisms):
        if _start_is_unknown(model, situation, index):
            prior, at = priors.Prior(mechanisms), priors.COLUMNS * index
            constants = slice(at + priors.RATE, at + priors.HEAD_START)
            from_new = posterior.places[:, index, 0] > 0
            rows[from_new, constants] = prior.full(prior.draw(rng, len(rows)))[from_new, constants]
            notes = [f"Nothing shows when {mechanism.name} began. A second inspection would give its rate.", *notes]
    times = Course(mechanisms, ahead, np.zeros(len(mechanisms)), now)(rows, places)[1]
    remaining = Distribution.from_samples(times.min(axis=1), model.horizon)
    status, hidden = _status(situation, remaining), []
    if status in ("prior_only", "no_degradation"):
        hidden = [each.name for index, each in enumerate(mechanisms) if _too_faint(model, situation, index)]
    if len(hidden) == len(mechanisms):
        status = "prior_only"  # the signals could not have shown otherwise
    if status == "past_threshold" and (doubt := 1 - remaining.cdf(0.0)) > 0.05:
        notes = [f"There is a {100 * doubt:.0f} % chance that it is still within the limit.", *notes]

    first = (times == times.min(axis=1, keepdims=True)) & np.isfinite(times)
    sizes = np.quantile(situation.course.sizes(places), BAND, axis=0).T
    damage = tuple(
        Damage(each.kind, each.gear, tuple(map(float, size)), each.limit, float(chance))
        for each, size, chance in zip(mechanisms, sizes, first.mean(axis=0), strict=True)
    )
    notes = [*_reliance(model, situation, status, hidden), *notes]
    drawn = trends(mechanisms, situation, rows, ahead, remaining.outlook)
    details: dict[str, Any] = {
        "running": how,
        "twin_is_exact": round(posterior.exact, 3),
        "readings": situation.readings,
    }
    details["hidden"] = hidden
    return Rul(status, now, remaining, model.name, tuple(notes), drawn, unit_id, details=details, damage=damage)


def _status(situation: Situation, remaining: Distribution) -> Status:
    posterior = situation.posterior
    seen = posterior.grown > _GROWN + _BY_CHANCE / situation.readings or posterior.seen > _SEEN
    if (posterior.places[:, :, -1] >= LIMIT).any(axis=1).mean() > _LIKELY and (seen or situation.inspected):
        return "past_threshold"
    if situation.inspected and np.median(situation.course.sizes(posterior.places[:, :, -1]).max(axis=1)) > 0:
        return "degrading"
    if situation.readings < _PERSISTENT:
        return "prior_only"
    if seen:
        return "degrading"
    # Nothing is seen. That says something only if the stated constants would have done more by now.
    expected = situation.course(np.zeros_like(posterior.rows[:1]))[0]
    slower = np.median(_progress(posterior.places)) <= _progress(expected)[0] / 2
    return "no_degradation" if slower or remaining.quantile(0.5) is None else "prior_only"


def _progress(places: Array) -> Array:
    return np.asarray(np.ptp(np.maximum(places, 2), axis=2).max(axis=1))


def _reliance(model: "TwinFilter", situation: Situation, status: Status, hidden: list[str]) -> list[str]:
    """What the answer rests on, other than the measurements."""
    notes = []
    for index, mechanism in enumerate(model.mechanisms):
        spread = situation.posterior.rows[:, priors.COLUMNS * index + priors.RATE].std()
        if mechanism.assumed and spread > 0.5 * (mechanism.scatters[priors.RATE] or 0.0) and status != "past_threshold":
            notes.append(
                f"For {mechanism.name} it still rests on the literature's range of {', '.join(mechanism.assumed)}."
            )
        if mechanism.name in hidden:
            notes.append(
                f"In these recordings, {mechanism.name} stays under the noise until late in its growth, so seeing none "
                "says little. Inspect it, or record for longer."
            )
    if situation.posterior.exact < 0.5 and not situation.inspected:
        notes.append(
            "The twin does not match the signals exactly, so the interval is wider. An inspection would narrow it."
        )
    return notes


def _start_is_unknown(model: "TwinFilter", situation: Situation, mechanism: int) -> bool:
    """Whether one inspection is all that is known of damage that has to start first.

    If the S-N curve cannot start it, particles explain it as there from new and standing still. But an overload or a
    flaw may have started it lately, so their constants say nothing of its future.
    """
    starts = model.mechanisms[mechanism].scatters[priors.ONSET] is not None
    unseen = situation.readings < _PERSISTENT or _too_faint(model, situation, mechanism)
    return starts and situation.inspected.count(mechanism) == 1 and unseen


def _too_faint(model: "TwinFilter", situation: Situation, mechanism: int) -> bool:
    """Whether two thirds of its growth would move no series clearly. Only a twin with the right gain can tell."""
    if situation.readings < _PERSISTENT or not (model.signatures.calibrated or situation.posterior.exact > 0.5):
        return False
    moves = (
        np.abs(each.paths[:, 0, mechanism, 2 * LIMIT // 3] - each.paths[:, 0, mechanism, 0]) ** 2 / each.noise[:, -1]
        for each in situation.evidence.latest
    )
    return not any((each > _CLEARLY**2).any() for each in moves)
