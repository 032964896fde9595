"""Calibration from end to end."""

import math
import time
from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from geartwin.identification.calibration import conditions
from geartwin.identification.calibration.completion import completed
from geartwin.identification.calibration.freedom import Freedom, with_geometry, with_loads
from geartwin.identification.calibration.model import Model
from geartwin.identification.calibration.objective import Objective
from geartwin.identification.calibration.posterior import Posterior
from geartwin.identification.calibration.result import Calibration, Estimate
from geartwin.identification.calibration.rounds import Rounds, usual_evaluations
from geartwin.identification.calibration.scoring import condition_of, score
from geartwin.identification.calibration.search import Search
from geartwin.identification.calibration.teeth import tooth_count_notes
from geartwin.simulation.aliases import Progress, no_progress
from geartwin.simulation.errors import InputError
from geartwin.simulation.parallel import Workers
from geartwin.simulation.recording import Recording
from geartwin.simulation.spec.gearbox import Gearbox, NamedLoad

_EFFECTIVE = 3.0  # dB of misfit, beyond which the parameters are not the machine's own


@threadpool_limits.wrap(1, "blas")
def calibrate(
    gearbox: Gearbox,
    recordings: Sequence[Recording],
    *,
    validate: Sequence[Recording] | None = None,
    loads: Sequence[NamedLoad] = (),
    seconds: float | None = None,
    evaluations: int | None = None,
    seed: int = 0,
    workers: Workers = None,
    progress: Progress = no_progress,
) -> Calibration:
    """Fit a gearbox's ranges, its unknown torques, and each sensor's path and floor to healthy recordings.

    Without recordings to `validate` on, one of three or more conditions is kept out and scored, and only then fitted
    too. `loads` add to those of the gearbox and the manifests. The search ends after so many `evaluations` or
    `seconds`, or at Ctrl-C; the best so far is then completed and scored.
    """
    if not (seconds is None or seconds > 0) or not (evaluations is None or evaluations >= 1):
        raise InputError(f"The budget is {seconds} seconds and {evaluations} evaluations. Give more than none.")
    notes: list[str] = []
    healthy = conditions.healthy_indices(recordings, notes)
    unseen = [] if validate is None else conditions.healthy_indices(validate, notes)
    gearbox, channels = conditions.with_sensors_of(with_geometry(gearbox, notes), recordings[healthy[0]], notes)
    reading = gearbox, channels, workers, progress
    every = conditions.measure_conditions(recordings, healthy, *reading, "Reading")
    scored = conditions.measure_conditions(validate or (), unseen, *reading, "Reading to validate")
    given = (*getattr(validate, "loads", ()), *getattr(recordings, "loads", ()), *loads)
    gearbox = with_loads(gearbox, given, [each.load for each in every], [each.load for each in scored])
    notes += [each.doubt for each in every if each.doubt][:3]
    notes += tooth_count_notes(gearbox, [each.shaft_lines for each in every])

    freedom = Freedom.of(gearbox, [each.load for each in every])
    chosen = conditions.spread_out(every, gearbox)
    if spare := [each for each in every if each not in chosen]:
        notes.append(f"Of {len(every)} conditions, the {len(chosen)} that lie furthest apart were fitted.")
    kept_out = None if scored or spare else conditions.one_to_keep_out(chosen, gearbox, freedom.loads)
    first = [each for each in chosen if each is not kept_out]
    chosen = [*first, kept_out] if kept_out else first
    model, rng = Model.of(freedom, channels, chosen), np.random.default_rng(seed)
    search = Search(Objective.of(model, first, freedom.gearbox(freedom.start)), workers, progress)
    if search.evaluate(freedom.start[None])[0] is None:
        model.full_levels(freedom.gearbox(freedom.start), first, seed, workers)  # says what is wrong
    rounds = Rounds(search, first, seed)
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    rounds.run(evaluations or usual_evaluations(freedom), deadline, rng)
    if rounds.interrupted:
        notes.append(f"The search was interrupted after {search.evaluations} evaluations.")

    progress("Completing", 0, 3)
    validation = None
    if kept_out:
        point, levels = rounds.anchor()
        (draft,) = completed(search.objective, [(point, levels)], seed, workers)
        validation = score(model, gearbox, draft, [kept_out], recordings, seed + 1, workers)
        notes.append(f"{condition_of(kept_out, draft).text()} was kept out and scored, and only then fitted too.")
        rounds.measured = chosen
    point, levels = rounds.settle()
    progress("Completing", 1, 3)
    posterior = Posterior.at(search, point, levels)
    members = posterior.members(np.array([path.startswith("loads[") for path in freedom.ranges]), rng)
    ensemble = completed(search.objective, members, seed, workers)
    progress("Completing", 2, 3)
    if others := scored or spare:
        source = validate if validate and scored else recordings
        validation = score(
            model, gearbox, ensemble[0], conditions.spread_out(others, gearbox), source, seed + 1, workers
        )
    fitted = score(model, gearbox, ensemble[0], chosen, recordings, seed + 1, workers)
    progress("Completing", 3, 3)
    parameters, misfit = posterior.estimates(freedom), search.objective.misfit
    return Calibration(
        gearbox=ensemble[0],
        ensemble=tuple(ensemble),
        parameters=parameters,
        fit=fitted,
        validation=validation,
        misfit_db=misfit,
        conditions=tuple(condition_of(each, ensemble[0]) for each in every if each in chosen),
        channels=channels,
        sample_rate=every[0].sample_rate,
        duration=every[0].duration,
        fitted_loads=freedom.loads,
        evaluations=search.evaluations,
        notes=(*notes, *_cautions(parameters, misfit, validation is not None)),
    )


def _cautions(parameters: dict[str, Estimate], misfit: float, validated: bool) -> list[str]:
    notes = []
    if misfit > _EFFECTIVE:
        notes.append(
            f"The physical model alone is {misfit:.1f} dB off, which the sensors' curves make up. So the parameters "
            "are values that serve the twin, and no measurement of the machine."
        )
    if bound := [name for name, estimate in parameters.items() if estimate.status == "at bound"]:
        notes.append(f"At an end of the range: {', '.join(bound)}. Widen it, if the machine could lie beyond.")
    if not validated:
        notes.append("No condition could be kept out, so nothing shows how well the twin predicts others.")
    return notes
