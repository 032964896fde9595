"""A manifest: where recordings are, how to read them, and what is known of each."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainValidator,
    StrictInt,
    TypeAdapter,
    ValidationInfo,
    model_validator,
)

from geartwin.simulation.errors import InputError, suggest
from geartwin.simulation.spec import units
from geartwin.simulation.spec.faults import Fault
from geartwin.simulation.spec.health import OneHealth
from geartwin.simulation.spec.model import BadKeyError, Spec
from geartwin.simulation.spec.operation import Load
from geartwin.simulation.spec.quantities import Frequency, Name, Quantity, Speed, Time, Torque, plain_text
from geartwin.simulation.truth import Truth, UnsizedFault

ACCELERATION = "m/s^2"
_KINDS = tuple(fault.model_fields["kind"].default for fault in get_args(get_args(Fault)[0]))


def _unit_of(*kinds: str, example: str) -> AfterValidator:
    def check(unit: str) -> str:
        if all(units.factor(unit, si) is None for si in kinds):
            raise ValueError(f"which is not a unit that fits here. Write one such as {example}.")
        return unit

    return AfterValidator(check)


def _column(value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, int | str) or (isinstance(value, int) and value < 1):
        raise ValueError("but a column is a number from 1, or a name in the file.")
    return value


def _column_alone(value: Any) -> Any:
    return {"column": value} if isinstance(value, int | str) else {} if value is None else value


def _listed(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else [value] if isinstance(value, str | int) else value


Column = Annotated[StrictInt | str, PlainValidator(_column, json_schema_input_type=int | str)]


class Scaling(Spec):
    """How stored values become accelerations. Needed only where the file does not say."""

    unit: Annotated[str, _unit_of(ACCELERATION, "V", example="g, m/s^2, V or 0.5 mV")] | None = None
    """What a stored value of 1 stands for: `g`, `m/s^2`, `mV`, or `10 V` for the full scale of a WAV file."""
    sensitivity: Annotated[float, Quantity("V*s^2/m", "mV/g", high=1e6)] | None = None
    """Of the sensor, for values in volts."""

    @model_validator(mode="after")
    def _check_scaling(self) -> Self:
        if self.sensitivity and self.unit and units.factor(self.unit, "V") is None:
            raise BadKeyError(("unit",), f"values in {self.unit} need no sensitivity. Give one or the other.")
        return self


class ChannelSpec(Scaling):
    """One accelerometer in a file."""

    column: Column | None = None
    """A number from 1, or a name in the file. Default: the sensor's name."""


class TimeSpec(Spec):
    """A column of sample times."""

    column: Column
    """A number from 1, or a name in the file."""
    unit: Annotated[str, _unit_of("s", example="s or ms")] | None = None
    """Of the times."""


class TachoSource(Spec):
    """Where the shaft's rotation is recorded."""

    column: Column | None = None
    """A pulse waveform, a speed or a list of pulse times, as `unit` says."""
    file: str | None = None
    """A file of pulse times. `{stem}` stands for the recording's file name without its ending."""
    times: Annotated[tuple[Annotated[float, Field(allow_inf_nan=False)], ...], BeforeValidator(_listed)] = ()
    """Pulse times from the first sample."""
    unit: Annotated[str, _unit_of("V", "rad/s", "s", example="V, rpm or s")] | None = None
    """`V` for a waveform, `rpm` or `Hz` for a speed, `s` or `ms` for pulse times."""
    shaft: Name | None = None
    """A gear on the tacho's shaft. Default: the input shaft."""
    pulses_per_rev: int = Field(1, ge=1, le=100_000)
    """Pulses in one turn of that shaft."""

    @property
    def located(self) -> bool:
        return bool(self.column or self.file or self.times)

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.times and (self.column or self.file):
            raise BadKeyError(("times",), "give the times, or a column or file that holds them, but not both.")
        return self


def _label(entry: Any, info: ValidationInfo) -> Truth:
    if isinstance(entry, str | int) and not isinstance(entry, bool):
        return _worded_label(plain_text(str(entry)).strip())
    parts = entry if isinstance(entry, list | tuple) else [entry]
    unsized = [part for part in parts if _lacks_size(part)]
    sized = [part for part in parts if not _lacks_size(part)]
    faults = TypeAdapter(OneHealth).validate_python(sized, context=info.context) if sized else ()
    return Truth(faults, unsized=tuple(map(_unsized, unsized)))


def _worded_label(text: str) -> Truth:
    word = text.lower().replace(" ", "_")
    if word == "healthy":
        return Truth()
    if word in ("faulty", *_KINDS):
        return Truth(unsized=(UnsizedFault(word.replace("faulty", "unknown")),))
    if not text[-1:].isdigit() and get_close_matches(word, ["healthy", "faulty"], cutoff=0.85):
        raise InputError(f'Is "{text}" misspelt? Write healthy or faulty, and your own name for it under `case`.')
    return Truth(name=text, labelled=False)


