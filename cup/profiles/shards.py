"""Divides users into shards that are built apart, so that memory does not grow with their number."""

from collections import Counter
from dataclasses import dataclass

import polars as pl
from tokenizers import Tokenizer

from cup.profiles.build import METHODS, build_profiles
from cup.profiles.workshop import Workshop
from cup.settings.profiles import ProfileSettings

SHARD_BYTES = 32 * 2**20
# A model's results are cached when its shard ends, so this is also the most that a crash can lose.
MODEL_SHARD_BYTES = 2**20
# About what a review with no text costs: its item's title and tags.
BYTES_PER_REVIEW = 100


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
        profiles = build_profiles(self.reviews, self.items, settings, tokenizer, workshop)
        return Made(profiles, workshop.rests_on, workshop.spent, workshop.unfinished)


def shards_of(reviews: pl.DataFrame, items: pl.DataFrame, settings: ProfileSettings) -> list[Shard]:
    """`reviews` are sorted by user. A remote method has one shard, since its estimate, rate and cap are the stage's."""
    method = METHODS[settings.method]
    size = pl.col("text").str.len_bytes().cast(pl.Int64) + BYTES_PER_REVIEW
    before = reviews.select("user_id", bytes=size.cum_sum() - size).select(pl.col("bytes").first().over("user_id"))
    numbers = before["bytes"] * (not method.remote) // (MODEL_SHARD_BYTES if method.models else SHARD_BYTES)
    lengths = numbers.rle().struct["len"]
    parts = [reviews.slice(end - length, length) for length, end in zip(lengths, lengths.cum_sum(), strict=True)]
    rows = items.select("item_id").with_row_index()
    return [Shard(part, items[rows.join(part, on="item_id", how="semi")["index"].sort()]) for part in parts]
