"""The files of a published model, each read and checked when first needed."""

from functools import cached_property, partial
from pathlib import Path

import polars as pl

from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.ranking.bm25 import SearchIndex
from cup.ranking.pairs import Axes
from cup.ranking.vectors import Matrix, Vectors
from cup.settings import Settings


class Bundle:
    def __init__(self, lake: Lake, artifact: Artifact) -> None:
        self.lake, self.artifact = lake, artifact
        self.path = partial(lake.path, artifact)

    @cached_property
    def settings(self) -> Settings:
        return Settings.model_validate(self.artifact.details["settings"])

    @cached_property
    def items(self) -> pl.DataFrame:
        return self.lake.table(self.artifact, "items")

    @cached_property
    def axes(self) -> Axes:
        return Axes.of(self._pairs, self.items)

    @cached_property
    def reviewed(self) -> Matrix:
        return self.axes.reviewed(self._pairs)

    @cached_property
    def user_vectors(self) -> Vectors:
        return Vectors.load(self.path("user_vectors.safetensors"))

    @cached_property
    def item_vectors(self) -> Vectors:
        return Vectors.load(self.path("item_vectors.safetensors"))

    @cached_property
    def index(self) -> SearchIndex:
        return SearchIndex.load(self.path)

    @cached_property
    def encoder_folder(self) -> Path:
        return [self.path(name) for name in self.artifact.files if name.startswith("encoder/")][0].parent  # noqa: RUF015

    def rows_of_user(self, table: str, user: str) -> pl.DataFrame:
        return pl.scan_parquet(self.path(f"{table}.parquet"), glob=False).filter(user_id=user).collect()

    @cached_property
    def _pairs(self) -> pl.DataFrame:
        return self.lake.table(self.artifact, "reviews", ["user_id", "item_id"])
