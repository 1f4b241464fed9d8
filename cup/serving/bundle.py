"""The files of a published model, each read and checked when first needed."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

import polars as pl
from tokenizers import Tokenizer

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.model.tokenizer import load_tokenizer
from cup.ranking.bm25 import SearchIndex, documents_of
from cup.ranking.pairs import Lookup
from cup.ranking.vectors import Matrix, Rows, Vectors
from cup.serving.catalogue import Catalogue
from cup.serving.persons import Person
from cup.settings import Settings

if TYPE_CHECKING:
    from cup.serving.embedder import Embedder

# Building a model changes settings of the whole process for a moment.
_LOADING = Lock()


class Bundle:
    def __init__(self, lake: Lake, artifact: Artifact) -> None:
        self.lake, self.artifact = lake, artifact
        self.path = partial(lake.path, artifact)

    @cached_property
    def settings(self) -> Settings:
        return Settings.model_validate(self.artifact.details["settings"])

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.lake.table(self.artifact, "items"))

    @cached_property
    def users(self) -> pl.Series:
        return self.lake.table(self.artifact, "users")["user_id"]

    @cached_property
    def user_rows(self) -> Lookup:
        return Lookup(self.users)

    def reviewed(self, users: Rows) -> Matrix:
        """Every edition of everything that these users have reviewed."""
        own = self._reviewed[users]
        own.resize(len(users), len(self.catalogue))
        return self.catalogue.editions(own)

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

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return load_tokenizer(self.path("encoder/tokenizer.json").parent)

    @cached_property
    def embedder(self) -> "Embedder":
        with _LOADING:
            from cup.serving.embedder import Embedder

            return Embedder(self.encoder_folder, self.path, self.settings)

    def embed(self, variants: Sequence[Person]) -> Vectors:
        return self.embedder.users(variants, self.catalogue, self.item_vectors)

    def profile_of(self, reviews: pl.DataFrame, method: str | None = None) -> pl.DataFrame:
        """Rows of a profiles table, by the model's own method or by a light one."""
        from cup.profiles.build import LIGHT_METHODS, build_profiles
        from cup.profiles.portable import with_kept_sources

        settings = with_kept_sources(self.settings.profiles, self.lake, self.artifact)
        if method not in (None, settings.method, *LIGHT_METHODS):
            raise CupError(f"The method {method!r} cannot be used here. Use one of: {', '.join(LIGHT_METHODS)}.")
        chosen = settings.model_copy(update={"method": method or settings.method})
        items = self.catalogue.items[self.catalogue.named(reviews["item_id"])]
        return build_profiles(reviews, items, chosen, self.tokenizer)

    def rows_of_user(self, table: str, user: str) -> pl.DataFrame:
        return pl.scan_parquet(self.path(f"{table}.parquet"), glob=False).filter(user_id=user).collect()

    @cached_property
    def _reviewed(self) -> Matrix:
        return Vectors.load(self.path("reviewed.safetensors")).sparse


class ExtendedBundle(Bundle):
    """A published model with more items, which follow its own."""

    def __init__(self, base: Bundle, added: pl.DataFrame) -> None:
        super().__init__(base.lake, base.artifact)
        self.users, self.user_vectors, self._reviewed = base.users, base.user_vectors, base._reviewed
        self.embedder, self.catalogue = base.embedder, Catalogue(pl.concat([base.catalogue.items, added]))
        self.item_vectors = Vectors.stacked([base.item_vectors, base.embedder.items(added)])

    @cached_property
    def index(self) -> SearchIndex:
        return SearchIndex.build(documents_of(self.catalogue.items))
