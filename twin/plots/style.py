"""The look that all pictures share."""

import re
import warnings
from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from geartwin.file_checks import check_picture
from geartwin.store.atomic import whole_file

BLUE, ORANGE, GREEN, RED, GREY = "#1f5f99", "#d9822b", "#3a8f5c", "#b8322f", "#6b7480"
COLOURS = (BLUE, ORANGE, GREEN, RED, "#7a5aa6", GREY)


class Picture(Figure):
    """A figure that shows itself in a notebook, whether pyplot is in use or not."""

    def _repr_png_(self) -> bytes:
        self.savefig(content := BytesIO(), format="png")
        return content.getvalue()


def figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **shared: Any
) -> tuple[Figure, Any]:
    """A figure that needs no window, and its axes as a rows × columns array. `size` is in inches."""
    picture = Picture(figsize=size or (max(7.0, 4.6 * columns), 0.6 + 2.8 * rows), layout="constrained", dpi=110)
    axes = picture.subplots(rows, columns, squeeze=False, **shared)
    for axis in axes.flat:
        axis.set_prop_cycle(color=COLOURS)
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(alpha=0.25, linewidth=0.6)
    return picture, axes


def save(picture: Figure, path: Path) -> None:
    """Write a picture whole, in the format that the name's ending gives."""
    check_picture(path)
    with whole_file(path) as temporary:
        picture.savefig(temporary)


def data_address(picture: Figure) -> str:
    """As SVG, for the `src` of an image in a page. The browser sets its text, and so can write any script."""
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "geartwin"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        picture.savefig(
            content := BytesIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
    return f"data:image/svg+xml;base64,{b64encode(content.getvalue()).decode()}"


def literal(text: object) -> str:
    """A user's text, kept from being read as a formula. Control characters, which SVG forbids, become spaces."""
    return re.sub("[\x00-\x09\x0b-\x1f]", " ", str(text)).replace("$", r"\$")
