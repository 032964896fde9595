"""One way to run tasks side by side: local threads, or any executor such as a Dask client's."""

import ctypes
import math
import os
import platform
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, lru_cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from geartwin.simulation.aliases import Progress

Item = TypeVar("Item")
Result = TypeVar("Result")

Workers = Any
"""A number of threads, None for one to a core, or a `distributed.Client`."""

_THREAD_TASK, _CLUSTER_TASK = 0.05, 0.3  # s; a longer task delays Ctrl-C, the progress bar and the last worker
_HANDING_OUT = 0.008  # s for each task: more than a Dask client or scheduler spends on it


def is_local(workers: Workers) -> bool:
    """Whether they are threads of this process."""
    return workers is None or isinstance(workers, int)


def worker_count(workers: Workers) -> int:
    """How many tasks run at once. A cluster's workers may come and go."""
    if workers is None:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return workers if isinstance(workers, int) else _cluster_threads(workers, int(time.monotonic()))


@lru_cache(maxsize=1)
def _cluster_threads(client: Workers, second: int) -> int:
    return max(sum(client.nthreads().values()), 1)


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """Looking for them takes milliseconds, and only an import can bring a new one."""
    return ThreadpoolController()


def stretches(items: range, seconds: float, workers: Workers, most: float = math.inf) -> Iterator[range]:
    """Items that take at least `seconds` each, cut into one stretch for each task.

    The more workers there are, the longer a task must last if one scheduler is to keep them all busy. `most` limits
    the items in all the tasks that run at once.
    """
    total = len(items)
    while items:
        count = worker_count(workers)
        lasting = _THREAD_TASK if is_local(workers) else max(_CLUSTER_TASK, count * _HANDING_OUT)
        size = max(int(min(lasting / seconds, total / (4 * count), most / count)), 1)
        yield items[:size]
        items = items[size:]


def parallel_map(task: Callable[[Item], Result], items: Iterable[Item], workers: Workers = None) -> Iterator[Result]:
    """`map`, in order, with only a few tasks ahead of the consumer, so that memory stays flat.

    For a cluster, `task` and the items must pickle: use a module's function or a `functools.partial` of one.
    """
    with ExitStack() as stack:
        executor: Executor
        if is_local(workers):
            # The matrices here are small: BLAS threads would only compete with ours, and change the rounding.
            stack.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
            if (count := worker_count(workers)) == 1:
                yield from map(task, items)
                return
            executor = stack.enter_context(ThreadPoolExecutor(count))
        else:
            executor, task = stack.enter_context(workers.get_executor(pure=False)), partial(_on_a_worker, task)
        ahead: deque[Future[Result]] = deque()
        stack.callback(lambda: [future.cancel() for future in ahead])
        for item in items:
            ahead.append(executor.submit(task, item))
            while len(ahead) > 2 * worker_count(workers):
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _on_a_worker(task: Callable[[Item], Result], item: Item) -> Result:
    _reuse_memory()
    return task(item)


@cache
def _reuse_memory() -> None:
    """By default Dask has glibc give every freed array back to the system, which makes our tasks up to a third slower.

    Unless the cluster has a setting of its own, go back to the limits that glibc reaches by itself.
    """
    if os.environ.get("MALLOC_TRIM_THRESHOLD_") == "65536" and platform.libc_ver()[0] == "glibc":
        for option, size in ((-1, 64 << 20), (-3, 32 << 20)):  # M_TRIM_THRESHOLD and M_MMAP_THRESHOLD
            ctypes.CDLL(None).mallopt(option, size)


def collect(results: Iterable[Result], progress: Progress, task: str, total: int) -> list[Result]:
    """All of `total` results, with each one reported as it comes."""
    done = []
    for result in results:
        done.append(result)
        progress(task, len(done), total)
    return done
