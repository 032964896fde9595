"""The exact response of the modes to forces that are constant over each step, as matrices for blocks of 16 steps.

The modes hold a mean stiffness k̄ in each mesh, so a mesh's first port carries only the remainder f = k̄ u − F. Forces
and approaches are averages over a step. That makes the scheme second order and lets the step follow the mesh
harmonics, not the stiffest bolt. A step's own force moves its own approach by t₀ f, which the kernel solves for.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from geartwin.simulation.aliases import Array
from geartwin.simulation.dynamics.antialias import decimating_taps
from geartwin.simulation.dynamics.kernels import GROUP, PORTS
from geartwin.simulation.dynamics.structure import Modes, Structure
from geartwin.simulation.lanes import WIDTH, aligned

_LAGS = np.arange(WIDTH)[None, :] - np.arange(WIDTH)[:, None]  # [step of the force, step of the response]
_LARGEST_OWN_RESPONSE = 0.9  # t₀ k̄; at 1 the step is too long to tell the mesh's spring from a rigid link


@dataclass(frozen=True, eq=False)
class Stepper:
    """All that the kernel needs of the structure at one step.

    `free[mesh]` takes the modes and the last step's mesh forces to that mesh's approach over a block, and
    `pushes[force, step]` an applied force to all the approaches. `ringing[mesh, other, port]` is the other mesh's
    approach, from its next step on, after one step of force. `drive[part]` takes all forces over a group of steps to
    16 lanes of the modes, which `decay` moves on by a block and by a group. `outputs[output]` takes a block's forces
    and its first modes to that output. Approaches are scaled by 1/(1 − t₀ k̄), and `own_response` is each mesh's t₀.
    """

    free: Array
    drive: Array
    decay: Array
    outputs: Array
    ringing: Array
    pushes: Array
    filters: Array
    own_response: Array


def _packed(values: Array) -> Array:
    packed = aligned(*values.shape)
    packed[:] = values
    return packed


def _outputs(structure: Structure, modes: Modes, approaches: Array, stiffness: Array) -> tuple[Array, list[int | None]]:
    """What is recorded, as rows over the modes: each sensor's velocity, then for each planetary stage its two reactions
    and its ring meshes' forces. With each, the mesh whose remainder force is to be taken from it.
    """
    rows = [*(structure.sensors @ modes.shapes * modes.poles)]
    direct: list[int | None] = [None] * len(rows)
    for stage in structure.planetary.values():
        ring = [structure.meshes.index(mesh) for mesh in stage.meshes[1::2]]
        rows += [*(stage.reactions @ modes.shapes), *(stiffness[ring, None] * approaches[ring])]
        direct += [None, None, *ring]
    return np.array(rows), direct


def make_stepper(
    structure: Structure, modes: Modes, stiffness: Array, applied: Array, sample_rate: float, steps_per_sample: int
) -> Stepper | None:
    """The matrices for `modes`, which hold `stiffness` in the meshes; None if the step is too long for the method."""
    meshes, step = len(stiffness), 1 / (sample_rate * steps_per_sample)
    inputs = PORTS * meshes
    signs = np.array([1.0] + [-1.0] * (PORTS - 1))[:, None]
    ports = np.concatenate([*(signs * mesh.ports for mesh in structure.meshes), applied])
    approaches = structure.approaches @ modes.shapes * (1 + np.outer(structure.retardation, modes.poles))
    outputs, direct = _outputs(structure, modes, approaches, stiffness)
    seen, pushed = np.concatenate([approaches, outputs]), ports @ modes.inputs.T

    powers = np.exp(np.outer(np.arange(WIDTH + 1), step * modes.poles))
    mean = np.expm1(step * modes.poles) / (step * modes.poles)  # of exp(λ t) over one step
    own = ((seen * (mean - 1) / modes.poles) @ pushed.T).real
    own_response = own[np.arange(meshes), PORTS * np.arange(meshes)].copy()
    if (own_response * stiffness).max() > _LARGEST_OWN_RESPONSE:
        return None
    free = powers[:WIDTH, None, :] * (seen * mean)  # step, seen, mode
    kicks = step * mean * pushed  # port, mode
    taps = np.concatenate([own[None], (free[:-1] @ kicks.T).real])  # lag, seen, port
    for row, mesh in enumerate(direct, meshes):
        if mesh is not None:
            taps[0, row, PORTS * mesh] -= 1
    gain = 1 / (1 - own_response * stiffness)
    taps[:, :meshes] *= gain[:, None]
    free[:, :meshes] *= gain[:, None]
    # Within a step the meshes are solved in turn. A force that is not known yet is taken from the step before.
    late = taps[0, :meshes, :inputs] * (np.arange(inputs) > PORTS * np.arange(meshes)[:, None])
    taps[1, :meshes, :inputs] += late

    # The kernel holds a mode as its real and its imaginary part.
    count, width = 2 * len(modes.poles), WIDTH * -(-2 * len(modes.poles) // WIDTH)
    of_modes = np.ascontiguousarray(free.conj()).view(float).transpose(1, 2, 0)  # seen, mode, step
    of_forces = np.concatenate([taps, 0 * taps], dtype=np.float32)[_LAGS].transpose(
        2, 0, 3, 1
    )  # seen, step, port, step
    approach = np.zeros((meshes, 4 * -(-(count + inputs) // 4), WIDTH))
    approach[:, :count], approach[:, count : count + inputs, 0] = of_modes[:meshes], late
    drive = np.zeros((GROUP, len(ports), width))
    drive[..., :count] = (powers[GROUP - 1 :: -1, None, :] * kicks).view(float)
    decay, moves = np.zeros((2, 2, width)), powers[[WIDTH, GROUP]]
    decay[:, 0, :count], decay[:, 1, :count] = (moves.real * (1 + 1j)).view(float), (moves.imag * (-1 + 1j)).view(float)
    ringing = taps[:, :meshes, :inputs].reshape(WIDTH, meshes, meshes, PORTS).transpose(2, 1, 3, 0)
    solved = (np.arange(meshes)[:, None] >= np.arange(meshes))[:, :, None, None]
    return Stepper(
        free=_packed(approach),
        drive=_packed(drive.reshape(GROUP * len(ports), -1, WIDTH).swapaxes(0, 1)),
        decay=_packed(decay),
        outputs=_packed(np.hstack([of_forces[meshes:].reshape(len(outputs), -1, WIDTH), of_modes[meshes:]])),
        ringing=_packed(np.where(solved, ringing[..., _LAGS[0] - WIDTH + 1], ringing)),
        pushes=_packed(of_forces[:meshes, :, inputs:].transpose(2, 1, 0, 3)),
        filters=_filters(len(structure.sensors), tuple(direct), sample_rate, steps_per_sample),
        own_response=own_response,
    )


@lru_cache(maxsize=128)
def _filters(sensors: int, direct: tuple[int | None, ...], sample_rate: float, steps_per_sample: int) -> Array:
    """A force is averaged over the step once. A motion is averaged too, and driven by that force held for a step."""
    rows = [
        decimating_taps(steps_per_sample, 3 if mesh is None else 1, output < sensors)
        * (sample_rate if output < sensors else 1)
        for output, mesh in enumerate(direct)
    ]
    return _packed(np.pad(rows, ((0, 0), (0, -len(rows[0]) % WIDTH))))
