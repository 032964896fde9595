"""How the gear body yields under a tooth, and how that moves the next tooth.

The body is an elastic annulus in plane strain, held at its bore (a ring gear: at its outside). A tooth force reaches it
as uniform shear, uniform normal and linear normal traction on the tooth's root arc, as in Sainsot, Velex and Duverger
(2004). The annulus is solved exactly, harmonic by harmonic, so thin rims and internal gears need no fitted curve.
"""

import math
from functools import lru_cache

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.mesh.tooth import Tooth

_HARMONICS_PER_TOOTH = 6  # the rest of the series is below 0.3 % of the body's compliance
_SOLVED = np.unique(np.round(1.15 ** np.arange(100)))  # harmonics; between them, n times the response is all but linear


def root_tractions(tooth: Tooth, load_angle: Array) -> Array:
    """Rows of uniform normal, linear normal and shear traction, times the root radius, for a unit force per width."""
    half = abs(tooth.root_angle)
    shear = tooth.base_radius / (2 * tooth.root_radius * half)
    linear = (np.cos(load_angle) - 2 * shear * math.sin(half)) / (2 * (math.sin(half) - half * math.cos(half)))
    uniform = -np.sin(load_angle) / (2 * math.sin(half))
    return np.array([uniform, math.copysign(1, tooth.teeth) * linear, np.full_like(linear, shear)])


@lru_cache(maxsize=256)
def body_flexibility(tooth: Tooth, held: float, poisson: float) -> tuple[Array, Array]:
    """Matrices B for which t_aᵀ B t_b / G is the compliance times face width, with t from `root_tractions`.

    The first is for a tooth's own force. The second is between a tooth (a) and its neighbour in contact one base pitch
    nearer to the tip (b). `held` is the radius at which the body is held, over the root radius.
    """
    half, lame = abs(tooth.root_angle), 2 * poisson / (1 - 2 * poisson)
    n = np.arange(1.0, _HARMONICS_PER_TOOTH * abs(tooth.teeth))
    solved = _SOLVED[: _SOLVED.searchsorted(n[-1]) + 1]
    radial, mixed, tangential = (np.interp(n, solved, solved * each) / n for each in _annulus(solved, held, poisson))
    even = 2 * np.sin(n * half) / (math.pi * n)
    odd = 2 * (np.sin(n * half) - n * half * np.cos(n * half)) / (math.pi * n * n)
    terms = math.pi * np.array(
        [
            *(radial * even * even, radial * odd * odd, tangential * even * even, -mixed * odd * even),
            *(radial * even * odd, -mixed * even * even),
        ]
    )
    mean = 2 * half * half / math.pi * abs(1 - held * held)
    breathing, twist = mean / (2 * (lame + 1) + 2 * held * held), mean / (2 * held * held)

    def between(apart: float) -> Array:
        (a, b, c, d), (e, f) = terms[:4] @ np.cos(n * apart), terms[4:] @ np.sin(n * apart)
        return np.array([[a + breathing, e, f], [-e, b, d], [-f, d, c + twist]])

    return between(0.0), between(2 * math.pi / abs(tooth.teeth))


def _annulus(n: Array, held: float, poisson: float) -> tuple[Array, Array, Array]:
    """Surface displacement per traction of harmonic n, for unit radius and shear modulus: normal, mixed, tangential.

    Displacements U cos nθ and V sin nθ combine four solutions (U, V) = (A, B) r^p (Michell's).
    """
    kappa, lame, one = 3 - 4 * poisson, 2 * poisson / (1 - 2 * poisson), np.ones_like(n)
    power = np.array([n - 1, n + 1, -n - 1, 1 - n])
    a = np.array([one, kappa - n - 1, one, kappa + n - 1])
    b = np.array([-one, kappa + n + 1, one, n - 1 - kappa])
    exponent = power * math.log(held)  # each solution is scaled to 1 at the edge where it is larger
    at_held, at_root = np.exp(np.clip(exponent, -50, 0)), np.exp(np.clip(-exponent, -50, 0))
    u, v = a * at_root, b * at_root
    du, dv, u_held, v_held = power * u, power * v, a * at_held, b * at_held
    # For n = 1 the fourth solution repeats the first. In its place: U = 1 − κ ln r, V = κ ln r.
    u[3, 0], v[3, 0], du[3, 0], dv[3, 0] = 1.0, 0.0, -kappa, kappa
    u_held[3, 0], v_held[3, 0] = 1 - kappa * math.log(held), kappa * math.log(held)
    conditions = np.array([u_held, v_held, (lame + 2) * du + lame * (u + n * v), dv - v - n * u])
    weights = np.linalg.solve(conditions.transpose(2, 0, 1), np.eye(4)[None, :, 2:]).T
    outward = 1.0 if held < 1 else -1.0
    return outward * (u * weights[0]).sum(0), (u * weights[1]).sum(0), outward * (v * weights[1]).sum(0)
