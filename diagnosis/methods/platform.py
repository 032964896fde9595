"""The drivetrain platform: MM-GAR and the networks, fused by a hard vote on the state and soft votes on the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from geartwin.diagnosis.methods.deep import AutoencoderCnn
from geartwin.diagnosis.methods.mm_gar import MmGar
from geartwin.diagnosis.methods.staged import Staged, Votes
from geartwin.diagnosis.model import Training
from geartwin.simulation.recording import Recording


def fuse(*votes: Votes) -> Votes:
    """An alarm only if all raise one, and the mean of their probabilities."""
    choices = zip(*(each.choices for each in votes), strict=True)
    return Votes(min(each.alarm for each in votes), tuple(np.mean(choice, axis=0) for choice in choices))


@dataclass(frozen=True, eq=False)
class Platform(Staged):
    """Its two halves are models of their own."""

    needs_torch = True
    networks: AutoencoderCnn
    gar: MmGar

    @classmethod
    def train(cls, training: Training, members: int = 10, epochs: int = 20) -> Self:
        networks = AutoencoderCnn.train(training, members, epochs)
        return cls(networks.scope, networks.faults, networks, MmGar.train(training))

    def votes(self, recording: Recording) -> Votes:
        return fuse(self.networks.votes(recording), self.gar.votes(recording))
