"""The LPV-GAR surrogate: recordings at any speed, load and fault size, from a few simulated or measured ones."""
