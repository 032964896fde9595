"""Equations of motion as text that can be read in a terminal."""

import math
import textwrap
from typing import Any

import click
import sympy
from sympy.printing.str import StrPrinter

from geartwin.simulation.equations.lagrange import Equations, Expression, Linear
from geartwin.terminal import print_table

_WIDTH = 116
_KEY = """\
Lagrange's equations, d/dt ∂T/∂q′ + ∂D/∂q′ + ∂V/∂q = Q, for small departures from rigid rotation.

  x, y, z     translations: x is horizontal, y vertical and z along the shafts
  φx, φy, θ   rotations about them; the input turns towards positive θ
  h; 0, 1, …  the housing; the shafts, from the input on
  ux, uy, uz  deflection of a bearing; a shaft has bearing a at −z and bearing b at +z
  δ           approach of a mesh along its transverse line of action
  F           its force along that line, acting at w from the middle of the face. In contact it is about
              k(t)·(δ + τ·δ′ − e(t)), with stiffness k, gap e and damping τ; within the backlash it is 0
  R           its friction, across that line, acting at l from the pitch point; it reverses there
  T           torque at the input

A planetary stage is seen from its carrier. Not written out: modal damping, and the forces of imbalance, bearing
defects, run-ups and a planetary stage's reactions on the housing.
"""


class _Printer(StrPrinter):
    def _print_Dummy(self, symbol: Expression) -> str:
        return str(symbol.name)

    def _print_Add(self, total: Expression, order: str | None = None) -> str:
        terms = sorted(total.as_ordered_terms(), key=lambda term: term.could_extract_minus_sign())
        return " + ".join(map(self._print, terms)).replace("+ −", "− ")

    def _print_Mul(self, product: Expression) -> str:
        """With lengths and stiffnesses before sines and cosines, and a centred dot between them."""
        factors = sorted(product.as_ordered_factors(), key=lambda factor: (not factor.is_number, factor.is_Function))
        above, below = sympy.fraction(product)
        if below != 1:
            return f"{self._factor(above)}/{self._factor(below)}"
        text = "·".join(self._factor(factor) for factor in factors if factor != -1)
        return f"−{text}" if -1 in factors else text

    def _print_Pow(self, power: Expression, rational: bool = False) -> str:
        return f"{self._factor(power.base)}²" if power.exp == 2 else str(super()._print_Pow(power))

    def _factor(self, factor: Expression) -> str:
        return f"({self._print(factor)})" if factor.is_Add else str(self._print(factor))


def _sum(terms: Linear) -> list[str]:
    """Its signed terms, with variables that have the same coefficient gathered into one."""
    groups: dict[Expression, list[tuple[bool, Expression]]] = {}
    for variable, coefficient in terms.items():
        coefficient = sympy.factor_terms(sympy.collect(coefficient, sorted(coefficient.atoms(sympy.sin), key=str)))
        negative = coefficient.could_extract_minus_sign()
        size = -coefficient if negative else coefficient
        groups.setdefault(variable if size == 1 else size, []).append((negative, variable))
    texts = []
    for size, members in groups.items():
        (negative, first), *rest = sorted(members, key=lambda member: member[0])
        inside = first.name + "".join(f" {'+' if sign == negative else '−'} {other.name}" for sign, other in rest)
        factor = "" if size == first else _Printer()._factor(size) + "·"
        texts.append(f"{'−' if negative else '+'} {factor}{f'({inside})' if rest else inside}")
    lead = next((index for index, text in enumerate(texts) if text.startswith("+")), 0)
    return [texts.pop(lead).removeprefix("+ "), *texts]


def summarise_equations(equations: Equations) -> dict[str, Any]:
    """`definitions` and `equations` as text, by name, and the `parameters` in SI."""
    return {
        "definitions": [f"{name.name} = {' '.join(_sum(terms))}" for name, terms in equations.definitions.items()],
        "equations": {key: f"{' '.join(_sum(terms))} = 0" for key, terms in equations.equations.items()},
        "parameters": [{"symbol": symbol.name, **value._asdict()} for symbol, value in equations.parameters.items()],
    }


def print_equations(equations: Equations) -> None:
    """The key to the symbols, the definitions, an equation for each coordinate, and the parameters' values."""
    click.secho(f"Equations of motion of {equations.name}: {len(equations.coordinates)} coordinates\n", bold=True)
    click.echo(_KEY)
    click.secho("Deflections", bold=True)
    for name, terms in equations.definitions.items():
        _print_wrapped([f"{name.name} =", *_sum(terms)])
    part = None
    for key, terms in equations.equations.items():
        if (owner := key.rpartition(".")[0]) != part:
            part = owner
            click.secho(f"\n{part}", bold=True)
        _print_wrapped([*_sum(terms), "= 0"])
    click.echo()
    rows = [
        (symbol.name, *((math.degrees(value), "deg") if unit == "rad" else (value, unit)), meaning)
        for symbol, (value, unit, meaning) in equations.parameters.items()
    ]
    print_table(["symbol", "value", "unit", "what it is"], rows, "Parameters; places are from the housing's centre")


def _print_wrapped(terms: list[str]) -> None:
    """Lines break only between terms."""
    text = " ".join(term.replace(" ", "\xa0") for term in terms)
    lines = textwrap.fill(
        text, _WIDTH, initial_indent="  ", subsequent_indent="      ", break_long_words=False, break_on_hyphens=False
    )
    click.echo(lines.replace("\xa0", " "))
