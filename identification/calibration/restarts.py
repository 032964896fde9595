"""Restarts side by side, where there are more workers than one restart's batches can keep busy.

The search itself takes its restarts in order. Scouts run the later ones meanwhile, and it then finds their simulations
ready. So the fit, its budget and its early end are the same whatever the workers.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace

from geartwin.identification.calibration.search import BATCH, BudgetSpentError, Search, Start
from geartwin.simulation.aliases import no_progress
from geartwin.simulation.parallel import worker_count


@contextmanager
def scouted(search: Search, starts: Sequence[Start]) -> Iterator[Iterator[Start]]:
    """The `starts`, each as soon as its scout is done, if it has one. Leaving the block calls the scouts off."""
    spare = worker_count(search.workers) // BATCH - 1
    scouts = [replace(search, progress=no_progress, runs=search.runs[:1]) for _ in starts[1:] if spare > 0]
    with ThreadPoolExecutor(max(spare, 1)) as pool:
        running = [pool.submit(_scout, *pair) for pair in zip(scouts, starts[1:], strict=False)]

        def in_order() -> Iterator[Start]:
            for number, start in enumerate(starts):
                if number and running:
                    running[number - 1].result()
                yield start

        try:
            yield in_order()
        finally:
            for scout in scouts:
                scout.budget = 0


def _scout(scout: Search, start: Start) -> None:
    with suppress(BudgetSpentError):
        scout.restart(start)
