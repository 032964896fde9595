"""Lagrange's equations of a linear mechanism, from its energies and the virtual work of its forces.

    d/dt ∂T/∂q′ + ∂D/∂q′ + ∂V/∂q = ∂W/∂q

Every symbol is a `Dummy`, so that no name that a user gives to a gear can stand for two things.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sympy

Expression = Any
Linear = dict[Expression, Expression]
"""A sum, as the coefficient of each variable."""

_NEGLIGIBLE = 1e-12  # m or rad: a length or an angle that is zero but for rounding


class Parameter(NamedTuple):
    """What a symbol stands for."""

    value: float
    unit: str
    meaning: str


class Contact(NamedTuple):
    """A mesh: its approach δ, its normal force F at y from the middle of the face, and its friction R at l from the
    pitch point.
    """

    approach: Expression
    force: Expression
    across: Expression
    friction: Expression
    along: Expression


@dataclass(frozen=True, eq=False, repr=False)
class Equations:
    """One equation, a sum that is zero, for each of the `coordinates`. Both go by the names of the solver's own.

    The sums are over coordinates, their `rates` (which have rates too), `definitions`, mesh forces and the `torque`.
    """

    name: str
    torque: Expression = field(default_factory=lambda: sympy.Dummy("T"))
    coordinates: dict[str, Expression] = field(default_factory=dict)
    rates: dict[Expression, Expression] = field(default_factory=dict)
    definitions: dict[Expression, Linear] = field(default_factory=dict)
    contacts: dict[str, Contact] = field(default_factory=dict)
    parameters: dict[Expression, Parameter] = field(default_factory=dict)
    equations: dict[str, Linear] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"Equations({self.name}: {len(self.coordinates)} coordinates, {len(self.contacts)} meshes)"


class Energies:
    """Collects the terms of kinetic energy T, potential energy V, dissipation D and virtual work W."""

    def __init__(self, name: str) -> None:
        self.known = Equations(name)
        self.kinetic: list[Expression] = []
        self.potential: list[Expression] = []
        self.dissipation: list[Expression] = []
        self.work: list[tuple[Expression, Expression]] = []
        """Each force, with the motion along it."""
        self._symbols: dict[tuple[str, Parameter], Expression] = {}
        self._gradients: dict[Expression, Linear] = {}
        self._variables: set[Expression] = set()

    def parameter(self, name: str, value: float, unit: str, meaning: str) -> Expression:
        """Its symbol, the same each time; or 0, to keep a vanishing term out of the equations."""
        if unit in ("m", "rad") and abs(value) < _NEGLIGIBLE:
            return sympy.S.Zero
        key = name, Parameter(float(value), unit, meaning)
        symbol = self._symbols.setdefault(key, sympy.Dummy(name, real=True))
        self.known.parameters[symbol] = key[1]
        return symbol

    def coordinate(self, key: str, name: str, inertia: Expression) -> Expression:
        """A translation of a centre of mass, or a small rotation about a principal axis through it."""
        position, rate, acceleration = (sympy.Dummy(name + primes, real=True) for primes in ("", "′", "″"))
        self.known.coordinates[key], self._gradients[position] = position, {position: sympy.S.One}
        self.known.rates.update({position: rate, rate: acceleration})
        self._variables |= {position, rate, acceleration}
        self.kinetic.append(inertia * rate**2 / 2)
        return position

    def define(self, name: str, motion: Expression) -> Expression:
        """A name for a sum of coordinates and of earlier such names."""
        symbol = sympy.Dummy(name, real=True)
        self.known.definitions[symbol], self._gradients[symbol] = self._linear(motion), self._gradient(motion)
        self._variables.add(symbol)
        return symbol

    def spring(self, deflection: Expression, stiffness: Expression, damper: Expression = 0) -> None:
        """A spring, and a viscous damper beside it."""
        self.potential.append(stiffness * deflection**2 / 2)
        if damper != 0:
            rate = sum(slope * self.known.rates[q] for q, slope in self._gradient(deflection).items())
            self.dissipation.append(damper * rate**2 / 2)

    def derive(self) -> Equations:
        """Apply Lagrange's equation to each coordinate. A term holds few of them, so it goes term by term."""
        rates = self.known.rates
        owners = {rates[q]: q for q in self.known.coordinates.values()}
        sums: dict[Expression, Linear] = {q: defaultdict(int) for q in owners.values()}

        def add(q: Expression, term: Expression) -> None:
            for variable, coefficient in self._linear(term).items():
                sums[q][variable] += coefficient

        for energy in self.kinetic:
            for rate in energy.free_symbols & owners.keys():
                momentum = self._linear(energy.diff(rate))
                add(owners[rate], sum(inertia * rates[velocity] for velocity, inertia in momentum.items()))
        for energy in self.dissipation:
            for rate in energy.free_symbols & owners.keys():
                add(owners[rate], energy.diff(rate))
        for energy in self.potential:
            for q, force in self._gradient(energy).items():
                add(q, force)
        for force, motion in self.work:
            for q, arm in self._gradient(motion).items():
                sums[q][force] -= arm
        for key, q in self.known.coordinates.items():
            terms = {variable: sympy.factor_terms(sympy.expand(total)) for variable, total in sums[q].items()}
            self.known.equations[key] = {variable: total for variable, total in terms.items() if total != 0}
        return self.known

    def _linear(self, expression: Expression) -> Linear:
        variables = sorted(expression.free_symbols & self._variables, key=lambda symbol: symbol.dummy_index)
        return {variable: expression.diff(variable) for variable in variables}

    def _gradient(self, expression: Expression) -> Linear:
        """By the chain rule, through the definitions."""
        gradient: Linear = defaultdict(int)
        for variable, outer in self._linear(expression).items():
            for q, inner in self._gradients[variable].items():
                gradient[q] += outer * inner
        return gradient
