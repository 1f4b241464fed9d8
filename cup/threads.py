"""Shares work among the cores. NumPy, SciPy and polars release the interpreter's lock for most of theirs."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import TypeVar

import polars as pl
from threadpoolctl import threadpool_limits

# Each holds a block's worth of memory, and beyond this they mostly wait for the lock.
MOST_THREADS = 8

Part = TypeVar("Part")
Result = TypeVar("Result")

_lock, _limit, _holders = Lock(), ExitStack(), 0


def thread_count() -> int:
    return min(pl.thread_pool_size(), MOST_THREADS)


def in_threads(work: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """The results in order."""
    if len(parts := list(parts)) < 2:
        yield from map(work, parts)
        return
    with one_blas_thread(), ThreadPoolExecutor(thread_count()) as pool:
        yield from pool.map(work, parts)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so of callers that overlap the first sets it and the last lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(threadpool_limits(1, "blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()
