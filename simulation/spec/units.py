"""Units as engineers write them, turned into SI on entry."""

import math
import re
from functools import cache, lru_cache
from tokenize import TokenError
from typing import Any

HOUR = 3600.0  # s
RPM = math.pi / 30  # rad/s
STANDARD_GRAVITY = 9.80665  # m/s², by definition

# pint's own table takes g for grams and a radian for 1, so 30 Hz would pass as 30 rad/s. Here angle is a dimension.
_DEFINITIONS = f"""
nano- = 1e-9 = n-
micro- = 1e-6 = µ- = μ- = u-
milli- = 1e-3 = m-
centi- = 1e-2 = c-
kilo- = 1e3 = k- = K-
mega- = 1e6 = M-
giga- = 1e9 = G-
meter = [length] = m = metre
second = [time] = s = sec = Second = Sec
kilogram = [mass] = kg
radian = [angle] = rad
volt = [voltage] = V = Volt
gram = kilogram / 1000
tonne = 1000 * kilogram
pound = 0.45359237 * kilogram = lb
inch = 0.0254 * meter = in = inches
foot = 12 * inch = ft
thou = inch / 1000 = mil
micron = 1e-6 * meter
minute = 60 * second = min
hour = 60 * minute = h = hr = Hour
day = 24 * hour = d
week = 7 * day
year = 365.25 * day = yr
hertz = 1 / second = Hz = hz = HZ = Hertz = sps = SPS
degree = {math.pi / 180} * radian = deg
revolution = 360 * degree = rev = turn = r = U = tr
rpm = revolution / minute = _ = RPM = Rpm
rps = revolution / second
gravity = {STANDARD_GRAVITY} * meter / second ** 2 = g = G = gn
newton = kilogram * meter / second ** 2 = N = Newton
lbf = pound * gravity
kgf = kilogram * gravity
newton_meter = newton * meter = Nm
newton_millimeter = newton_meter / 1000 = Nmm
pascal = newton / meter ** 2 = Pa
psi = lbf / inch ** 2
ksi = 1000 * psi
percent = 0.01 = %
"""

# U+FFFD is what the ² of "m/s²" becomes in a file that is not UTF-8.
_PLAIN_SIGNS = str.maketrans("⋅∙•\xa0\u202f\u2009º⁻−¹²³⁴\ufffd", "***   °--12342")
_ANY_CASE = ("s", "m", "m/s^2", "rad")  # in which MS and MM can only be milli
_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*", re.DOTALL)
# Names with at most one small power each. pint evaluates arithmetic and drops commas, so nothing else may reach it.
_UNIT = re.compile(r"(?:(?:[^\W\d]|[%°])+(?:\^-?\d(?:\.\d{1,3})?)?\)?(?:\s*[*·/ ]\s*\(?|$))+")


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry(_DEFINITIONS.splitlines())


@lru_cache(maxsize=512)
def scale(unit: str, si: str) -> float:
    """How many `si` one `unit` is. For a speed, Hz and 1/min count turns. Raises ValueError if they do not convert."""
    from pint import PintError

    text = re.sub(r"(?<=[a-zA-Z])(-?\d)", r"^\1", unit.replace("**", "^").translate(_PLAIN_SIGNS))
    text = re.sub(r"(?<=[a-zA-Z])[-.](?=[a-zA-Z])", "*", text)
    text = re.sub(r"\blbs?\b", "lbf", text) if si.startswith("N") else text
    text = re.sub(r"^1?/", "rev/", text) if si == "rad/s" else text
    text = re.sub(r"(S|Sa|[sS]amples)/s(ec)?$", "Hz", text) if si == "Hz" else text
    text = text.lower() if text.isupper() and si in _ANY_CASE else text
    if len(text) > 40 or not _UNIT.fullmatch(text):
        raise ValueError(f'"{unit}" is not a unit')
    try:
        quantity = _registry().Quantity(1.0, text)
        if si == "rad/s" and quantity.check("1/[time]"):
            quantity = quantity * _registry().revolution
        return float(quantity.to(si).magnitude)
    except (PintError, SyntaxError, TokenError, AssertionError) as error:
        raise ValueError(f'"{unit}" is not a unit of the right kind') from error


def split(text: str) -> tuple[float, str]:
    """The number and the unit in "2 mm". The unit may be empty."""
    if not (match := _QUANTITY.fullmatch(text.replace("−", "-"))):
        raise ValueError("it does not start with a number")
    if match[2].startswith(","):
        raise ValueError("a comma could be a decimal mark or a thousands mark, so use a point for decimals")
    return float(match[1]), match[2]


def to_si(value: float | str, si: str) -> float:
    """A number as it is, or text such as "1800 rpm" in the unit `si`. Raises ValueError."""
    if not isinstance(value, str):
        return float(value)
    number, unit = split(value)
    if si and not unit:
        raise ValueError("it has no unit")
    return number * scale(unit, si) if unit else number


def factor(unit: str, si: str) -> float | None:
    """How many `si` a unit such as "mV" or "0.5 mV" is, or None if it is of another kind or is no unit."""
    try:
        size = to_si(unit, si) if _QUANTITY.fullmatch(unit) and not unit.startswith("1/") else scale(unit.strip(), si)
    except ValueError:
        return None
    return size if size and math.isfinite(size) else None


def typeset(text: str) -> str:
    """A unit or a quantity for a page or a picture: "5 µm" and "N·m", where a user types "5 um" and "N*m"."""
    return re.sub(r"\bum\b", "µm", text).replace("*", "·")
