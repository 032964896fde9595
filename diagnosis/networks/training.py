"""The one training loop: seeded, on a GPU if there is one, and stopped early."""

import math
from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np
import torch
from torch.optim.adam import adam

from geartwin.diagnosis.networks.architectures import ARCHITECTURES
from geartwin.diagnosis.networks.network import Schedule
from geartwin.simulation.aliases import Array
from geartwin.simulation.errors import InputError

_FEWEST_STEPS = 10  # in an epoch: a small set is passed several times, or patience would run out before learning began
_CHUNK = 256
_GAIN = 0.002  # a smaller fall in the held-out loss, relative to the first, is no progress
_one_at_a_time = Lock()  # torch has one random generator for all threads


def train_weights(
    architecture: str, inputs: Array, labels: Array, held_out: Array, outputs: int, schedule: Schedule, seed: int
) -> tuple[dict[str, Array], int]:
    """The weights at the least held-out loss, and the epochs that were run."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    watched = held_out if held_out.any() else ~held_out
    (x, y), (check_x, check_y) = (
        (torch.from_numpy(inputs[rows]).to(device), torch.from_numpy(labels[rows]).to(device))
        for rows in (~held_out, watched)
    )
    batches = math.ceil(len(x) / schedule.batch)
    with _one_at_a_time, torch.random.fork_rng(), torch.backends.cudnn.flags(enabled=True, deterministic=True):
        torch.manual_seed(seed)
        module = ARCHITECTURES[architecture](inputs.shape[1:], outputs).to(device)
        descend = descent(list(module.parameters()), schedule.learning_rate)
        losses: list[float] = []
        while len(losses) < schedule.epochs and not _stalled(losses, schedule.patience):
            module.train()
            for _ in range(math.ceil(_FEWEST_STEPS / batches)):
                for rows in torch.randperm(len(x)).tensor_split(batches):
                    descend(module.loss(x[rows], y[rows]))
            module.eval()
            with torch.no_grad():
                parts = zip(check_x.split(_CHUNK), check_y.split(_CHUNK), strict=True)
                losses.append(sum(float(module.loss(*part)) * len(part[0]) for part in parts) / len(check_x))
            if losses[-1] <= min(losses):
                best = {name: values.cpu().numpy().copy() for name, values in module.state_dict().items()}
    if not math.isfinite(losses[0]):
        raise InputError(f"The {architecture} network's loss is not finite. Check the signals' unit and range.")
    return best, len(losses)


def descent(weights: list[Any], learning_rate: float) -> Callable[[Any], None]:
    """A function that takes one Adam step down a loss. torch's Adam class would load its compiler, for a second."""
    means, squares = ([torch.zeros_like(each) for each in weights] for _ in range(2))
    steps = [each.new_zeros(()) for each in weights]
    usual: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0}

    def descend(loss: Any) -> None:
        # The fused step reads each gradient in its weight's order of memory.
        slopes = [each.contiguous() for each in torch.autograd.grad(loss, weights)]
        with torch.no_grad():
            adam(
                weights,
                slopes,
                means,
                squares,
                [],
                steps,
                fused=True,
                amsgrad=False,
                maximize=False,
                lr=learning_rate,
                **usual,
            )

    return descend


def _stalled(losses: list[float], patience: int) -> bool:
    """Whether the last epochs made no progress, or the loss is too small to make any."""
    if losses and losses[-1] < _GAIN * losses[0]:
        return True
    return len(losses) > patience and not min(losses[-patience:]) < min(losses[:-patience]) - _GAIN * losses[0]


def restore(architecture: str, shape: tuple[int, ...], outputs: int, weights: dict[str, Array]) -> Any:
    """A module with stored weights. It answers on the CPU: one recording is too little work for a GPU."""
    try:
        with torch.device("meta"):
            module = ARCHITECTURES[architecture](shape, outputs)
        module.load_state_dict({name: torch.tensor(values) for name, values in weights.items()}, assign=True)
    except (KeyError, RuntimeError):
        raise InputError(f'The stored weights do not fit the network "{architecture}". Train it again.') from None
    return module.eval()


def run(action: Callable[[Any], Any], inputs: Array) -> Array:
    """One of a module's methods, on any number of examples."""
    with torch.inference_mode():
        return np.concatenate([action(part).numpy() for part in torch.from_numpy(inputs).split(_CHUNK)], dtype=float)
