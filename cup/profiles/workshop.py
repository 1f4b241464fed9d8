"""What the costly methods work with: pretrained models, the lake's text cache and an account of their spending."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl

from cup.errors import CupError
from cup.hashing import hash_text
from cup.lake.lake import Lake
from cup.lake.text_cache import Compute, TextCache, Value
from cup.model.checkpoints import Checkpoint
from cup.settings.profiles import ProfileSettings

Locate = Callable[[str], Checkpoint]

RESTS_ON = pl.Schema({"user_id": pl.String(), "cache": pl.String(), "hash": pl.String()})


@dataclass
class Workshop:
    """One for each shard of users."""

    lake: Lake | None = None
    """Without one, nothing is cached or written."""
    revisions: Mapping[str, str] = field(default_factory=dict)
    """The revisions in the stage's key, by `profiles.setting`."""
    spent: Counter[str] = field(default_factory=Counter)
    """Work that the cache did not save, for the manifest."""
    rests_on: pl.DataFrame = field(default_factory=RESTS_ON.to_frame)
    """The cached texts that each user's profile was made from."""
    unfinished: set[str] = field(default_factory=set)
    """Users whose profiles are stopgaps, which the next run must not reuse."""

    def checkpoint(self, settings: ProfileSettings, setting: str, locate: Locate) -> Checkpoint:
        name = getattr(settings, setting)
        checkpoint = locate(name) if self.lake else _located(locate, name)
        self.check(setting, checkpoint.revision)
        return checkpoint

    def check(self, setting: str, revision: str) -> None:
        if self.revisions.get(f"profiles.{setting}", revision) != revision:
            raise CupError(f"The files of profiles.{setting} changed during the run. Run again.")

    def fetch(self, kind: str, processor: dict[str, Any], rows: pl.DataFrame, compute: Compute) -> dict[str, Value]:
        """The value of each text in rows of (user_id, text), computed at most once."""
        texts = rows["text"].unique().sort().to_list()
        if self.lake is None:
            return {text: np.frombuffer(value, np.uint8) for text, value in compute(texts)} if texts else {}
        cache = TextCache(self.lake, kind, processor)
        self.note(cache, rows)
        return dict(zip(texts, cache.fetch(texts, compute), strict=True))

    def note(self, cache: TextCache, rows: pl.DataFrame) -> None:
        """Records that the users of (user_id, text) need those texts to stay in the cache."""
        hashes = pl.Series([hash_text(text) for text in rows["text"]], dtype=pl.String)
        self.rests_on = pl.concat([self.rests_on, rows.select("user_id", cache=pl.lit(cache.stage), hash=hashes)])


@lru_cache(maxsize=4)
def _located(locate: Locate, name: str) -> Checkpoint:
    """A server builds a profile for each request, and must not hash a model's folder each time."""
    return locate(name)
