"""Turns tables of (user_id, item_id) into sparse matrices over row numbers."""

from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from cup.ranking.vectors import Matrix, Rows

# Up to this many are found sooner one by one than by a query.
FEW_IDS = 8


def rows_of(ids: pl.Series, among: pl.Series) -> Rows:
    """The position of each id among distinct ids, or -1."""
    numbered = among.to_frame("id").with_row_index("row")
    if len(ids) * 8 < len(among):  # the join hashes its right side, which costs far more than this pass over it
        numbered = numbered.filter(among.is_in(ids.implode()))
    found = ids.to_frame("id").join(numbered, on="id", how="left", maintain_order="left")
    return found["row"].cast(pl.Int32).fill_null(-1).to_numpy()


class Lookup:
    """Like `rows_of`, for many small questions about the same ids: none of them costs a pass over all."""

    def __init__(self, among: pl.Series) -> None:
        self._order = None if among.is_sorted() else among.arg_sort().to_numpy().astype(np.int64)
        self._sorted = (among if self._order is None else among.gather(self._order)).rechunk()

    def __call__(self, ids: pl.Series) -> Rows:
        if len(ids) <= FEW_IDS or self._sorted.is_empty():
            places = np.array([self._place(name) for name in ids.to_list()], np.int64)
        else:
            nearest = self._sorted.search_sorted(ids).clip(upper_bound=len(self._sorted) - 1).cast(pl.Int64)
            places = np.where(self._sorted.gather(nearest).eq_missing(ids).to_numpy(), nearest.to_numpy(), -1)
        return places if self._order is None else np.where(places < 0, -1, self._order[places])

    def _place(self, name: str | None) -> int:
        place = len(self._sorted) if name is None else bisect_left(self._sorted, name)
        return place if place < len(self._sorted) and self._sorted[place] == name else -1


def incidence(rows: Rows, columns: Rows, shape: tuple[int, int]) -> Matrix:
    """How often each (row, column) occurs, leaving out those with a -1."""
    known = (rows >= 0) & (columns >= 0)
    return Matrix((np.ones(known.sum(), np.float32), (rows[known], columns[known])), shape=shape)


@dataclass(frozen=True)
class Axes:
    """The users and the items that a matrix's rows and columns stand for."""

    users: pl.Series
    items: pl.DataFrame

    @classmethod
    def of(cls, reviews: pl.DataFrame, items: pl.DataFrame) -> "Axes":
        return cls(reviews["user_id"].unique().sort(), items)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.users), len(self.items)

    def rows(self, pairs: pl.DataFrame) -> tuple[Rows, Rows]:
        return rows_of(pairs["user_id"], self.users), rows_of(pairs["item_id"], self.items["item_id"])

    def matrix(self, pairs: pl.DataFrame) -> Matrix:
        return incidence(*self.rows(pairs), self.shape)

    def likes(self, reviews: pl.DataFrame) -> Matrix:
        return self.matrix(reviews.filter("liked"))

    def reviewed(self, reviews: pl.DataFrame) -> Matrix:
        """Every edition of everything that each user has reviewed, liked or not."""
        return self.matrix(reviews) @ self._works @ self._works.T

    @cached_property
    def _works(self) -> Matrix:
        works = self.items["work_id"].unique(maintain_order=True)
        count = len(self.items)
        return incidence(np.arange(count), rows_of(self.items["work_id"], works), (count, len(works)))
