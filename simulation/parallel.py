"""One way to run tasks side by side: local threads, or any executor such as a Dask client's."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from geartwin.simulation.aliases import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

Workers = Any
"""A number of threads, None for one to a core, or a `distributed.Client`."""


def worker_count(workers: Workers) -> int:
    """How many tasks run at once."""
    if workers is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return workers if isinstance(workers, int) else max(sum(workers.nthreads().values()), 1)


def parallel_map(task: Callable[[Item], Result], items: Iterable[Item], workers: Workers = None) -> Iterator[Result]:
    """`map`, in order, with only a few tasks ahead of the consumer, so that memory stays flat.

    For a cluster, `task` and the items must pickle: use a module's function or a `functools.partial` of one.
    """
    count = worker_count(workers)
    with ExitStack() as stack:
        executor: Executor
        if workers is None or isinstance(workers, int):
            # The matrices here are small: BLAS threads would only compete with ours, and change the rounding.
            stack.enter_context(threadpool_limits(1, "blas"))
            if count == 1:
                yield from map(task, items)
                return
            executor = stack.enter_context(ThreadPoolExecutor(count))
        else:
            executor = stack.enter_context(workers.get_executor(pure=False))
        ahead: deque[Future[Result]] = deque()
        stack.callback(lambda: [future.cancel() for future in ahead])
        for item in items:
            ahead.append(executor.submit(task, item))
            if len(ahead) > 2 * count:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def collect(results: Iterable[Result], progress: Progress, task: str, total: int) -> list[Result]:
    """All of `total` results, with each one reported as it comes."""
    done = []
    for result in results:
        done.append(result)
        progress(task, len(done), total)
    return done
