"""The neural networks. Only these modules import torch."""
