"""Side-by-side timing, and the table that every benchmark prints."""

import os
import subprocess
import tempfile
import time

from threadpoolctl import threadpool_limits

from geartwin.terminal import print_table


def best_seconds(work, tries=5):
    """The shortest wall time of `work()` on one core, after one call that warms it up."""
    with threadpool_limits(1):
        work()
        return min(seconds(work) for _ in range(tries))


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process_cost(*command, **options):
    """The wall seconds and the peak memory in MB of one command, on Linux."""
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=output, **options)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, status
        output.seek(0)
        assert status == 0, output.read().decode()
    return wall, usage.ru_maxrss / 1000


def print_ratios(rows):
    """Rows of (work, our seconds, what it is beside, its seconds, target ratio or None)."""
    print_table(
        ["work", "geartwin, s", "beside", "its time, s", "ratio", "target"],
        [(work, ours, peer, theirs, theirs / ours, target) for work, ours, peer, theirs, target in rows],
    )
