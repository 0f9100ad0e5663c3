"""Keeping workers busy while results stay in order."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import cache
from itertools import repeat
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def delayed(items: Iterable[Item], ahead: int) -> Iterator[Item]:
    """The same items, each given out only once `ahead` more have been made."""
    waiting: deque[Item] = deque()
    for item in items:
        waiting.append(item)
        if len(waiting) > ahead:
            yield waiting.popleft()
    while waiting:
        yield waiting.popleft()


def ordered_map(
    pool: Executor, function: Callable[[Item], Result], items: Iterable[Item], ahead: int
) -> Iterator[Result]:
    """Like `pool.map`, but holds only `ahead` items at a time."""
    return map(Future.result, delayed((pool.submit(function, item) for item in items), ahead))


def prefetched(items: Iterator[Item], ahead: int = 8) -> Iterator[Item]:
    """The same items, made on another thread while those before are in use."""
    pool = ThreadPoolExecutor(1)
    try:
        made = ordered_map(pool, lambda _: next(items, None), repeat(None), ahead)
        while (item := next(made)) is not None:
            yield item
    finally:
        pool.shutdown(cancel_futures=True)


def one_blas_thread() -> Any:
    """A context for work on small matrices, on which more threads only spin."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
