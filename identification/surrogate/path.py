"""Splitting the levels of lines into a source, which stays with the order, and a path, which stays with the frequency.

A line is steep in speed where it crosses a resonance. But other lines crossed that resonance at the speeds that were
recorded, so the path is known in between, and what remains of each line is smooth.
"""

import math
from itertools import product

import numpy as np
from scipy import fft, sparse
from scipy.linalg import solve

from geartwin.simulation.aliases import Array

# Levels are in nepers. These are the standard deviations of the priors.
_SOURCE = 1.0  # of one line's source about its group's
_BEND = 0.15  # of the path's second difference from knot to knot
_SPACING = 0.015  # between knots, in ln f: a resonance with 3 % damping is four knots wide
_LOWEST = 10.0  # Hz


def knots(sample_rate: float) -> Array:
    """ln f, for f in Hz."""
    top = math.log(sample_rate / 2)
    return np.arange(top, min(math.log(_LOWEST), top - 3), -_SPACING)[::-1]


def source_terms(points: Array) -> Array:
    """Points × terms of a polynomial in load and severity, the constant first; at most one term for two points."""
    degrees = [min(len(np.unique(axis.round(1))) - 1, 2) for axis in points.T]
    powers = sorted(product(*(range(degree + 1) for degree in degrees)), key=sum)[: max(len(points) // 2, 1)]
    return np.prod((2 * (points - points.mean(axis=0)))[:, None] ** np.array(powers), axis=2)


def fit_path(
    grid: Array, places: Array, levels: Array, weights: Array, terms: Array, size: float
) -> tuple[Array, Array]:
    """The path at `grid`, and the sources, from points × lines of ln f, of levels and of their inverse variances.

    It is the most probable split if the path is smooth and of about this `size`. The sources are eliminated line by
    line, which leaves one equation for each knot.
    """
    (count, lines), knots = levels.shape, len(grid)
    position = np.interp(places, grid, np.arange(knots)).ravel()
    cell = np.minimum(position.astype(int), knots - 2)
    entries, rows = np.r_[cell + 1 - position, position - cell], np.tile(np.arange(len(cell)), 2)
    hats = sparse.csr_array((entries, (rows, np.r_[cell, cell + 1])), (len(cell), knots))
    weighted = hats.T * weights.ravel()
    normal = np.einsum("pl,pi,pj->lij", weights, terms, terms, optimize=True) + np.eye(terms.shape[1]) / _SOURCE**2
    roots = np.linalg.inv(np.linalg.cholesky(normal))
    whitened = np.einsum("lij,pj->pli", roots, terms)  # so that each line's own normal equations are the identity
    columns = np.tile(np.arange(whitened[0].size), count)
    sources = sparse.csr_array((whitened.ravel(), columns, np.arange(count * lines + 1) * terms.shape[1]))
    coupling, own = (weighted @ sources).toarray(), sources.T @ (weights * levels).ravel()
    bends = np.diff(np.eye(knots), 2, axis=0) / _BEND
    matrix = (weighted @ hats).toarray() - coupling @ coupling.T + bends.T @ bends + np.eye(knots) / size**2
    path = solve(matrix, weighted @ levels.ravel() - coupling @ own, assume_a="pos")
    return path, (sources @ (own - path @ coupling)).reshape(count, lines)


def with_minimum_phase(grid: Array, paths: Array) -> Array:
    """ln H, from ln |H| at `grid` in the last axis: the phase that makes it ring after an impact and not before."""
    frequencies = np.linspace(0, math.exp(grid[-1]), 8193)
    even = np.apply_along_axis(lambda path: np.interp(frequencies, np.exp(grid), path), -1, paths)
    cepstrum = fft.irfft(even)
    phases = 2 * fft.rfft(cepstrum[..., : cepstrum.shape[-1] // 2], cepstrum.shape[-1]).imag
    return paths + 1j * np.apply_along_axis(lambda phase: np.interp(np.exp(grid), frequencies, phase), -1, phases)
