"""The settings that keep only some users."""

from collections.abc import Iterable

import polars as pl

from cup.errors import CupError
from cup.hashing import draw
from cup.settings.ingest import IngestSettings


def selects_users(settings: IngestSettings) -> bool:
    return bool(settings.min_likes or settings.text_rich_users or settings.sample_users)


def drops_items(settings: IngestSettings) -> bool:
    if settings.unreviewed_items == "auto":
        return bool(settings.text_rich_users or settings.sample_users)
    return settings.unreviewed_items == "drop"


def chosen_users(parts: Iterable[pl.DataFrame], settings: IngestSettings) -> pl.Series:
    """Of those with enough likes the text-rich, and of those a sample. Each part holds all of its users' reviews."""
    users = pl.DataFrame(schema={"user_id": pl.String, "length": pl.Float64})
    for reviews in parts:
        found = reviews.group_by("user_id").agg(
            likes=pl.col("liked").sum(), length=pl.col("text").str.len_chars().mean()
        )
        users = pl.concat([users, found.filter(pl.col("likes") >= settings.min_likes).drop("likes")])
    if users.is_empty() and settings.min_likes:
        raise CupError(f"There are no usable users: nobody has {settings.min_likes} likes. Lower ingest.min_likes.")
    if settings.text_rich_users:
        users = users.bottom_k(settings.text_rich_users, by=[-pl.col("length"), "user_id"])
    if settings.sample_users:
        lots = pl.Series(draw(users["user_id"], settings.sample_seed, "ingest sample"), dtype=pl.Float64)
        users = users.with_columns(lot=lots).bottom_k(settings.sample_users, by=["lot", "user_id"])
    return users["user_id"]
