"""Divides users into shards that are built apart, so that memory does not grow with their number."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import partial

import polars as pl
from tokenizers import Tokenizer

from cup.profiles.build import LIGHT_METHODS, METHODS, build_profiles
from cup.profiles.workshop import Workshop
from cup.settings.profiles import ProfileSettings
from cup.threads import in_threads, thread_count

SHARD_BYTES = 32 * 2**20
# A model's results are cached when its shard ends, so small shards lose little in a crash. But each one searches the
# whole cache, so their number must not grow with the data.
MODEL_SHARD_BYTES, MOST_MODEL_SHARDS = 2**20, 64
# About what a review with no text costs: its item's title and tags.
BYTES_PER_REVIEW = 100
LEAST_THREAD_BYTES = 2**20


@dataclass(frozen=True)
class Made:
    """Some users' profiles, and what it took to make them."""

    profiles: pl.DataFrame
    rests_on: pl.DataFrame
    spent: Counter[str]
    unfinished: set[str]


class Shard:
    """Whole users' reviews, and their items. Not a dataclass, which Prefect would search for futures."""

    def __init__(self, reviews: pl.DataFrame, items: pl.DataFrame) -> None:
        self.reviews, self.items = reviews, items

    def build(self, settings: ProfileSettings, tokenizer: Tokenizer, workshop: Workshop) -> Made:
        threads = thread_count() if settings.method in LIGHT_METHODS else 1
        parts = _divided(self.reviews, max(int(_sizes(self.reviews).sum()) / threads, LEAST_THREAD_BYTES))
        build = partial(build_profiles, items=self.items, settings=settings, tokenizer=tokenizer, workshop=workshop)
        profiles = pl.concat(in_threads(build, parts))
        return Made(profiles, workshop.rests_on, workshop.spent, workshop.unfinished)


def shards_of(reviews: pl.DataFrame, items: pl.DataFrame, settings: ProfileSettings) -> list[Shard]:
    """`reviews` are sorted by user. A remote method has one shard, since its estimate, rate and cap are the stage's."""
    method = METHODS[settings.method]
    size = max(int(_sizes(reviews).sum()) / MOST_MODEL_SHARDS, MODEL_SHARD_BYTES) if method.models else SHARD_BYTES
    parts = _divided(reviews, math.inf if method.remote else min(size, SHARD_BYTES))
    rows = items.select("item_id").with_row_index()
    return [Shard(part, items[rows.join(part, on="item_id", how="semi")["index"].sort()]) for part in parts]


def _divided(reviews: pl.DataFrame, size: float) -> list[pl.DataFrame]:
    """Runs of whole users, of about that many bytes."""
    sizes = _sizes(reviews)
    before = reviews.select("user_id", bytes=sizes.cum_sum() - sizes).select(pl.col("bytes").first().over("user_id"))
    lengths = (before["bytes"] / size).floor().rle().struct["len"]
    return [reviews.slice(end - length, length) for length, end in zip(lengths, lengths.cum_sum(), strict=True)]


def _sizes(reviews: pl.DataFrame) -> pl.Series:
    return reviews["text"].str.len_bytes().cast(pl.Int64) + BYTES_PER_REVIEW
