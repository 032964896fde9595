"""Autoencoders. Called, each gives its latent values. A shape is channels × length, or channels × height × width."""

import math

import torch
from torch import Tensor, nn


class Autoencoder(nn.Module):
    """An encoder, and a decoder that is trained to undo it."""

    encoder: nn.Module
    decoder: nn.Module

    def forward(self, inputs: Tensor) -> Tensor:
        return self.encoder(inputs)

    def errors(self, inputs: Tensor) -> Tensor:
        """Each example's mean squared error."""
        return self._misfit(self(inputs), inputs).mean(dim=1)

    def loss(self, inputs: Tensor, labels: Tensor) -> Tensor:
        return self.errors(inputs).mean()

    def _misfit(self, latent: Tensor, inputs: Tensor) -> Tensor:
        """Strides round a side up, so the decoder's output is cut back to the input's size."""
        return (self.decoder(latent)[tuple(map(slice, inputs.shape))] - inputs).flatten(1).square()


class DenseAutoencoder(Autoencoder):
    """The drivetrain platform's: two narrow layers between the input and a linear output."""

    def __init__(self, shape: tuple[int, ...], latent: int) -> None:
        super().__init__()
        size = math.prod(shape)
        self.encoder = nn.Sequential(nn.Flatten(), nn.Linear(size, latent), nn.ReLU())
        self.decoder = nn.Sequential(
            nn.Linear(latent, latent), nn.ReLU(), nn.Linear(latent, size), nn.Unflatten(1, shape)
        )


class ConvAutoencoder(Autoencoder):
    """Two strided convolutions of 16 and 32 filters and a linear layer, then their mirror image; in 1-D or 2-D."""

    def __init__(self, shape: tuple[int, ...], latent: int, moments: int = 1) -> None:
        super().__init__()
        down, up = (nn.Conv1d, nn.ConvTranspose1d) if len(shape) == 2 else (nn.Conv2d, nn.ConvTranspose2d)
        narrow = (32, *(math.ceil(side / 4) for side in shape[1:]))
        self.encoder = nn.Sequential(
            down(shape[0], 16, 3, stride=2, padding=1),
            nn.ReLU(),
            down(16, 32, 3, stride=2, padding=1),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(math.prod(narrow), moments * latent),
        )
        self.decoder = nn.Sequential(
            nn.Linear(latent, math.prod(narrow)),
            nn.ReLU(),
            nn.Unflatten(1, narrow),
            up(32, 16, 3, stride=2, padding=1, output_padding=1),
            nn.ReLU(),
            up(16, shape[0], 3, stride=2, padding=1, output_padding=1),
        )


class VariationalAutoencoder(ConvAutoencoder):
    """The same layers, encoding a mean and a log variance (Kingma and Welling 2014). Called, it gives the mean."""

    noise = 0.1
    """The decoder's standard deviation, in those of the input. At 1, the prior would drown a fault's small share."""

    def __init__(self, shape: tuple[int, ...], latent: int) -> None:
        super().__init__(shape, latent, moments=2)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.encoder(inputs).chunk(2, dim=1)[0]

    def loss(self, inputs: Tensor, labels: Tensor) -> Tensor:
        """The negative evidence lower bound, scaled to read as a mean squared error."""
        mean, log_variance = self.encoder(inputs).chunk(2, dim=1)
        misfit = self._misfit(mean + torch.exp(log_variance / 2) * torch.randn_like(mean), inputs)
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(dim=1).mean() / 2
        return misfit.mean() + 2 * self.noise**2 * divergence / misfit.shape[1]
