"""Universal files: each data set 58, text or binary, is one channel."""

import math
from pathlib import Path
from typing import Any

from pyuff import UFF

from geartwin.readers.channel import NOT_TIME, Channel, held, unrounded_rate
from geartwin.simulation.spec import units

_TIME_FUNCTIONS = (0, 1)  # general, time response
_FREQUENCY_AXES = (18, 19, 20)  # frequency, rpm, order


def read(path: Path) -> list[Channel]:
    file = UFF(str(path))
    functions = [file.read_sets(index) for index, kind in enumerate(file.get_set_types()) if kind == 58]
    channels = [_channel(number, function) for number, function in enumerate(functions, 1)]
    uneven = [
        one for one, channel in zip(functions, channels, strict=True) if not channel.sample_rate and not channel.problem
    ]
    return channels + [held("time", one["x"], _label(one["abscissa_axis_units_lab"]) or "s") for one in uneven[:1]]


def _label(text: str) -> str | None:
    return None if text.strip().upper() in ("", "NONE") else text.strip()


def _channel(number: int, function: dict[str, Any]) -> Channel:
    axis_unit, values = _label(function["abscissa_axis_units_lab"]), function["data"][: function["num_pts"]]
    problem = rate = None
    spectral = function["abscissa_spec_data_type"] in _FREQUENCY_AXES or axis_unit == "Hz"
    if spectral or function["func_type"] not in _TIME_FUNCTIONS:
        problem = NOT_TIME
    elif len(values) < function["num_pts"]:
        problem = f"is cut short, at {len(values):,} of {function['num_pts']:,} values. Export it again"
    elif function["abscissa_spacing"] and function["abscissa_inc"] > 0:
        interval = function["abscissa_inc"] * (units.factor(axis_unit or "s", "s") or 1.0)
        rate = unrounded_rate(interval, 10.0 ** (math.floor(math.log10(interval)) - 5))  # the field has six digits
    name = _label(function["id1"]) or _label(function["rsp_ent_name"]) or f"channel_{number}"
    return held(name, values, _label(function["ordinate_axis_units_lab"]), rate, problem)
