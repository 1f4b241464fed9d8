"""Lets reading, cleaning and writing overlap. The libraries that do the work release the interpreter's lock."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


def ahead(steps: Iterable[T]) -> Iterator[T]:
    """The same steps, each made on another thread while the one before it is being used."""
    remaining = iter(steps)
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, remaining, None)
        while (step := coming.result()) is not None:
            coming = thread.submit(next, remaining, None)
            yield step
