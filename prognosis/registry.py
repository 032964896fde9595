"""The prognosers by name. A prognoser's module is imported only when it is asked for."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from geartwin.simulation.errors import InputError, suggest

if TYPE_CHECKING:
    from geartwin.prognosis.prognoser import Prognoser

PROGNOSERS = {
    "twin": "geartwin.prognosis.particles.filter:TwinFilter",
    "wiener": "geartwin.prognosis.indices.gar_wiener:GarWiener",
    "paris": "geartwin.prognosis.indices.paris_twin:ParisTwin",
}
"""Each name's `Prognoser`, as module:class."""


def prognoser_type(name: str) -> "type[Prognoser]":
    """The class that trains a prognoser, and as which it is stored."""
    if name not in PROGNOSERS:
        raise InputError(f'"{name}" is not an RUL model. {suggest(name, PROGNOSERS)}')
    return resolve_name(PROGNOSERS[name])
