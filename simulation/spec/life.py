"""How a machine ages: which damage grows where, and when it counts as failed."""

from typing import Annotated, Literal

from pydantic import Field

from geartwin.simulation.spec.model import Spec
from geartwin.simulation.spec.quantities import Gap, Name, Quantity

Span = Annotated[float, Quantity("s", "h", high=1e11)]


class WearGrowth(Spec):
    """Archard wear along the flank."""

    kind: Literal["wear"] = "wear"
    gear: Name
    """The gear that wears."""
    limit: Gap
    """The depth at which it has failed."""
    coefficient: Annotated[float, Quantity("m^2/N", "m^2/N", high=1e-10)] | None = None
    """Archard's coefficient. Default: the published range."""


Damage = WearGrowth


class Life(Spec):
    """Whole lives: damage grows under the tooth loads until one kind reaches its limit."""

    damage: tuple[Damage, ...] = Field(min_length=1)
    """What grows. Each unit draws its own value of every constant given as a distribution."""
    units: int = Field(1, ge=1)
    """Machines for each operating condition."""
    record_every: Span = 36_000.0
    """Operating time between recordings."""
    horizon: Span = 3.6e8
    """A unit that lasts longer is reported as censored."""
