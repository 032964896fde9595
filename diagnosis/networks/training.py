"""The one training loop: seeded, on a GPU if there is one, and stopped early."""

import math
from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np
import torch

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
        optimiser = torch.optim.Adam(module.parameters(), schedule.learning_rate, fused=True)
        losses: list[float] = []
        while len(losses) < schedule.epochs and not _stalled(losses, schedule.patience):
            module.train()
            for _ in range(math.ceil(_FEWEST_STEPS / batches)):
                for rows in torch.randperm(len(x)).tensor_split(batches):
                    optimiser.zero_grad()
                    module.loss(x[rows], y[rows]).backward()
                    optimiser.step()
            module.eval()
            with torch.no_grad():
                parts = zip(check_x.split(_CHUNK), check_y.split(_CHUNK), strict=True)
                losses.append(sum(float(module.loss(*part)) * len(part[0]) for part in parts) / len(check_x))
            if losses[-1] <= min(losses):
                best = {name: values.cpu().numpy().copy() for name, values in module.state_dict().items()}
    if not math.isfinite(losses[0]):
        raise InputError(f"The {architecture} network's loss is not finite. Check the signals' unit and range.")
    return best, len(losses)


def _stalled(losses: list[float], patience: int) -> bool:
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
