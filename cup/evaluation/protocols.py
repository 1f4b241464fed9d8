"""Ranks held-out likes against the items that each protocol sets beside them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from cup.ranking.bm25 import SearchIndex, queries_of
from cup.ranking.pairs import Axes, incidence, rows_of
from cup.ranking.top_k import blocks, mask, places, top_k
from cup.ranking.vectors import Matrix, Rows, Vectors
from cup.threads import in_threads

RIVALS = 100
LIST_LENGTH = 10


@dataclass(frozen=True)
class Ranked:
    likes: pl.DataFrame
    """(user_id, item_id, rank), where 1 is best."""
    coverage: float | None = None
    """The share of the candidates that is in anybody's top ten."""


class Exam:
    """The held-out likes of one part, and what is ranked against them: the same for every model."""

    def __init__(self, axes: Axes, known: pl.DataFrame, held_out: pl.DataFrame, seed: int) -> None:
        """`axes` are the vectors' rows. `known` reviews never come back in a list; `held_out` ones are sought."""
        likes = held_out.filter("liked", "evaluated").select("user_id", "item_id").sort("user_id", "item_id")
        self.likes, self._seed = likes, seed
        self._axes = Axes.of(likes, axes.items)
        self._vector_rows = rows_of(self._axes.users, axes.users)
        self._users, self._items = self._axes.rows(likes)
        self._known = self._axes.reviewed(known)
        self._own = self._known + self._axes.reviewed(held_out)
        # Ties go by a random order of the items, which each user enters at a random place. With one order for all, a
        # model that scores them alike would look good whenever a much-liked item happened to come first.
        random = np.random.default_rng(seed)
        self._order, self._entries = random.permutation(len(axes.items)), random.random(len(self._axes.users))

    def among(self, candidates: Rows, users: Vectors, items: Vectors) -> Ranked:
        """One list for each user, over all the candidates. Only likes of candidates are ranked."""
        candidates = candidates[self._order[candidates].argsort()]
        column_of = np.full(len(items), -1)
        column_of[candidates] = np.arange(len(candidates))
        counted = np.flatnonzero(column_of[self._items] >= 0)
        owners, columns = self._users[counted], column_of[self._items[counted]]
        users, items, known = users[self._vector_rows], items[candidates], self._known[:, candidates]
        ranks, listed = np.zeros(len(counted), np.int64), np.zeros(len(candidates), bool)

        def rank(block: slice) -> None:
            scores = mask(users[block].scores(items), known[block])
            listed[top_k(scores, LIST_LENGTH)[1]] = True
            for like in range(*np.searchsorted(owners, [block.start, block.stop])):
                row, column = scores[owners[like] - block.start], columns[like]
                tied = np.flatnonzero(row == row[column])
                ahead = (tied.searchsorted(column) + int(self._entries[owners[like]] * len(tied))) % len(tied)
                ranks[like] = np.count_nonzero(row > row[column]) + ahead + 1

        list(in_threads(rank, blocks(len(users), len(candidates))))
        return Ranked(self.likes[counted].with_columns(rank=ranks), float(listed.mean()) if len(listed) else None)

    def full(self, users: Vectors, items: Vectors) -> Ranked:
        return self.among(np.arange(len(items)), users, items)

    def against(self, rivals: Matrix, users: Vectors, items: Vectors) -> Ranked:
        """A short list for each like: itself and its row of `rivals`."""
        users = users[self._vector_rows]

        def rank(block: slice) -> Rows:
            """Each user is scored once, for all of their likes."""
            own = slice(*np.searchsorted(self._users, [block.start, block.stop]))
            scores, owners = users[block].scores(items), self._users[own] - block.start
            likes, others = rivals[own].nonzero()
            margin = scores[owners[likes], others] - scores[owners, self._items[own]][likes]
            ahead, tied = (np.bincount(likes[found], minlength=len(owners)) for found in (margin > 0, margin == 0))
            ranks: Rows = 1 + ahead + (self._entries[self._users[own]] * (tied + 1)).astype(np.int64)
            return ranks

        return Ranked(self.likes.with_columns(rank=np.concatenate([*in_threads(rank, blocks(len(users), len(items)))])))

    @cached_property
    def uniform_rivals(self) -> Matrix:
        """For each like, 100 distinct items that are not the user's, or all that there are."""
        random, count = np.random.default_rng([self._seed, 1]), len(self._axes.items)
        own = self._own[self._users]
        sizes = np.minimum(RIVALS + np.diff(own.indptr), count)
        drawn = np.concatenate([random.choice(count, size, replace=False) for size in sizes])
        likes = np.repeat(np.arange(len(sizes)), sizes)
        free = own[likes, drawn] == 0
        likes, drawn = likes[free], drawn[free]
        first = places(likes) < RIVALS
        return incidence(likes[first], drawn[first], own.shape)

    def search_rivals(self, index: SearchIndex) -> Matrix:
        """For each like, the 100 best BM25 matches of its item that are not the user's."""
        own = self._own[self._users]
        return incidence(*index.shortlists(queries_of(self._axes.items).gather(self._items), own, RIVALS), own.shape)


Protocol = Callable[[Vectors, Vectors], Ranked]
