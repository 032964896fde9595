"""How a machine ages: which damage grows where, and when it counts as failed."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from geartwin.simulation.spec.faults import Crack, CrackAngle, Fault, Pitting, RimCrack, Wear
from geartwin.simulation.spec.model import BadKeyError, Spec
from geartwin.simulation.spec.quantities import Length, Name, Quantity, Span, Stress, Time
from geartwin.simulation.spec.uncertain import Between, Uncertain

Exponent = Annotated[float, Quantity("", "", high=30.0)]
Area = Annotated[float, Quantity("", "%", high=0.9)]


class Growth(Spec):
    """Damage that grows on one gear. A constant that is left out spans its whole published range."""

    priors: ClassVar[dict[str, Uncertain]]

    gear: Name
    """The gear that has it."""

    @property
    def rate_key(self) -> str:
        """The constant that the rate of growth is proportional to."""
        return "coefficient"

    def with_priors(self) -> Self:
        """A copy in which every constant that matters has a value or a distribution."""
        return self.model_copy(update={key: self.priors[key] for key in self._needed() if getattr(self, key) is None})

    def fault(self, size: float) -> Fault:
        """The fault that it is at this size."""
        raise NotImplementedError

    def _needed(self) -> list[str]:
        return list(self.priors)


class WearGrowth(Growth):
    """Archard wear along the flank of every tooth."""

    priors: ClassVar[dict[str, Uncertain]] = {"coefficient": Between(1e-18, 5e-16)}
    kind: Literal["wear"] = "wear"
    limit: Annotated[float, Quantity("m", "um", high=0.01)]
    """The depth at which it has failed."""
    coefficient: Annotated[float, Quantity("m^2/N", "m^2/N", high=1e-10)] | None = None
    """Archard's coefficient. Default: 1e-18 to 5e-16 m²/N."""

    def fault(self, size: float) -> Fault:
        return Wear(gear=self.gear, depth=size)


class FatigueGrowth(Growth):
    """Damage that has to start before it grows: when the S-N curve says so, unless `onset` or `initial` is given."""

    initial: float | None = None
    limit: float | None = None
    onset: Time | None = None
    """The operating time at which it appears, in place of the S-N curve."""
    fatigue_limit: Stress | None = None
    """The stress below which it never starts. Default: 400 to 1000 MPa at the root, 500 to 1650 MPa in the contact."""
    initiation_life: Annotated[float, Quantity("", "", 1.0, 1e15, zero=True)] | None = None
    """Load cycles until it starts, at the fatigue limit. Default: 1e6 to 1e7 at the root, 1e7 to 1e8 in the contact."""
    slope: Exponent | None = None
    """Those cycles fall as the stress to this power. Default: 6 to 9 at the root, 9 to 18 in the contact."""

    @property
    def starts_by_fatigue(self) -> bool:
        """Whether the S-N curve says when it starts."""
        return self.onset is None and (self.initial is None or any(getattr(self, key) for key in _S_N))

    def _needed(self) -> list[str]:
        return [key for key in self.priors if key not in _S_N or self.starts_by_fatigue]

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.onset is not None and (key := next((key for key in _S_N if getattr(self, key)), None)):
            raise BadKeyError((key,), f"onset says when it starts, so {key} would have no effect. Give one of them.")
        return self


_S_N = ("fatigue_limit", "initiation_life", "slope")
_Intensity = Annotated[float, Quantity("Pa*m^0.5", "MPa*m^0.5", high=1e12, zero=True)]


