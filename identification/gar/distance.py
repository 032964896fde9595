"""How far one GAR model lies from another, whatever angle their recordings started at."""

from functools import lru_cache

import numpy as np

from geartwin.identification.gar.basis import GarStructure, basis
from geartwin.identification.gar.model import GarModel
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError

_PEAKS = 8  # of the coarse search, refined: the highest on the grid need not be the highest


def mahalanobis(reference: GarModel, model: GarModel, align: bool = True) -> float:
    """√((θ − θ₀)ᵀ P₀⁻¹ (θ − θ₀)), with P₀ the reference's Cramér-Rao covariance, after `alignment`.

    Two recordings of one unchanged machine lie about √(2 · parameters) apart, and further by any scatter between
    recordings, which P₀ does not know: take thresholds from data.
    """
    if reference.structure != model.structure:
        raise InputError("Only GAR models of one structure can be compared. Fit both with the same structure.")
    coefficients = model.coefficients * (alignment(reference, model) if align else 1)
    ar = model.ar - reference.ar
    lines = (coefficients - reference.coefficients).view(float) @ basis(model.structure).factor
    lines += reference.coupling @ ar
    return float(np.sqrt((lines @ lines + np.sum((reference.ar_factor @ ar) ** 2)) / reference.variance))


def alignment(reference: GarModel, model: GarModel) -> Array:
    """Unit factors that turn the model's lines to the reference's start angle, gear by gear and mesh by mesh.

    A tacho fixes the phase of its own shaft at most, so each fundamental gets the shift that suits its harmonics best.
    """
    return best_turn(model.coefficients * (reference.lines * model.whitening()).conj(), model.structure)


def best_turn(match: Array, structure: GarStructure) -> Array:
    """`alignment` from each line's weighted product with the conjugate of the reference's."""
    turn = np.empty_like(match)
    for members, harmonics in families(structure):
        turn[members] = np.exp(-1j * harmonics * _best_shift(match[members], harmonics))
    return turn


@lru_cache(maxsize=8)
def families(structure: GarStructure) -> list[tuple[Array, Array]]:
    """For each fundamental, which lines are its harmonics, and their numbers."""
    orders, fundamentals = np.array(structure.orders), np.array(structure.fundamentals or structure.orders)
    groups = [np.flatnonzero(fundamentals == fundamental) for fundamental in np.unique(fundamentals)]
    return [(members, np.rint(orders[members] / fundamentals[members]).astype(int)) for members in groups]


def _best_shift(match: Array, harmonics: Array) -> float:
    """The φ that maximises Σ Re(match · exp(−ihφ)): a grid by FFT, then Newton steps."""
    spectrum = np.zeros(1 << int(8 * harmonics.max()).bit_length(), complex)
    spectrum[harmonics] = match
    grid, spacing = np.fft.fft(spectrum).real, 2 * np.pi / len(spectrum)
    peaks = np.flatnonzero((grid >= np.roll(grid, 1)) & (grid >= np.roll(grid, -1)))
    shifts = peaks[np.argsort(-grid[peaks])[:_PEAKS]] * spacing
    for _ in range(3):
        turned = match * np.exp(-1j * np.outer(shifts, harmonics))
        curvature = np.maximum(turned.real @ harmonics**2, 1e-200)
        shifts += np.clip(turned.imag @ harmonics / curvature, -spacing, spacing)
    return float(shifts[turned.real.sum(axis=1).argmax()])
