"""White noise in bulk."""

import math

import numpy as np

from geartwin.simulation.aliases import Array


def white_noise(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """Standard normal float32, by Box and Muller. It vectorises, and is four times as fast as `standard_normal`."""
    size = math.prod(shape)
    first, second = pairs = (
        rng.bit_generator.random_raw(-(-size // 2)).view(np.uint32).astype(np.float32).reshape(2, -1)
    )
    radius, angle = np.sqrt(-2 * np.log((first + 0.5) * 2.0**-32)), second * (2 * math.pi * 2.0**-32)
    np.multiply(radius, np.cos(angle), out=first)
    np.multiply(radius, np.sin(angle), out=second)
    return pairs.ravel()[:size].reshape(shape)