class CrackGrowth(FatigueGrowth):
    """A root crack, or a planet's rim crack, that grows by Paris's law."""

    priors: ClassVar[dict[str, Uncertain]] = {
        "pivot_growth": Between(1e-8, 3e-7),
        "exponent": Between(2.25, 4.2),
        "threshold": Between(2e6, 9e6),
        "toughness": Between(30e6, 120e6),
        "fatigue_limit": Between(400e6, 1000e6),
        "initiation_life": Between(1e6, 1e7),
        "slope": Between(6.0, 9.0),
    }
    kind: Literal["crack", "rim_crack"] = "crack"
    tooth: int = Field(1, ge=1)
    """Counted from 1 in the order of meshing."""
    planet: int = Field(1, ge=1)
    """Which planet, if the gear is one."""
    angle: CrackAngle = Crack.model_fields["angle"].default
    """Of a root crack, to the tooth's centreline."""
    width: Annotated[float, Quantity("", "%", high=1.0)] = 1.0
    """The share of the face that a root crack crosses."""
    initial: Length | None = None
    """Its depth when it starts. Given alone, the crack is there from new. Default: a tenth of the limit."""
    limit: Length | None = None
    """The depth at which it has failed. Default: half the thickness of the tooth's root, or of the rim."""
    coefficient: Annotated[float, Quantity("", "", high=1e-3)] | None = None
    """Paris's C, for growth in m per cycle and ΔK in MPa √m. It needs `exponent`."""
    pivot_growth: Annotated[float, Quantity("m", "nm", high=1e-2)] | None = None
    """In place of C: the growth in one cycle at ΔK = 20 MPa √m, where steels differ least. Default: 10 to 300 nm."""
    exponent: Exponent | None = None
    """Paris's m. Default: 2.25 to 4.2."""
    threshold: _Intensity | None = None
    """The ΔK below which it does not grow. Default: 2 to 9 MPa √m."""
    toughness: _Intensity | None = None
    """The K at which the tooth or rim breaks. Default: 30 to 120 MPa √m."""
    run_on: Time = 0.0
    """If given, a root crack ends in a lost tooth, and the machine runs this long without it."""

    @property
    def rate_key(self) -> str:
        return "pivot_growth" if self.coefficient is None else "coefficient"

    def fault(self, size: float) -> Fault:
        place: dict[str, Any] = {"gear": self.gear, "planet": self.planet, "tooth": self.tooth, "depth": size}
        return RimCrack(**place) if self.kind == "rim_crack" else Crack(**place, angle=self.angle, width=self.width)

    def _needed(self) -> list[str]:
        return [key for key in super()._needed() if key != "pivot_growth" or self.coefficient is None]

    @model_validator(mode="after")
    def _check_constants(self) -> Self:
        if self.coefficient is not None and self.pivot_growth is not None:
            raise BadKeyError(("pivot_growth",), "give either coefficient or pivot_growth, not both.")
        if self.coefficient is not None and self.exponent is None:
            raise BadKeyError(("coefficient",), "Paris's C means nothing without its m. Add an exponent, such as 3.")
        if self.run_on and self.kind == "rim_crack":
            raise BadKeyError(("run_on",), "a planet cannot run on with a broken rim. Remove run_on.")
        return self


class PittingGrowth(FatigueGrowth):
    """Distributed pitting from contact fatigue. Once started, the area grows in proportion to itself."""

    priors: ClassVar[dict[str, Uncertain]] = {
        "coefficient": Between(3e-9, 3e-7),
        "exponent": Between(4.0, 9.0),
        "fatigue_limit": Between(500e6, 1650e6),
        "initiation_life": Between(1e7, 1e8),
        "slope": Between(9.0, 18.0),
    }
    kind: Literal["pitting"] = "pitting"
    initial: Area | None = None
    """The pitted share of the flank when it starts. Given alone, it is there from new. Default: limit/40."""
    limit: Area | None = None
    """The share at which it has failed. Default: 4 %."""
    coefficient: Annotated[float, Quantity("", "", high=1e-2)] | None = None
    """The area's relative growth in one cycle at a contact pressure of 1 GPa. Default: 3e-9 to 3e-7."""
    exponent: Exponent | None = None
    """The growth rises as the pressure to this power. Default: 4 to 9."""

    def fault(self, size: float) -> Fault:
        return Pitting(gear=self.gear, area=size)


Damage = Annotated[WearGrowth | CrackGrowth | PittingGrowth, Field(discriminator="kind")]


class Life(Spec):
    """Whole lives: damage grows under the tooth loads until one kind reaches its limit."""

    damage: tuple[Damage, ...] = Field(min_length=1, max_length=32)
    """What grows. Each unit draws its own value of every constant given as a distribution."""
    units: int = Field(1, ge=1)
    """Machines for each operating condition."""
    record_every: Span = 36_000.0
    """Operating time between recordings."""
    horizon: Span = 3.6e8
    """A unit that lasts longer is reported as censored."""

    @model_validator(mode="after")
    def _check_repeats(self) -> Self:
        places = [(d.kind, d.gear, getattr(d, "tooth", 0), getattr(d, "planet", 0)) for d in self.damage]
        for index, place in enumerate(places):
            if place in places[:index]:
                raise BadKeyError(("damage", index), f'{place[0]} on "{place[1]}" is listed twice. Remove one.')
        return self
