"""Small motions of rigid bodies and of involute flanks, from their exact geometry.

A motion is (x, y, z, tilt about x, tilt about y, turn about z). Each formula is derived once, on stand-in symbols.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import sympy
from sympy import Matrix, rot_ccw_axis1, rot_ccw_axis2, rot_ccw_axis3

from geartwin.simulation.equations.lagrange import Expression

BodyMotion = Sequence[Expression]

_MOTION, _ARM = sympy.symbols("q:6", real=True), Matrix(sympy.symbols("a:3", real=True))
_BASE, _RADIUS = sympy.symbols("r_b r", positive=True)
_PRESSURE, _HELIX, _TOWARDS, _ACROSS, _ALONG = sympy.symbols("alpha beta gamma y l", real=True)


class Line(NamedTuple):
    """Where two gears touch.

    `towards` is the direction from the driver's axis to the pitch point, and `push` is +1 if the driver pushes
    anticlockwise, else −1. The contact lies `across` the face from its middle, and `along` the line of action from the
    pitch point.
    """

    pressure_angle: Expression
    base_helix_angle: Expression
    towards: Expression
    across: Expression
    along: Expression
    push: int


def _rotation() -> Matrix:
    return rot_ccw_axis1(_MOTION[3]) * rot_ccw_axis2(_MOTION[4]) * rot_ccw_axis3(_MOTION[5])


def _first_order(exact: Matrix) -> Matrix:
    """Its slopes by the six motions, at rest."""
    return exact.jacobian(_MOTION).xreplace(dict.fromkeys(_MOTION, sympy.S.Zero))


@cache
def _displacement() -> Matrix:
    return _first_order(Matrix(_MOTION[:3]) + _rotation() * _ARM)


def displacement(motion: BodyMotion, arm: Sequence[Expression]) -> Matrix:
    """Of a body's point at `arm` from its centre."""
    return _displacement().xreplace(dict(zip(_ARM, map(sympy.sympify, arm), strict=True))) * Matrix(motion)


@cache
def _flank(push: int, side: int) -> Matrix:
    """Slopes of a flank's advance along the line of action, and of its material's motion across that line.

    The flanks that face the way of `push` are the involute helicoids on which

        r_b (push · polar angle + inv arccos(r_b / radius)) − z tan β_b

    is constant, and that is also the distance between them. So a flank advances past a fixed point by as much as this
    falls there. With `side` −1, the gear's axis is beyond the pitch point; it is then of the other hand.
    """
    point = Matrix([_RADIUS, 0, _ACROSS])
    x, y, z = _rotation().T * (point - Matrix(_MOTION[:3]))
    pressure = sympy.acos(_BASE / sympy.sqrt(x**2 + y**2))
    surface = _BASE * (push * sympy.atan(y / x) + sympy.tan(pressure) - pressure) - side * z * sympy.tan(_HELIX)
    advance = -_first_order(Matrix([surface])).applyfunc(sympy.simplify)
    advance = advance.subs(sympy.sqrt(_RADIUS**2 - _BASE**2), _BASE * sympy.tan(_PRESSURE))

    normal = Matrix([advance[0], advance[1], 0])
    contact = Matrix([_RADIUS, 0, 0]) + side * _ALONG * normal
    sliding = (push * Matrix([0, 0, 1]).cross(normal)).T * _displacement().xreplace(
        dict(zip(_ARM, contact, strict=True))
    )
    turned = rot_ccw_axis3(_TOWARDS).T
    to_local = sympy.diag(*[sympy.diag(side, side, 1) * turned] * 2)
    slopes = (advance.col_join(sliding) * to_local).subs(_RADIUS, _BASE / sympy.cos(_PRESSURE))
    return slopes.applyfunc(lambda slope: sympy.trigsimp(sympy.expand(slope)))


def closing(line: Line, gears: Sequence[tuple[BodyMotion, Expression]], internal: bool) -> Matrix:
    """How far two flanks approach each other, and how far they slide. `gears` are each one's motion and base radius."""
    values = dict(zip((_PRESSURE, _HELIX, _TOWARDS, _ACROSS, _ALONG), line, strict=False))
    driver, driven = (
        _flank(line.push, side).xreplace(values | {_BASE: base_radius}) * Matrix(motion)
        for side, (motion, base_radius) in zip((1, 1 if internal else -1), gears, strict=True)
    )
    # A ring's flank is the hollow of an external one, so it draws back as that would advance.
    return driver - driven if internal else driver + driven
