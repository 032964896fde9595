"""How a result shows itself in a notebook."""

from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING, Any

from geartwin.simulation.errors import InputError


class Shown:
    """A result that appears as its `repr` above its `plot()`."""

    if TYPE_CHECKING:

        def plot(self) -> Any: ...

    def _repr_html_(self) -> str:
        from geartwin.plots.style import data_address

        shown = f'<pre style="white-space: pre-wrap">{escape(repr(self))}</pre>'
        with suppress(InputError):  # there is nothing to draw
            shown += f'<img src="{data_address(self.plot())}" alt="{type(self).__name__}" style="max-width: 100%">'
        return shown
