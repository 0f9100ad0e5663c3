"""What the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_gb: float  # of the largest process


def run_module(*arguments: object) -> Usage:
    """Run `python -m ...` quietly."""
    start, command = time.perf_counter(), [sys.executable, "-m", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{errors.decode()}")
    return Usage(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6
    )


def seconds(job: Callable[[], object], repeats: int = 1) -> float:
    """The least time that `job` takes."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def print_row(*cells: object) -> None:
    """A row of a Markdown table."""
    shown = (
        f"{cell:,.{0 if cell >= 1000 else 1 if cell >= 20 else 2}f}"
        if isinstance(cell, float)
        else cell
        for cell in cells
    )
    print("| " + " | ".join(map(str, shown)) + " |", flush=True)
