"""The look that all pictures share."""

from typing import Any

from matplotlib.figure import Figure

BLUE, ORANGE, GREEN, RED, GREY = "#1f5f99", "#d9822b", "#3a8f5c", "#b8322f", "#6b7480"
COLOURS = (BLUE, ORANGE, GREEN, RED, "#7a5aa6", GREY)


def figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] | None = None, **shared: Any
) -> tuple[Figure, Any]:
    """A figure that needs no window, and its axes as a rows × columns array. `size` is in inches."""
    picture = Figure(figsize=size or (max(7.0, 4.6 * columns), 0.6 + 2.8 * rows), layout="constrained", dpi=110)
    axes = picture.subplots(rows, columns, squeeze=False, **shared)
    for axis in axes.flat:
        axis.set_prop_cycle(color=COLOURS)
        axis.spines[["top", "right"]].set_visible(False)
        axis.grid(alpha=0.25, linewidth=0.6)
    return picture, axes


def literal(text: object) -> str:
    """A user's text, kept from being read as a formula."""
    return str(text).replace("$", r"\$")
