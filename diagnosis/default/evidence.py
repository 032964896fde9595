"""What a verdict rests on, in words."""

import math

import numpy as np

from geartwin.diagnosis.default.baseline import Findings
from geartwin.diagnosis.features.observation import Observation
from geartwin.diagnosis.features.values import BANDS, FLOOR_BANDS, Feature, feature_layout
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.spec.gearbox import Gearbox

_SHOWN, _SAID = 8, 4
_NOTABLE = 3.0  # standard deviations
_DECIBELS = 20 / math.log(10)


def departures(gearbox: Gearbox, observation: Observation, findings: Findings) -> tuple[dict[str, float], list[str]]:
    """The features that depart most, each at its worst sensor, and a sentence on each of the notable ones."""
    z, layout = np.nan_to_num(findings.departure.z), feature_layout(gearbox)
    worst, shown, said = np.abs(z).argmax(axis=1), dict[str, float](), list[str]()
    for row in np.argsort(-np.abs(z).max(axis=1), kind="stable"):
        name, at = _name(layout[row], gearbox, observation), (row, worst[row])
        if len(shown) == _SHOWN or not z[at]:
            break
        if name not in shown:
            shown[name] = float(z[at])
            change = _DECIBELS * findings.departure.change[at]
            if abs(z[at]) > _NOTABLE and len(said) < _SAID:
                said.append(f"{name}: {change:+.1f} dB at {observation.channels[at[1]]} ({z[at]:+.1f} σ)")
    return shown, said


def _name(feature: Feature, gearbox: Gearbox, observation: Observation) -> str:
    """Orders are those of the input shaft."""
    if feature.gear is None:
        width = (observation.band or 0) / FLOOR_BANDS
        return {
            "rms": "overall level",
            "floor": f"noise from {(feature.number - 1) * width:.0f} to {feature.number * width:.0f} Hz",
            "impacts": f"impacts at order {observation.impact_order:.3g}, in step with no gear",
            "kurtosis": "kurtosis of the noise",
        }[feature.kind]
    gear = kinematics(gearbox).gears[feature.gear]
    order, mesh = float(gear.order), float(gear.order * gear.teeth)
    if feature.kind == "residual":
        low, high = (mesh * end for end in BANDS[feature.number - 1])
        span = f"above order {low:.4g}" if math.isinf(high) else f"from order {low:.4g} to {high:.4g}"
        return f"harmonics of {feature.gear} {span}"
    return {
        "mesh": f"mesh line at order {feature.number * mesh:.4g}",
        "turn": f"shaft line at order {feature.number * order:.3g}",
        "sidebands": f"sidebands of {feature.gear}, as at order {mesh:.4g} ± {order:.3g}",
        "near": f"2nd to 4th sidebands of {feature.gear}",
        "peak": f"peak once a turn of {feature.gear}",
        "modulation": f"noise in step with {feature.gear}",
    }[feature.kind]
