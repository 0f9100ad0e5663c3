"""Keeping workers busy while results stay in order."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import repeat
from typing import Any

lazy from threadpoolctl import ThreadpoolController


def delayed[Item](items: Iterable[Item], ahead: int) -> Iterator[Item]:
    """The same items, each given out only once `ahead` more have been made."""
    waiting: deque[Item] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > ahead:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def prefetched[Item](items: Iterator[Item], ahead: int = 8) -> Iterator[Item]:
    """The same items, made on another thread while those before are in use."""
    pool = ThreadPoolExecutor(1)
    try:
        made = pool.map(lambda _: next(items, None), repeat(None), buffersize=ahead)
        while (item := next(made)) is not None:
            yield item
    finally:
        pool.shutdown(cancel_futures=True)


def one_blas_thread() -> Any:
    """A context for work on small matrices, on which more threads only spin."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()
