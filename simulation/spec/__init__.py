"""What a user can describe, as validated models in SI units. Free of numba."""
