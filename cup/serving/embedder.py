"""Vectors for people and items that the published model has not seen. Only this part of serving needs torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.torch import load_file

from cup.model.encoder import Encoder
from cup.model.pairwise import PairwiseTowers
from cup.model.reader import Reader, Texts
from cup.profiles.items import item_texts
from cup.ranking.vectors import Vectors
from cup.serving.persons import Person
from cup.settings import Settings
from cup.training.fit import embed


class Embedder:
    def __init__(self, encoder_folder: Path, weights: Path, settings: Settings) -> None:
        self._encoder, self._settings = Encoder(encoder_folder), settings
        self._towers = PairwiseTowers(self._encoder.top_layer(), settings.train).to(self._encoder.device)
        self._towers.load_state_dict(load_file(weights))

    def users(self, people: Sequence[Person]) -> Vectors:
        chunks = [chunk for person in people for chunk in person.chunks]
        starts = np.cumsum([0, *(len(person.chunks) for person in people)])
        reader = self._reader(chunks, starts, self._settings.profiles.budget)
        return Vectors.of(embed(lambda rows: self._towers.users(reader, rows), np.arange(len(people))))

    def items(self, items: pl.DataFrame) -> Vectors:
        reader = self._reader(item_texts(items).to_list(), np.arange(len(items) + 1), self._settings.encode.item_tokens)
        return Vectors.of(embed(lambda rows: self._towers.items(reader, rows), np.arange(len(items))))

    def _reader(self, texts: list[str], starts: np.ndarray, max_tokens: int) -> Reader:
        distinct = list(dict.fromkeys(texts))
        states = {distinct[row]: found for row, found in self._encoder.token_states(distinct, max_tokens)}
        return Reader(self._towers.top, Texts([states[text] for text in texts], starts), self._settings.train.pooling)
