"""Which items a list may hold."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cup.errors import CupError
from cup.serving.catalogue import Catalogue


@dataclass(frozen=True)
class Filters:
    only_items: Collection[str] | None = None
    exclude_items: Collection[str] = ()
    tags: Collection[str] = ()
    """An item needs every one of these, in any case."""
    exclude_tags: Collection[str] = ()
    per_author: int | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, str):
                raise CupError(f"{name} takes a list, not one text.")
        if self.per_author is not None and self.per_author < 1:
            raise CupError("The cap per author must be at least 1.")

    def allowed(self, catalogue: Catalogue) -> NDArray[np.bool_]:
        needed = [catalogue.tagged(tag) for tag in self.tags]
        if self.only_items is not None:
            needed.append(catalogue.named(self.only_items))
            if len(self.only_items) and not len(needed[-1]):
                raise CupError(
                    f"None of the items to choose from is in the catalogue: they look like "
                    f"{next(iter(self.only_items))!r}, and its ids like {catalogue.items['item_id'][0]!r}."
                )
        met = np.zeros(len(catalogue), np.int32)
        for rows in needed:
            met[rows] += 1
        allowed: NDArray[np.bool_] = met == len(needed)
        for rows in (catalogue.named(self.exclude_items), *map(catalogue.tagged, self.exclude_tags)):
            allowed[rows] = False
        return allowed
