"""Vectors for people and items that the published model has not seen. Only this part of serving needs torch."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from cup.model.encoder import Encoder
from cup.model.reader import Texts
from cup.model.states import States
from cup.profiles.items import item_texts
from cup.ranking.pairs import incidence, rows_of
from cup.ranking.vectors import Vectors
from cup.serving.catalogue import Catalogue
from cup.serving.persons import Person
from cup.settings import Settings
from cup.training.lessons import People
from cup.training.models import MODELS

ITEMS_PER_PASS = 2048


class Embedder:
    def __init__(self, encoder_folder: Path, saved: Callable[[str], Path], settings: Settings) -> None:
        self._encoder, self._settings = Encoder(encoder_folder), settings
        self._model = MODELS[settings.train.model].load(self._encoder, settings, saved)

    def users(self, variants: Sequence[Person], catalogue: Catalogue, vectors: Vectors) -> Vectors:
        """For one person, and for any versions of them that have some of the first one's reviews."""
        if (unedited := variants[0].unedited) is None:
            return self._users(variants, catalogue, vectors)
        # An edit is deliberate, so it counts for more than sentences that were picked from reviews.
        both = self._users(
            [*variants, *(replace(variant, chunks=unedited) for variant in variants)], catalogue, vectors
        )
        after, before, gain = both[: len(variants)], both[len(variants) :], self._model.edit_gain
        return Vectors(
            before.dense + gain * (after.dense - before.dense), before.sparse + gain * (after.sparse - before.sparse)
        )

    def _users(self, variants: Sequence[Person], catalogue: Catalogue, vectors: Vectors) -> Vectors:
        reviews = variants[0].reviews
        kept = [variant.reviews["item_id"] for variant in variants]
        owners = np.arange(len(kept)).repeat([len(ids) for ids in kept])
        states = self._states([chunk for one in variants for chunk in one.chunks], self._settings.profiles.budget)
        people = People(
            Texts(states, np.cumsum([0, *(len(variant.chunks) for variant in variants)])),
            pl.Series(["\n".join(variant.chunks) for variant in variants]),
            reviews.with_columns(row=catalogue.rows(reviews["item_id"])),
            incidence(owners, rows_of(pl.concat(kept), reviews["item_id"]), (len(kept), len(reviews))),
        )
        return self._model.users(people, catalogue.items, vectors)

    def items(self, items: pl.DataFrame) -> Vectors:
        def embed(part: pl.DataFrame) -> Vectors:
            states = self._states(item_texts(part).to_list(), self._settings.encode.item_tokens)
            return self._model.new_items(Texts.one_each(states), part)

        return Vectors.stacked([embed(part) for part in items.iter_slices(ITEMS_PER_PASS)])

    def _states(self, texts: list[str], max_tokens: int) -> list[States]:
        distinct = list(dict.fromkeys(texts))
        states = {distinct[row]: found for row, found in self._encoder.token_states(distinct, max_tokens)}
        return [states[text] for text in texts]
