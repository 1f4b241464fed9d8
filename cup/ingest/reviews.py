"""From a file's cells to reviews: cleaning each row, then keeping one review for each user and work."""

import polars as pl

from cup.ingest.cells import as_id, id_problem, quoted
from cup.ingest.layout import Source
from cup.ingest.ratings import Ratings
from cup.ingest.text import clean_text, with_headline
from cup.ingest.times import Times

UNKNOWN_ITEM = "unknown item"


class ReviewCleaner:
    """Turns one source's batches into user_id, item_id, number, thumb, text, timestamp, line and problem."""

    def __init__(self, source: Source, ratings: Ratings) -> None:
        self._source, self._ratings, self._times = source, ratings, Times(source, ratings.settings)
        self._only_thumbs = not source.fields.get("rating") and bool(source.fields.get("thumb"))
        self._only_thumbs &= "rating" not in ratings.settings.review_columns

    def clean(self, rows: pl.DataFrame) -> pl.DataFrame:
        rows = rows.with_columns(user_id=as_id("user_id"), item_id=as_id("item_id"))
        # A row with no ids, such as one of totals, says nothing about the scale.
        has_ids = pl.col("user_id").is_not_null() & pl.col("item_id").is_not_null()
        rows = rows.with_columns(rating=pl.when(has_ids).then("thumb" if self._only_thumbs else "rating"))
        rating = self._ratings.read(rows, self._source.name, self._only_thumbs)
        times, bad_time = self._times.read(rows["timestamp"])
        text = clean_text(rows["text"])
        if self._source.fields.get("headline"):
            text = with_headline(clean_text(rows["headline"]), text)
        unreadable = [
            (rating["unreadable"], pl.format("unreadable rating {}", quoted("rating"))),
            (bad_time, pl.format("unreadable time {} (see ingest.time_format)", quoted("timestamp"))),
        ]
        reasons = [pl.when(found).then(reason) for found, reason in unreadable if found.any()]
        return rows.select(
            "line",
            "user_id",
            "item_id",
            problem=pl.coalesce("problem", id_problem("user_id"), id_problem("item_id"), *reasons),
            number=rating["number"],
            thumb=rating["thumb"],
            text=text,
            timestamp=times,
        )


def latest(reviews: pl.DataFrame) -> pl.DataFrame:
    """One row for each user_id and work_id, sorted. Ties in time are settled by content, never by row order."""
    repeated = reviews.select(pl.struct("user_id", "work_id").is_duplicated()).to_series()
    if repeated.any():
        length = pl.col("text").str.len_bytes()
        ranked = reviews.filter(repeated).sort("timestamp", length, "rating", "liked", "text", "item_id")
        reviews = pl.concat([reviews.filter(~repeated), ranked.unique(["user_id", "work_id"], keep="last")])
    return reviews.sort("user_id", "item_id")
