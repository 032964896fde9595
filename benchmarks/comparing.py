"""What the comparisons of diagnosis methods share: their arguments, and one table for each design."""

import argparse
import time

import sklearn.linear_model  # noqa: F401 - imported here, so that no method's time includes it
import torch

from geartwin.diagnosis import METHODS, Examples, evaluate
from geartwin.simulation.errors import InputError
from geartwin.terminal import print_table


def arguments(description, parts=()):
    """Every registered method with one seed, unless the command line says otherwise."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("methods", nargs="*", default=list(METHODS))
    parser.add_argument("--seeds", type=int, default=1)
    if parts:
        parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    torch.set_num_threads(1)
    return parser.parse_args()


def examples_of(recordings):
    """In memory, so that no file is read and nothing is simulated twice."""
    return Examples(list(recordings), recordings.truths())


def compare(title, gearbox, examples, methods, seeds, measures, **design):
    """Prints the methods' scores, with their CPU times on one core."""
    try:
        comparison = evaluate(
            gearbox, examples, methods, seeds=range(seeds), workers=1, clock=time.process_time, **design
        )
    except InputError as refusal:
        print(f"{title}: {refusal}")
        return None
    print_table(*comparison.table(measures), title=f"{title}: {comparison.title}")
    for reason in dict.fromkeys(comparison.refusals.values()):
        print(f"Left out: {', '.join(name for name, why in comparison.refusals.items() if why == reason)}. {reason}")
    return comparison


def with_noise(recording, snr_db, rng):
    signals = recording.signals
    noise = signals.std(axis=1, keepdims=True) * 10 ** (-snr_db / 20) * rng.standard_normal(signals.shape)
    return recording.replace(signals=signals + noise)
