"""The one exception for input that geartwin cannot use."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names what is wrong and the remedy; the command line prints it and exits 2."""


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them all."""
    known = list(known)
    if nearest := get_close_matches(str(name), known, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(known)}." if known else "There are none to choose from."
