"""From fitted parameters to whole gearboxes, with each sensor's curves and floor."""

from collections.abc import Sequence

import numpy as np

from geartwin.identification.calibration.curves import Fits
from geartwin.identification.calibration.discrepancy import Discrepancy
from geartwin.identification.calibration.floor import fit_floors
from geartwin.identification.calibration.objective import Objective
from geartwin.identification.calibration.sensors import with_sensor_keys
from geartwin.simulation.aliases import Array
from geartwin.simulation.parallel import Workers
from geartwin.simulation.spec.gearbox import Gearbox

_GOOD_ENOUGH = 1.0  # dB on the mesh lines; then the physics is kept, for the speeds that were not measured


def completed(
    objective: Objective, members: Sequence[tuple[Array, Array]], seed: int, workers: Workers
) -> list[Gearbox]:
    """The gearboxes at these points, each given with its short runs. The first is the objective's anchor.

    A curve acts on a band only roughly as it does at the band's middle. So the first is simulated with its curves, and
    they are solved again for what is then left.
    """
    model, layout, (point, levels) = objective.model, objective.layout, members[0]
    measured = np.array([each.levels.excess_db for each in layout.measured])
    draft = layout.with_curves(model.freedom.gearbox(point), objective.fits, objective.residuals(levels))
    simulated = model.full_levels(draft, layout.measured, seed, workers)
    left = measured - np.array([each.excess_db for each in simulated]) + layout.gains(draft)
    left = np.where(np.isfinite(left), left, objective.residuals(levels))

    offset = float(np.nanmedian(measured))
    direct = _better_without_physics(objective, left, measured - offset)
    floors, gearboxes = fit_floors(draft, layout, simulated), []
    for member, own in members:
        gearbox = layout.with_curves(model.freedom.gearbox(member), objective.fits, left + (levels - own)[: len(left)])
        gearboxes.append(with_sensor_keys(layout.with_mesh_levels(gearbox, direct, measured, offset), floors))
    return gearboxes


def _better_without_physics(objective: Objective, residuals: Array, measured: Array) -> Fits:
    """Processes of the measured levels themselves, for the sensors whose mesh lines they predict better.

    A model whose resonances and harmonics are not the machine's only adds its own ups and downs to the error.
    """
    noise, fits = np.ravel([each.levels.variances for each in objective.layout.measured]), []
    for block, physical in objective.fits:
        if (error := physical.line_error(residuals.ravel()[block])) > _GOOD_ENOUGH:
            direct = Discrepancy.fit(physical.terms, physical.points, noise[block], measured.ravel()[block])
            if direct.line_error(measured.ravel()[block]) < error:
                fits.append((block, direct))
    return fits
