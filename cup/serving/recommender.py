"""Recommendations from the published model, for the command line, Python programs and the server alike."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.lake.published import published_model
from cup.progress import track
from cup.ranking.bm25 import SHORTLIST, queries_of
from cup.ranking.top_k import blocks, mask, top_k
from cup.ranking.vectors import Floats, Matrix, Rows, Vectors
from cup.serving.bundle import Bundle, ExtendedBundle
from cup.serving.errors import NotFound
from cup.serving.evidence import EVIDENCE, evidence_for
from cup.serving.filters import Filters
from cup.serving.lists import best_items
from cup.serving.persons import Person, Profile
from cup.tables import REVIEWS
from cup.threads import in_threads

if TYPE_CHECKING:
    from cup.ingest.readers_files import ReaderReviews

NEWCOMER = "reader"
# Copying an item's vector costs about as much as scoring it this many times.
COST_OF_COPYING = 20
RECOMMENDATIONS = pl.Schema(
    {"user_id": pl.String(), "item_id": pl.String(), "rank": pl.Int32(), "score": pl.Float32(), "title": pl.String()}
)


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
        return self.bundle.users

    @property
    def items(self) -> pl.DataFrame:
        return self.bundle.catalogue.items

    def warm_up(self) -> None:
        """Loads every file and the encoder, so that no request has to."""
        self.recommend(self.users[0], query="warm", exclude_tags=["warm"])
        reviews = self.profile(self.users[0]).reviews
        self.profile_of(reviews.with_columns(liked=True, text=pl.lit("Warm words.")), "weighted-sentences")
        self.recommend_new("warm", reviews)

    def with_items(self, items: Any) -> Self:
        """A recommender that also offers the items of a file or frame. Known ids keep their trained form."""
        from cup.ingest.readers_files import read_items

        added = read_items(items, self.bundle.settings.ingest).join(self.items, on="item_id", how="anti")
        return type(self)(ExtendedBundle(self.bundle, added.sort("item_id"))) if len(added) else self

    def recommend(
        self,
        users: str | Iterable[str] | None = None,
        k: int = 10,
        *,
        like: str | None = None,
        query: str | None = None,
        evidence: bool = False,
        **filters: Any,
    ) -> pl.DataFrame:
        """Up to k items for one user, several, or by default all. `filters` are the fields of `Filters`.

        With `like` (an item id) or `query`, only the 100 best search matches are ranked.
        """
        ids = self.users if users is None else self._ids(users)
        rows = self._rows(ids)
        vectors, reviewed = self.bundle.user_vectors[rows], self.bundle.reviewed(rows)
        lists = self._lists(ids, vectors, reviewed, k, self._matches(like, query), Filters(**filters))
        return self._explained(lists, self._known_person) if evidence else lists

    def recommend_new(
        self,
        text: str | None = None,
        reviews: Any = None,
        k: int = 10,
        *,
        like: str | None = None,
        query: str | None = None,
        evidence: bool = False,
        **filters: Any,
    ) -> pl.DataFrame:
        """For somebody who describes their taste, or brings their reviews as a file or frame.

        Given both, the text takes the profile's place and the likes stay.
        """
        chosen, matches = Filters(**filters), self._matches(like, query)
        person = self._new_person(text, reviews)
        name, catalogue = pl.Series([*person.reviews["user_id"], NEWCOMER][:1]), self.bundle.catalogue
        reviewed = catalogue.editions_of(catalogue.named(person.reviews["item_id"]))
        lists = self._lists(name, self.bundle.embed([person]), reviewed, k, matches, chosen)
        return self._explained(lists, lambda _: person) if evidence else lists

    def read_reviews(self, reviews: Any) -> "ReaderReviews":
        """One person's reviews or Goodreads library, with how many of them are of known items."""
        from cup.ingest.readers_files import ReaderReviews, read_reader_reviews

        if isinstance(reviews, ReaderReviews):
            return reviews
        if isinstance(reviews, pl.DataFrame) and REVIEWS.items() <= reviews.schema.items():
            known = reviews.select(REVIEWS.names()).filter(self.bundle.catalogue.rows(reviews["item_id"]) >= 0)
            if known["user_id"].n_unique() == 1 and not known["item_id"].is_duplicated().any():
                return ReaderReviews(known, len(reviews), len(known))  # the model's own table, with its likes settled
        return read_reader_reviews(
            reviews, self.items, self.bundle.settings.ingest, self.bundle.artifact.details["rating_scale"]
        )

    def profile(self, user: str, method: str | None = None) -> Profile:
        """The one that the model reads, or the one that another light method makes of the same reviews."""
        self._rows(self._ids(user))
        reviews = self.bundle.rows_of_user("reviews", user)
        if method in (None, self.bundle.settings.profiles.method):
            return Profile.of(user, self.bundle.rows_of_user("profiles", user), reviews, self.bundle.catalogue)
        return Profile.of(user, self.bundle.profile_of(reviews, method), reviews, self.bundle.catalogue)

    def profile_of(self, reviews: Any, method: str | None = None) -> Profile:
        own = self.read_reviews(reviews).reviews
        return Profile.of(
            [*own["user_id"], NEWCOMER][0], self.bundle.profile_of(own, method), own, self.bundle.catalogue
        )

    def _known_person(self, user: str) -> Person:
        return Person.profiled(self.bundle.rows_of_user("profiles", user), self.bundle.rows_of_user("reviews", user))

    def _new_person(self, text: str | None, reviews: Any) -> Person:
        if reviews is None and not (text or "").strip():
            raise CupError("Give a text that describes the reader's taste, or their reviews.")
        own = REVIEWS.to_frame() if reviews is None else self.read_reviews(reviews).reviews
        if own.is_empty() and not (text or "").strip():
            raise CupError(f"None of the reviews is of a known item. Ids look like {self.items['item_id'][0]!r}.")
        if text is None:
            return Person.profiled(self.bundle.profile_of(own), own)
        person = Person.described(text, own, self.bundle.settings.profiles, self.bundle.tokenizer)
        return replace(person, unedited=self._unedited(own)) if len(own) else person

    def _unedited(self, reviews: pl.DataFrame) -> list[str] | None:
        """The profile of these reviews, unless it would take a costly method to make it."""
        from cup.profiles.build import LIGHT_METHODS

        if self.bundle.user_rows(reviews["user_id"].head(1))[0] >= 0:
            return self.bundle.rows_of_user("profiles", reviews["user_id"][0])["text"].to_list()
        is_light = self.bundle.settings.profiles.method in LIGHT_METHODS
        return self.bundle.profile_of(reviews)["text"].to_list() if is_light else None

    def _explained(self, lists: pl.DataFrame, person_of: Callable[[str], Person]) -> pl.DataFrame:
        found = [pl.Series("evidence", [], EVIDENCE)]
        for own in track(lists.partition_by("user_id"), "evidence"):
            found.append(evidence_for(person_of(own["user_id"][0]), own["item_id"], self.bundle))
        return lists.with_columns(pl.concat(found))

    def _ids(self, users: str | Iterable[str]) -> pl.Series:
        listed = [users] if isinstance(users, str | int) else users
        return pl.Series("user_id", list(dict.fromkeys(map(str, listed))), dtype=pl.String)

    def _rows(self, ids: pl.Series) -> Rows:
        rows = self.bundle.user_rows(ids)
        if (rows < 0).any():
            raise NotFound(
                f"There is no user {ids[int(rows.argmin())]!r} in the model. Ids look like {self.users[0]!r}."
            )
        return rows

    def _matches(self, like: str | None, query: str | None) -> Floats | None:
        """Each item's BM25 score, or minus infinity if it is no match."""
        if like is None:
            return None if query is None else self.bundle.index.scores(pl.Series([query]))[0]
        if query is not None:
            raise CupError("Give an item to be like or a query, not both.")
        catalogue = self.bundle.catalogue
        if not len(example := catalogue.named([like])):
            raise NotFound(f"There is no item {like!r} in the catalogue. Ids look like {self.items['item_id'][0]!r}.")
        matches: Floats = mask(
            self.bundle.index.scores(queries_of(self.items[example])), catalogue.editions_of(example)
        )[0]
        return matches

    def _lists(
        self, ids: pl.Series, users: Vectors, reviewed: Matrix, k: int, matches: Floats | None, filters: Filters
    ) -> pl.DataFrame:
        if k < 1:
            raise CupError("k must be at least 1.")
        items, vectors = self.items.select("item_id", "title", "work_id", "author"), self.bundle.item_vectors
        allowed = filters.allowed(self.bundle.catalogue)
        columns: Rows = np.flatnonzero(allowed)
        if matches is not None:
            # Enough matches that every user has a full shortlist once their own items are gone.
            reach = SHORTLIST + np.diff(reviewed.indptr).max(initial=0)
            _, columns = top_k(np.where(allowed, matches, -np.inf)[None], reach)
        barred = np.flatnonzero(~allowed)
        if matches is not None or len(barred) * len(ids) > COST_OF_COPYING * len(columns):
            items, vectors, reviewed, barred = items[columns], vectors[columns], reviewed[:, columns], barred[:0]

        def lists_of(block: slice) -> pl.DataFrame:
            scores = mask(users[block].scores(vectors), reviewed[block])
            scores[:, barred] = -np.inf
            if matches is not None:
                scores[np.isfinite(scores).cumsum(axis=1) > SHORTLIST] = -np.inf
            best = best_items(scores, items, min(k, len(self.items)), filters.per_author)
            named = best.hstack(items.select("item_id", "title")[best["column"]])
            return named.with_columns(user_id=ids[block].gather(best["row"])).select(RECOMMENDATIONS.names())

        parts = list(blocks(len(ids), len(items)))
        return pl.concat([RECOMMENDATIONS.to_frame(), *track(in_threads(lists_of, parts), "recommending", len(parts))])
