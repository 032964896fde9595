"""Findings and quantities as the report writes them."""

from geartwin.diagnosis.result import HEALTHY, UNKNOWN, Diagnosis
from geartwin.prognosis.rul import BAND, Damage, Rul
from geartwin.simulation.spec.units import HOUR, RPM, typeset
from geartwin.summaries.rul import chance_text, time_text


def named(kind: str, gear: str | None) -> str:
    """Such as "Missing tooth on wheel"."""
    return ("Damage" if kind == UNKNOWN else kind.replace("_", " ").capitalize()) + (f" on {gear}" if gear else "")


def fault_text(diagnosis: Diagnosis) -> str:
    """What a diagnosis found, as a phrase."""
    if diagnosis.state == HEALTHY:
        return "Healthy"
    gears = " or ".join(filter(None, (diagnosis.gear, diagnosis.rival)))
    return "Abnormal, of no known kind" if diagnosis.verdict == UNKNOWN else named(diagnosis.kind, gears)


def confidence_text(diagnosis: Diagnosis) -> str:
    """How sure it is, as far as the method says."""
    chance = diagnosis.probabilities.get(diagnosis.verdict, diagnosis.probabilities.get(diagnosis.case or ""))
    return "" if chance is None else f"probability {chance_text(chance)}"


def case_text(case: str) -> str:
    """A key of a diagnosis's probabilities. The gear's name stays as it is."""
    kind, on, gear = case.partition(" on ")
    return f"{kind.replace('_', ' ')}{on}{gear}" if on else case


def interval(rul: Rul) -> str:
    """The 90 % interval; one time, if both its ends are the same."""
    return " to ".join(dict.fromkeys(str(time_text(rul, share)) for share in BAND[::2]))


def followed(rul: Rul) -> str:
    """The kinds of damage that an RUL covers; empty if its model knows no physics."""
    return ", ".join(f"{each.kind.replace('_', ' ')} on {each.gear}" for each in rul.damage)


def size(damage: Damage, value: float) -> str:
    return typeset(damage.text(value))


def size_range(damage: Damage) -> str:
    """Its 90 % interval, with the unit once."""
    low, high = (size(damage, float(f"{value:.2g}")) for value in (damage.sizes[0], damage.sizes[-1]))
    return f"{low.split()[0]} to {high}"


def hours(age: float | None) -> str | None:
    """An age in s, for people to read."""
    return None if age is None else f"{age / HOUR:,.6g} h"


def rpm(speed: float | None) -> str | None:
    return None if speed is None else f"{speed / RPM:,.0f}"
