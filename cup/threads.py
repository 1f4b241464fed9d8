"""Shares work among the cores. NumPy, SciPy and polars release the interpreter's lock for most of theirs."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import polars as pl
from threadpoolctl import threadpool_limits

# Each holds a block's worth of memory, and beyond this they mostly wait for the lock.
MOST_THREADS = 8

Part = TypeVar("Part")
Result = TypeVar("Result")


def thread_count() -> int:
    return min(pl.thread_pool_size(), MOST_THREADS)


def in_threads(work: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """The results in order."""
    if len(parts := list(parts)) < 2:
        yield from map(work, parts)
        return
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(thread_count()) as pool:
        yield from pool.map(work, parts)
