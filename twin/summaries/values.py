"""The values of a description, each in the unit that an engineer would write it in."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from geartwin.simulation.spec.model import Spec, path_text
from geartwin.simulation.spec.quantities import Quantity, quantity_of
from geartwin.simulation.spec.uncertain import Lognormal, Normal, Uncertain

_LONGEST_LIST = 12


class Leaf(NamedTuple):
    """A key of `owner` that holds no further description."""

    path: str
    owner: Spec
    key: str

    @property
    def value(self) -> Any:
        return getattr(self.owner, self.key)

    @property
    def text(self) -> str:
        return written(self.value, quantity_of(type(self.owner), self.key))


def written(value: Any, quantity: Quantity | None) -> str:
    """A value, a range, a distribution or a short list of them."""
    if isinstance(value, tuple):
        shown = ", ".join(written(item, quantity) for item in value[:_LONGEST_LIST])
        return f"[{shown}{', …' * (len(value) > _LONGEST_LIST)}]"
    if not isinstance(value, float):
        return str(value)
    show = quantity.show if quantity else "{:.4g}".format
    if not isinstance(value, Uncertain):
        return show(value)
    first, second = value.arguments
    if isinstance(value, Lognormal):
        return f"{show(first)} with {100 * second:.3g} % scatter"
    return f"{show(first)} {'±' if isinstance(value, Normal) else 'to'} {show(second)}"


def leaves(spec: Spec, at: tuple[str | int, ...] = ()) -> Iterator[Leaf]:
    """All of them, in the order of the fields."""
    for key, value in spec:
        if isinstance(value, Spec):
            yield from leaves(value, (*at, key))
        elif isinstance(value, tuple) and value and all(isinstance(item, Spec) for item in value):
            for index, item in enumerate(value):
                yield from leaves(item, (*at, key, index))
        else:
            yield Leaf(path_text((*at, key)), spec, key)


def phrase(spec: Any) -> str:
    """A fault or a growing damage, such as "crack on wheel: depth 1 mm", with whatever differs from the defaults."""
    fields = type(spec).model_fields
    own = [leaf for leaf in leaves(spec) if leaf.key not in ("kind", "gear") and leaf.value != fields[leaf.key].default]
    sizes = ", ".join(f"{leaf.key} {leaf.text}" for leaf in own)
    return f"{spec.kind} on {spec.gear}" + (f": {sizes}" if sizes else "")
