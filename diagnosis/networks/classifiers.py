"""Convolutional classifiers. A shape is channels × length, or channels × height × width."""

import math

import torch
from torch import Tensor, nn


class Classifier(nn.Sequential):
    """Layers that end in one logit for each class."""

    def loss(self, inputs: Tensor, labels: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(inputs), labels)


class BandCnn(Classifier):
    """The drivetrain platform's: 32 filters of 4, an average over 8, batch normalisation, and 4 linear units.

    Averaging first, and then filtering at every eighth place, gives the same numbers for an eighth of the work.
    """

    def __init__(self, shape: tuple[int, ...], classes: int) -> None:
        hidden = max(4, classes)
        super().__init__(
            nn.AvgPool1d(8, stride=1),
            nn.Conv1d(shape[0], 32, 4, stride=8),
            nn.BatchNorm1d(32),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * ((shape[1] - 3) // 8), hidden),
            nn.Dropout(0.05),
            nn.Linear(hidden, classes),
        )


class TurnCnn(Classifier):
    """The pitting study's 1-D CNN: one layer of 16 short filters, with little pooling."""

    def __init__(self, shape: tuple[int, ...], classes: int) -> None:
        super().__init__(
            _Image(),
            nn.Conv2d(shape[0], 16, (1, 3), padding=(0, 1)),
            nn.MaxPool2d((1, 2)),
            nn.ReLU(),
            _Pixels(),
            nn.Linear(16 * (shape[1] // 2), 64),
            nn.ReLU(),
            nn.Linear(64, classes),
        )


class LeNet(Classifier):
    """LeNet-5, padded to take an image of any size."""

    def __init__(self, shape: tuple[int, ...], classes: int) -> None:
        super().__init__(
            _Image(),
            nn.Conv2d(shape[0], 6, 5, padding=2),
            nn.MaxPool2d(2),
            nn.ReLU(),
            nn.Conv2d(6, 16, 5, padding=2),
            nn.MaxPool2d(2),
            nn.ReLU(),
            _Pixels(),
            nn.Linear(16 * math.prod(side // 4 for side in shape[1:]), 120),
            nn.ReLU(),
            nn.Linear(120, 84),
            nn.ReLU(),
            nn.Linear(84, classes),
        )


class MixNet(Classifier):
    """Two stages of four parallel convolutions, joined in depth: 64 maps, then 128 of 2 × 2.

    With kernels of 3, 5, 7, 9 and then of 1, 3, 5, 7, three channels and two classes make the published 181,122
    parameters (181.1K). The image's height must be a multiple of 32, and its width of 16.
    """

    def __init__(self, shape: tuple[int, ...], classes: int) -> None:
        super().__init__(
            _Image(),
            _Scales(shape[0], 16, (3, 5, 7, 9)),
            nn.MaxPool2d((4, 2)),
            nn.ReLU(),
            _Scales(64, 32, (1, 3, 5, 7)),
            nn.MaxPool2d((shape[1] // 32, shape[2] // 16)),
            nn.ReLU(),
            nn.Flatten(),
            nn.Dropout(0.2),
            nn.Linear(128 * 2 * 2, classes),
        )


class _Scales(nn.ModuleList):
    def __init__(self, channels: int, filters: int, kernels: tuple[int, ...]) -> None:
        super().__init__(nn.Conv2d(channels, filters, size, stride=2, padding=size // 2) for size in kernels)

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat([convolution(images) for convolution in self], dim=1)


class _Image(nn.Module):
    """Keeps each pixel's channels side by side in memory, where a CPU pools them fastest. A signal becomes one row."""

    def forward(self, inputs: Tensor) -> Tensor:
        images = inputs if inputs.dim() == 4 else inputs.unsqueeze(2)
        return torch.empty_like(images, memory_format=torch.channels_last).copy_(images)


class _Pixels(nn.Module):
    """Flattens an image in the order of its memory."""

    def forward(self, images: Tensor) -> Tensor:
        return images.permute(0, 2, 3, 1).flatten(1)
