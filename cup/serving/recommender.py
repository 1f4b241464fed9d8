"""Recommendations from the published model, for the command line, Python programs and the server alike."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.lake.published import published_model
from cup.progress import track
from cup.ranking.bm25 import SHORTLIST, queries_of
from cup.ranking.pairs import rows_of
from cup.ranking.top_k import blocks, mask, top_k
from cup.ranking.vectors import Floats, Matrix, Rows, Vectors
from cup.serving.bundle import Bundle
from cup.serving.filters import Filters
from cup.serving.lists import best_items

RECOMMENDATIONS = pl.Schema(
    {"user_id": pl.String(), "item_id": pl.String(), "rank": pl.Int32(), "score": pl.Float32(), "title": pl.String()}
)


@dataclass(frozen=True)
class Profile:
    user_id: str
    text: str
    """One line for each chunk."""
    tokens: int
    pieces: pl.DataFrame
    """(text, item_id, source, title): where each piece came from."""
    reviews: pl.DataFrame


class Recommender:
    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle

    @classmethod
    def open(cls, lake: str | Path | None = None) -> Self:
        """The model that is published now. It goes on answering when a newer one is published."""
        store = Lake(lake)
        return cls(Bundle(store, published_model(store)))

    @property
    def users(self) -> pl.Series:
        return self.bundle.axes.users

    def recommend(
        self,
        users: str | Iterable[str] | None = None,
        k: int = 10,
        *,
        like: str | None = None,
        query: str | None = None,
        **filters: Any,
    ) -> pl.DataFrame:
        """Up to k items for one user, several, or by default all. `filters` are the fields of `Filters`.

        With `like` (an item id) or `query`, only the 100 best search matches are ranked.
        """
        ids = self.users if users is None else self._ids(users)
        rows = self._rows(ids)
        vectors, reviewed = self.bundle.user_vectors[rows], self.bundle.reviewed[rows]
        lists = self._lists(ids, vectors, reviewed, k, self._matches(like, query), Filters(**filters))
        return pl.concat([RECOMMENDATIONS.to_frame(), *lists])

    def profile(self, user: str) -> Profile:
        self._rows(self._ids(user))
        chunks, titles = (self.bundle.rows_of_user("profiles", user), self.bundle.items.select("item_id", "title"))
        pieces = chunks["pieces"].explode().drop_nulls().struct.unnest()
        pieces, reviews = (
            table.join(titles, on="item_id", how="left", maintain_order="left")
            for table in (pieces, self.bundle.rows_of_user("reviews", user))
        )
        return Profile(user, "\n".join(chunks["text"]), int(chunks["tokens"].sum()), pieces, reviews)

    def _ids(self, users: str | Iterable[str]) -> pl.Series:
        listed = [users] if isinstance(users, str | int) else users
        return pl.Series("user_id", list(dict.fromkeys(map(str, listed))), dtype=pl.String)

    def _rows(self, ids: pl.Series) -> Rows:
        rows = rows_of(ids, self.users)
        if (rows < 0).any():
            raise CupError(
                f"There is no user {ids[int(rows.argmin())]!r} in the model. Ids look like {self.users[0]!r}."
            )
        return rows

    def _matches(self, like: str | None, query: str | None) -> Floats | None:
        """Each item's BM25 score, or minus infinity if it is no match."""
        if like is None:
            return None if query is None else self.bundle.index.scores(pl.Series([query]))[0]
        if query is not None:
            raise CupError("Give an item to be like or a query, not both.")
        items = self.bundle.items
        example = items.filter(item_id=like)
        if example.is_empty():
            raise CupError(f"There is no item {like!r} in the catalogue. Ids look like {items['item_id'][0]!r}.")
        matches: Floats = self.bundle.index.scores(queries_of(example))[0]
        matches[(items["work_id"] == example["work_id"][0]).to_numpy()] = -np.inf
        return matches

    def _lists(
        self, ids: pl.Series, users: Vectors, reviewed: Matrix, k: int, matches: Floats | None, filters: Filters
    ) -> Iterator[pl.DataFrame]:
        if k < 1:
            raise CupError("k must be at least 1.")
        items, vectors = self.bundle.items, self.bundle.item_vectors
        allowed = filters.allowed(items)
        if matches is not None:
            # Enough matches that every user has a full shortlist once their own items are gone.
            matches = matches if allowed is None else np.where(allowed, matches, -np.inf)
            _, columns = top_k(matches[None], SHORTLIST + np.diff(reviewed.indptr).max(initial=0))
        else:
            columns = None if allowed is None else np.flatnonzero(allowed)
        if columns is not None:
            items, vectors, reviewed = items[columns], vectors[columns], reviewed[:, columns]
        for block in track(list(blocks(len(ids), len(items))), "recommending"):
            scores = mask(users[block].scores(vectors), reviewed[block])
            if matches is not None:
                scores[np.isfinite(scores).cumsum(axis=1) > SHORTLIST] = -np.inf
            best = best_items(scores, items, k, filters.per_author)
            named = best.hstack(items.select("item_id", "title")[best["column"]])
            yield named.with_columns(user_id=ids[block].gather(best["row"])).select(RECOMMENDATIONS.names())
