"""Field types for physical quantities: "2 mm" or a distribution in, a float in SI out."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Annotated, Any, get_args

from pydantic import AfterValidator, BeforeValidator, Field, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import core_schema

from geartwin.simulation.errors import InputError
from geartwin.simulation.spec import limits, units
from geartwin.simulation.spec.uncertain import DISTRIBUTIONS, Lognormal, Uncertain

UNITS_REQUIRED = {"units_required": True}
"""Validation context for what a person typed. Without it, a bare number is taken as SI."""


@dataclass(frozen=True)
class Quantity:
    """Marks a float field as a quantity in `si`, from `low` to `high`. `usual` is the unit that messages use."""

    si: str
    usual: str
    low: float = 0.0
    high: float = 1e30
    zero: bool = False  # whether `low` itself is allowed

    def show(self, value: float) -> str:
        """The value as an engineer would write it."""
        rounded = float(f"{value / units.scale(self.usual, self.si) if self.usual else value:.4g}")
        return f"{rounded:g} {self.usual}".rstrip()

    def parse(self, value: Any, name: str = "the value") -> float:
        """An argument of a Python function or a command: text with a unit, or a number in SI."""
        try:
            return self.validate(value, units_required=False)
        except ValueError as error:
            raise InputError(f"{name} is {value!r}, {error}") from None

    def validate(self, value: Any, units_required: bool) -> float:
        """The value in SI. A ValueError's text continues the sentence "x is 2, "."""
        if isinstance(value, Mapping):
            value = self._distribution(value, units_required)
        elif not isinstance(value, Uncertain):
            value = self._number(value, units_required)
        for end in (value.quantile(0), value.quantile(1)) if isinstance(value, Uncertain) else (value,):
            if end < self.low or (end == self.low and not self.zero):
                raise ValueError(f"but it must be {'at least' if self.zero else 'above'} {self.show(self.low)}.")
            if end > self.high:
                raise ValueError(f"but the limit is {self.show(self.high)}.")
        return float(value) if type(value) is int else value

    def _number(self, value: Any, units_required: bool) -> float:
        example = f"2 {self.usual}".strip()
        if isinstance(value, bool) or not isinstance(value, Real | str):
            raise ValueError(f'but one value is needed, such as "{example}".')
        if isinstance(value, Real) and self.si and units_required and value != 0:
            raise ValueError(f'which has no unit. Write "{value} {self.usual}".')
        try:
            number = units.to_si(value if isinstance(value, str) else float(value), self.si)
        except (ValueError, OverflowError) as error:
            raise ValueError(f'but {error}. Write it like "{example}".') from None
        if not math.isfinite(number):
            raise ValueError("which is not a finite number.")
        return number

    def _distribution(self, value: Mapping[str, Any], units_required: bool) -> Uncertain:
        kind = next((kind for kind in DISTRIBUTIONS if set(kind.keys) == set(value)), None)
        if kind is None:
            raise ValueError(
                "which is not understood. Write a value, {between: [a, b]}, {uniform: [a, b]}, "
                "{mean: m, sd: s} or {median: m, scatter: s}."
            )
        if len(kind.keys) == 2:
            centre, spread = (value[key] for key in kind.keys)
            width = (SCATTER if kind is Lognormal else Quantity(self.si, self.usual)).validate(spread, units_required)
            return kind(self._number(centre, units_required), width)
        ends = value[kind.keys[0]]
        if not isinstance(ends, list | tuple) or len(ends) != 2:
            raise ValueError("but a range needs two ends: [low, high].")
        low, high = (self._number(end, units_required) for end in ends)
        if low >= high:
            raise ValueError("but the first end of a range must be below the second.")
        return kind(low, high)

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> core_schema.CoreSchema:
        return core_schema.with_info_plain_validator_function(
            lambda value, info: self.validate(value, info.context == UNITS_REQUIRED),
            serialization=core_schema.plain_serializer_function_ser_schema(
                lambda value: value.written() if isinstance(value, Uncertain) else value
            ),
        )

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {"type": ["string", "number", "object"], "x-unit": self.usual, "x-si": self.si}


def quantity_of(model: Any, key: str) -> Quantity | None:
    """That of a description's field, if it is a quantity or holds some."""
    field = model.model_fields[key]
    return next(_quantities((*field.metadata, field.annotation)), None)


def _quantities(hints: Any) -> Any:
    for hint in hints:
        yield from (hint,) if isinstance(hint, Quantity) else _quantities(get_args(hint))


SCATTER = Quantity("", "%", high=5.0, zero=True)
SPEED = Quantity("rad/s", "rpm", high=limits.SPEED)
TORQUE = Quantity("N*m", "N*m", high=limits.TORQUE, zero=True)
TIME = Quantity("s", "h", high=1e11, zero=True)
DURATION = Quantity("s", "s", high=limits.DURATION)
FREQUENCY = Quantity("Hz", "Hz", high=limits.SAMPLE_RATE)
LENGTH = Quantity("m", "mm", high=10.0)
GAP = Quantity("m", "um", high=0.01, zero=True)
FRACTION = Quantity("", "%", high=1.0, zero=True)

Length = Annotated[float, LENGTH]
Gap = Annotated[float, GAP]
Angle = Annotated[float, Quantity("rad", "deg", -2 * math.pi, 2 * math.pi, zero=True)]
Mass = Annotated[float, Quantity("kg", "kg", high=1e7)]
Inertia = Annotated[float, Quantity("kg*m^2", "kg*m^2", high=1e9)]
Stiffness = Annotated[float, Quantity("N/m", "N/m", 1e3, 1e13, zero=True)]
TorsionalStiffness = Annotated[float, Quantity("N*m/rad", "N*m/rad", 1e-2, 1e13, zero=True)]
Stress = Annotated[float, Quantity("Pa", "MPa", high=1e13)]
Speed = Annotated[float, SPEED]
Torque = Annotated[float, TORQUE]
Time = Annotated[float, TIME]
Span = Annotated[float, Quantity("s", "h", high=TIME.high)]  # an operating time above 0
Duration = Annotated[float, DURATION]
Frequency = Annotated[float, FREQUENCY]
Fraction = Annotated[float, FRACTION]
DampingRatio = Annotated[float, Quantity("", "%", 1e-3, 0.9, zero=True)]
Factor = Annotated[float, Quantity("", "")]


def _decibels(value: Any) -> Any:
    return value.strip().removesuffix("dB").strip() if isinstance(value, str) else value


def plain_text(text: str) -> str:
    """So that names which look alike are alike: accents are composed, and no-break spaces are spaces."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


Decibels = Annotated[float, Quantity("", "", -400.0, 400.0), BeforeValidator(_decibels)]
Name = Annotated[str, Field(min_length=1, max_length=200, coerce_numbers_to_str=True), AfterValidator(plain_text)]
