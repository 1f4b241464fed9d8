"""Which items a list may hold."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cup.errors import CupError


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

    def allowed(self, items: pl.DataFrame) -> NDArray[np.bool_] | None:
        """None if every item is."""
        rules = [*map(_has_tag, self.tags), *(~_has_tag(tag) for tag in self.exclude_tags)]
        if self.only_items is not None:
            rules.append(_among(self.only_items))
            if len(self.only_items) and not items.select(rules[-1].any()).item():
                example = next(iter(self.only_items))
                raise CupError(
                    f"None of the items to choose from is in the catalogue: they look like {example!r}, "
                    f"and its ids like {items['item_id'][0]!r}."
                )
        if len(self.exclude_items):
            rules.append(~_among(self.exclude_items))
        return items.select(pl.all_horizontal(rules)).to_series().to_numpy() if rules else None


def _among(ids: Collection[str]) -> pl.Expr:
    return pl.col("item_id").is_in(pl.Series(list(map(str, ids)), dtype=pl.String).implode())


def _has_tag(tag: str) -> pl.Expr:
    return pl.col("tags").list.eval(pl.element().str.to_lowercase()).list.contains(pl.lit(tag.strip().lower()))