def _lacks_size(part: Any) -> bool:
    return isinstance(part, Mapping) and set(part) <= {"kind", "gear"} and part.get("kind") != "healthy"


def _unsized(part: Mapping[str, Any]) -> UnsizedFault:
    kind, gear = part.get("kind", "unknown"), part.get("gear")
    if kind not in (*_KINDS, "unknown"):
        raise BadKeyError(("kind",), f'"{kind}" is not a kind. {suggest(kind, _KINDS)}')
    if not isinstance(gear, str | int | None):
        raise BadKeyError(("gear",), "one gear is needed here. Write several faults as a list.")
    return UnsizedFault(str(kind), None if gear is None else str(gear))


def _channels(value: Any) -> Any:
    value = _listed(value)
    if isinstance(value, list | tuple):
        return {f"channel_{item}" if isinstance(item, int) else str(item): item for item in value}
    return value


class RecordingKeys(Scaling):
    """What may be said of one recording or, at the top of a manifest, of all."""

    sample_rate: Frequency | None = None
    """Needed unless the file has it, or has a time column."""
    time: Annotated[TimeSpec, BeforeValidator(_column_alone)] | None = None
    """The time column, if its name does not give it away."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for a text file that can be read both ways."""
    channels: Annotated[
        dict[Name, Annotated[ChannelSpec, BeforeValidator(_column_alone)]], BeforeValidator(_channels)
    ] = Field(default_factory=dict)
    """Sensor names, each with its column. Default: every column that is not time, a tacho or another quantity."""
    tacho: Annotated[TachoSource, BeforeValidator(_column_alone)] | None = None
    """Without one, give `speed`."""
    speed: Speed | None = None
    """Of the input shaft, roughly."""
    torque: Load | None = None
    """At the input shaft, or the name of a load."""
    age: Time | None = None
    """Operating time when it was taken."""
    interval: Time | None = None
    """Operating time from one file of a pattern to the next, counted on from `age`."""
    unit_id: Name | None = None
    """Which machine."""
    samples_per_rev: int | None = Field(None, ge=2)
    """For a synchronous average, in place of `sample_rate`."""
    shaft: Name | None = None
    """A gear on the shaft of a synchronous average. Default: the input shaft."""
    maintenance: bool = False
    """Whether the machine was worked on before this recording."""
    replaced: Annotated[tuple[Name, ...], BeforeValidator(_listed)] = ()
    """Gears that were replaced before it."""
    inspection: OneHealth = ()
    """Damage that was measured before it. Unlike a label, estimators may use it."""
    label: Annotated[Any, PlainValidator(_label, json_schema_input_type=Any)] | None = None
    """`healthy`, `faulty`, a fault with or without its size, a list of faults, or any other text as a `case`."""
    case: Name | None = None
    """Your own name for the health state, to classify by."""
    life: Time | None = None
    """The age at which the machine failed, to score RUL against."""
    censored: bool = False
    """Whether it was still running at `life`."""

    def under(self, above: "RecordingKeys") -> Self:
        """With what it leaves open taken from keys that hold more widely."""
        given = self.model_fields_set
        if given & Scaling.model_fields.keys():
            given = given | Scaling.model_fields.keys()
        taken = {key: getattr(above, key) for key in above.model_fields_set & RecordingKeys.model_fields.keys() - given}
        if self.tacho and above.tacho:
            own = {key: getattr(self.tacho, key) for key in self.tacho.model_fields_set}
            elsewhere = {"column": None, "file": None, "times": (), "unit": None} if self.tacho.located else {}
            taken["tacho"] = above.tacho.model_copy(update=elsewhere | own)
        return self.model_copy(update=taken)


class Entry(RecordingKeys):
    """One file, or the files of a pattern."""

    file: Annotated[str, Field(min_length=1)]
    """Relative to the manifest. `*` and `**` make a pattern, whose files are taken in natural order."""

    @property
    def truth(self) -> Truth | None:
        """None if nothing is said of it."""
        if self.label is None and self.case is None and self.life is None:
            return None
        label = self.label or Truth(labelled=False)
        rul = None if self.life is None or self.age is None else self.life - self.age
        return replace(label, name=self.case or label.name, life=self.life, rul=rul, censored=self.censored)


def _file_alone(value: Any) -> Any:
    return {"file": value} if isinstance(value, str) else value


class Options(RecordingKeys):
    """The keys that hold for all recordings."""

    loads: dict[Name, Torque] = Field(default_factory=dict)
    """Named torques: a value, or a range for calibration to fit."""


class Manifest(Options):
    """Recordings, and the keys that hold for all of them."""

    recordings: Annotated[tuple[Annotated[Entry, BeforeValidator(_file_alone)], ...], BeforeValidator(_listed)] = Field(
        min_length=1
    )
    """Files, patterns, or tables with a row per recording."""
