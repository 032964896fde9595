"""A gearbox's equations of motion in symbols, for people to read and for checking the solver's matrices.

They come from the parts' energies and the flanks' geometry. With the solver they share only the sizes, the places of
the parts and the model's constants. Nothing that simulates imports this.
"""
