"""What a model is trained on, and what comes of it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import polars as pl

from cup.model.encoder import Encoder
from cup.model.pools import Pools
from cup.model.reader import Texts
from cup.ranking.pairs import Axes
from cup.ranking.vectors import Matrix, Vectors


@dataclass(frozen=True)
class People:
    """Users as a model reads them, in training and in serving alike."""

    profiles: Texts
    texts: pl.Series
    """Each one's profile, with its chunks joined."""
    reviews: pl.DataFrame
    """With the column `row`: the item's place in the catalogue."""
    wrote: Matrix
    """people x reviews"""


@dataclass(frozen=True)
class Lessons:
    """All that training may see."""

    encoder: Encoder
    axes: Axes
    people: People
    item_texts: Texts
    pools: Pools
    validation: pl.DataFrame | None
    """Pairs without their text; none in the refit."""


class Model(Protocol):
    @property
    def edit_gain(self) -> float:
        """What a change to a profile is multiplied by, to count as much as the user's reviewed items."""

    def users(self, people: People, items: pl.DataFrame, vectors: Vectors) -> Vectors:
        """`items` and `vectors` are the catalogue's."""

    def new_items(self, texts: Texts, items: pl.DataFrame) -> Vectors: ...

    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class Fitted:
    model: Model
    items: Vectors
    history: list[dict[str, Any]]
    details: dict[str, Any]


def people_of(axes: Axes, reviews: pl.DataFrame, profiles: pl.DataFrame, chunks: Texts) -> People:
    """`chunks` has one text for each row of `profiles`."""
    users, rows = axes.rows(reviews)
    wrote = Matrix((np.ones(len(users), np.float32), (users, np.arange(len(users)))), (len(axes.users), len(users)))
    texts = profiles.group_by("user_id", maintain_order=True).agg(pl.col("text").str.join("\n"))["text"]
    starts = np.append(np.flatnonzero(profiles["chunk"] == 0), len(profiles))
    return People(replace(chunks, starts=starts), texts, reviews.with_columns(row=rows), wrote)
