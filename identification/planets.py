"""A synchronous average for each planet, from the stretches in which that planet is nearest the sensor."""

from dataclasses import replace

import numpy as np

from geartwin.identification.averages import harmonics, synchronous_average
from geartwin.identification.tracking import Tracked
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox
from geartwin.simulation.spec.stages import PlanetaryStage

_LEAST_COVER = 0.05
"""Weight on the least seen tooth, relative to the mean."""


def planet_averages(tracked: Tracked, gearbox: Gearbox, gear: str, samples: int | None = None) -> Array:
    """Planets × channels × samples in m/s²: one turn of each planet, or of the sun as it meshes with each planet.

    McFadden's windowing. A Hann window, one planet spacing wide, follows each planet past each sensor. The passages
    are found from the rise and fall of the signal's power. No tacho says which planet is which, so they come in the
    order of passing, from the first that is nearest the first sensor; each sensor counts from the next to reach it.
    """
    stage, motion = gearbox.stage_of(gear), kinematics(gearbox)
    if not isinstance(stage, PlanetaryStage) or stage.fixed == "carrier" or gear == stage.ring.name:
        raise InputError(f'"{gear}" is no sun or planet of a stage whose carrier turns. Use its synchronous average.')
    carrier = abs(float(motion.stages[motion.gears[gear].stage].carrier))
    centred = tracked.signals - tracked.signals.mean(axis=1, keepdims=True)
    power = harmonics(replace(tracked, signals=centred**2), carrier, "the carrier")[:, stage.planets]
    first = -np.angle(power) / (2 * np.pi) % 1
    first = first[0] + (first - first[0] + 0.25) % 1 - 0.25  # Sensors side by side must agree on the planet.
    passages = stage.planets * carrier * (tracked.start + np.arange(centred.shape[1]) / tracked.rate) - first[:, None]
    nearest, window = np.rint(passages) % stage.planets, np.cos(np.pi * passages) ** 2
    averages = []
    for planet in range(stage.planets):
        weights = window * (nearest == planet)
        total, cover = (
            synchronous_average(replace(tracked, signals=signals), gearbox, gear, samples)
            for signals in (weights * centred, weights)
        )
        if cover.min() < _LEAST_COVER * cover.mean():
            raise InputError(
                f'{tracked.name}: some teeth of "{gear}" never mesh near the sensor. Record for longer: all that ever '
                f"do so have done it in {float(motion.period(gear, stage.ring.name)):.4g} turns of the input shaft."
            )
        averages.append(total / cover)
    return np.stack(averages)
