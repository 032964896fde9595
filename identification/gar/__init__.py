"""Generalized autoregressive (GAR) models: lines at shaft and mesh orders over an autoregressive background."""
