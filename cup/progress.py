"""Progress bars, on standard error and only where a person is watching."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def track(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    return tqdm(steps, desc=label, total=total, disable=None, leave=False, delay=0.5, dynamic_ncols=True)
