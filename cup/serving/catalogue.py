"""The items on offer, with the indexes that spare a request a pass over all of them."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import polars as pl

from cup.ranking.pairs import Lookup, incidence, rows_of
from cup.ranking.vectors import Matrix, Rows


class Catalogue:
    def __init__(self, items: pl.DataFrame) -> None:
        self.items = items.rechunk()
        self.rows = Lookup(self.items["item_id"])

    def __len__(self) -> int:
        return len(self.items)

    def named(self, ids: Collection[str] | pl.Series) -> Rows:
        """The rows of those ids that are known."""
        rows = self.rows(ids if isinstance(ids, pl.Series) else pl.Series(list(map(str, ids)), dtype=pl.String))
        return np.unique(rows[rows >= 0])

    def tagged(self, tag: str) -> Rows:
        return self._by_tag.get(tag.strip().lower(), np.empty(0, np.int64))

    def editions(self, chosen: Matrix) -> Matrix:
        """For each row of chosen items, every edition of them."""
        works, editions = self._works
        return chosen @ works @ editions

    def editions_of(self, rows: Rows) -> Matrix:
        return self.editions(incidence(np.zeros_like(rows), rows, (1, len(self))))

    @cached_property
    def _works(self) -> tuple[Matrix, Matrix]:
        names = self.items["work_id"]
        works = incidence(np.arange(len(self)), rows_of(names, names.unique()), (len(self), len(self)))
        return works, works.T.tocsr()

    @cached_property
    def _by_tag(self) -> dict[str, Rows]:
        uses = self.items.select("tags").with_row_index("row").explode("tags", empty_as_null=False).drop_nulls()
        groups = uses.group_by(pl.col("tags").str.to_lowercase()).agg("row")
        bounds = np.cumsum(groups["row"].list.len().to_numpy(), dtype=np.int64)
        rows = groups["row"].explode(empty_as_null=False).to_numpy()
        return dict(zip(groups["tags"], np.split(rows, bounds), strict=False))
