"""The drivetrain platform's networks: autoencoders that detect, and 1-D CNNs for the type and the severity.

After "An AI Digital Platform for Fault Diagnosis and RUL Estimation in Drivetrain Systems Under Varying Operating
Conditions". Each stage is an ensemble, whose members hold out different quarters of the recordings.
"""

from dataclasses import dataclass, field
from functools import partial
from itertools import compress
from typing import Self

import numpy as np
from scipy.special import softmax

from geartwin.diagnosis.methods.inputs import gather, in_bands, log_amplitude, order_power
from geartwin.diagnosis.methods.nearest import alarm_threshold, deal, threshold_examples
from geartwin.diagnosis.methods.scope import MESH_HARMONICS, Scope
from geartwin.diagnosis.methods.staged import Faults, Staged, Votes
from geartwin.diagnosis.model import Training
from geartwin.diagnosis.networks.network import Network, Schedule, hold_out
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError
from geartwin.simulation.kinematics import kinematics
from geartwin.simulation.recording import Recording

_BANDS = 512
_BOTTLENECK = 64
_SIDEBANDS = 2  # orders of the input shaft on each side of a mesh harmonic
_FEWEST_BINS = 32
_PARTS = 4


@dataclass(frozen=True, eq=False)
class AutoencoderCnn(Staged):
    """`classifiers` has an ensemble for each of the faults' choices, and none where there is one alternative.

    A speed or load that was never measured is judged against `new_threshold`, and by the `strangers` too: autoencoders
    that held out whole conditions, and would take those for faults.
    """

    needs_torch = True
    autoencoders: tuple[Network, ...] = field(repr=False)
    strangers: tuple[Network, ...] = field(repr=False)
    threshold: float
    new_threshold: float
    classifiers: tuple[tuple[Network, ...], ...] = field(repr=False)

    @classmethod
    def train(cls, training: Training, members: int = 10, epochs: int = 20) -> Self:
        """The autoencoders may take three times as many `epochs`."""
        if members < _PARTS:
            raise InputError(
                f"An ensemble of {members} cannot hold out every recording. Give {_PARTS} members or more."
            )
        scope, examples, rng = Scope.of(training), training.examples, np.random.default_rng(training.seed)
        faults, labels = Faults.of(examples)
        healthy = labels < 0
        judged = threshold_examples(int(healthy.sum()), int(healthy[: len(training.measured)].sum()))
        spectra, bands = map(
            np.array, zip(*gather(partial(_inputs, scope), examples.recordings, training), strict=True)
        )

        autoencoders, strangers, errors = _autoencoders(
            spectra[healthy], np.array(scope.groups), members, Schedule(3 * epochs, 16), rng, training
        )
        classifiers = []
        for groups, (rows, right) in zip(faults.choices, faults.tasks(labels), strict=True):
            fit = partial(Network.fit, "band CNN", bands[rows], right, centred=True)
            seeds = rng.integers(2**31, size=members if len(groups) > 1 else 0).tolist()
            classifiers.append(
                tuple(fit(hold_out(right, 1 / _PARTS, rng), len(groups), Schedule(epochs), seed) for seed in seeds)
            )
            training.progress("Training classifiers", len(classifiers), len(faults.choices))
        limits = [alarm_threshold(each[:judged], training.false_alarm_rate) for each in errors]
        return cls(scope, faults, autoencoders, strangers, limits[0], max(limits), tuple(classifiers))

    def votes(self, recording: Recording) -> Votes:
        spectrum, bands = _inputs(self.scope, recording)
        known = self.scope.knows(recording)
        judges = self.autoencoders if known else self.autoencoders + self.strangers
        error = np.mean([member.errors(spectrum[None]) for member in judges])
        choices = (
            np.mean([softmax(member(bands[None])[0]) for member in ensemble] or [[1.0]], axis=0)
            for ensemble in self.classifiers
        )
        return Votes(float(error / (self.threshold if known else self.new_threshold)), tuple(choices))


def _inputs(scope: Scope, recording: Recording) -> tuple[Array, Array]:
    """The whole order spectrum in bands, and its bins about the mesh harmonics; all of them if those are too few."""
    power = order_power(scope, recording)
    meshes = [float(stage.mesh_order) for stage in kinematics(scope.gearbox).stages]
    lines = np.outer(meshes, np.arange(1, MESH_HARMONICS + 1)).ravel()
    near = np.abs(np.arange(power.shape[1])[:, None] / scope.turns - lines).min(axis=1) <= _SIDEBANDS
    return log_amplitude(in_bands(power, _BANDS)), log_amplitude(power[:, near | (near.sum() < _FEWEST_BINS)])


def _autoencoders(
    spectra: Array, conditions: Array, members: int, schedule: Schedule, rng: np.random.Generator, training: Training
) -> tuple[tuple[Network, ...], tuple[Network, ...], list[Array]]:
    """The ensemble, and each recording's mean error under the members that did not train on it.

    The second four hold out whole conditions, if there are four. They and their errors are given apart.
    """
    parts = min(_PARTS, len(spectra))
    by_condition = np.zeros(members, bool)
    by_condition[parts : 2 * parts] = members >= 2 * parts and len(set(conditions)) >= parts
    networks, errors = [], np.full((members, len(spectra)), np.nan)
    for member in range(members):
        if member % parts == 0:
            shuffled = rng.permutation(len(spectra))
            places = deal(shuffled[conditions] if by_condition[member] else shuffled, parts)
        held_out, seed = places == member % parts, int(rng.integers(2**31))
        networks.append(
            Network.fit("dense autoencoder", spectra, places, held_out, _BOTTLENECK, schedule, seed, centred=True)
        )
        errors[member, held_out] = networks[-1].errors(spectra[held_out])
        training.progress("Training autoencoders", member + 1, members)
    usual, strangers = (tuple(compress(networks, rows)) for rows in (~by_condition, by_condition))
    return usual, strangers, [np.nanmean(errors[rows], axis=0) for rows in (~by_condition, by_condition) if rows.any()]
