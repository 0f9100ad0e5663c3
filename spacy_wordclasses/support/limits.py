"""The stated limits, and what this machine offers."""

import os
import sys
from contextlib import suppress
from pathlib import Path
lazy import resource

from spacy_wordclasses.support.errors import WordClassesError, check_range

MAX_CLASSES = 10_000
MAX_WORDS = 100_000_000
MAX_TOKEN_BYTES = 100_000
MAX_LABELS = 5_000
MAX_ENTITIES_BETWEEN, MAX_TOKENS_BETWEEN = 20, 150  # the two entities of a relation
MAX_MODEL_BYTES = 4 * 10**9
MAX_INFLATION = 200  # how many times its own size a saved file may unpack to, past 64 MB


def thread_count(threads: int | None) -> int:
    """`threads`, or every core that this process and its container may use."""
    if threads is not None:
        check_range("threads", threads, 1, 1024)
        return threads
    cores = os.process_cpu_count() or 1
    with suppress(OSError, ValueError):  # a container with no limit says "max"
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, -(-quota // period))
    return cores


def memory_bytes(gigabytes: float | None = None) -> int:
    """`gigabytes`, or the least of the machine's, the container's and the process's memory."""
    if gigabytes is not None:
        check_range("memory", gigabytes, 0.001)
        return int(gigabytes * 1e9)
    if sys.platform == "win32":
        return 16 * 10**9
    bounds = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    bounds += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with suppress(OSError, ValueError):
        bounds.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(bound for bound in bounds if bound > 0)


def check_memory(job: str, needed: float, available: int, remedy: str) -> None:
    if needed > available:
        raise WordClassesError(
            f"{job} needs about {needed / 1e9:.3g} GB, and {available / 1e9:.3g} GB"
            f" is available. {remedy}"
        )
