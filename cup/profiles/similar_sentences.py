"""Similar Sentences: the sentences closest in meaning to the item's description, taken from each item in turn."""

import logging
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from cup.lake.text_cache import Value
from cup.model.checkpoints import Checkpoint, locate_encoder
from cup.profiles.items import title_and_tags
from cup.profiles.method import Material, Method
from cup.profiles.sentences import review_sentences, split_sentences
from cup.profiles.weighted_sentences import FULL_SENTENCE_WORDS
from cup.progress import track

if TYPE_CHECKING:
    from cup.model.encoder import Encoder
    from cup.model.top_layer import TopLayer

SENTENCE_TOKENS = 128
SENTENCES_PER_PASS = 256


def propose(material: Material) -> pl.DataFrame:
    found = review_sentences(material.likes, material.settings)
    sentences = found.table.with_row_index("sentence")
    similarity = _similarity(sentences, _descriptions(material), material)
    if material.settings.tidy:  # or a bare title, which the description repeats, would beat any real remark
        similarity *= np.where(similarity > 0, np.minimum(found.words.counts / FULL_SENTENCE_WORDS, 1), 1)
    turn = pl.Series(similarity).rank("ordinal", descending=True)
    ranked = sentences.with_columns(turn=turn).with_columns(pl.col("turn").rank("ordinal").over("user_id", "item_id"))
    return ranked.sort("turn", "sentence")


def _descriptions(material: Material) -> pl.DataFrame:
    """(item_id, text) for each sentence. An item with no description has its title and tags."""
    description = pl.col("description").str.strip_chars().replace("", None)
    described = material.liked_items().select("item_id", text=pl.coalesce(description, title_and_tags()))
    return split_sentences(described, material.settings.language)


def _similarity(sentences: pl.DataFrame, descriptions: pl.DataFrame, material: Material) -> np.ndarray:
    """Each review sentence's cosine with the nearest sentence of its own item."""
    needed = sentences.select("user_id", "item_id").unique().join(descriptions, on="item_id")
    vectors = _vectors(pl.concat(rows.select("user_id", "text") for rows in (sentences, needed)), material)

    def stacked(texts: list[str]) -> np.ndarray:
        return np.stack([vectors[text] for text in texts]).view(np.float16).astype(np.float64)  # sums are then exact

    own = sentences.group_by("item_id").agg("sentence", "text")
    described = descriptions.group_by("item_id").agg(description="text")
    similarity = np.zeros(len(sentences))
    for _, rows, of_reviews, of_item in own.join(described, on="item_id").iter_rows():
        similarity[rows] = (stacked(of_reviews) @ stacked(of_item).T).max(axis=1)
    return similarity


def _vectors(rows: pl.DataFrame, material: Material) -> dict[str, Value]:
    """Unit vectors in half precision, pooled by the mean as Sentence-BERT does."""
    workshop = material.workshop
    checkpoint = workshop.checkpoint(material.settings, "sentence_model", locate_encoder)

    def compute(missing: list[str]) -> Iterator[tuple[str, bytes]]:
        from torch.nn.functional import normalize

        if workshop.lake:
            logging.getLogger("cup").info(f"similar-sentences: {len(missing):,} sentences to embed.")
        workshop.spent["sentences_embedded"] += len(missing)
        encoder, top = _model(checkpoint)
        found = iter(track(encoder.token_states(missing, SENTENCE_TOKENS), "embedding sentences", len(missing)))
        while batch := dict(islice(found, SENTENCES_PER_PASS)):
            vectors = normalize(top(list(batch.values()), "mean")).half().cpu().numpy()
            yield from ((missing[row], vector.tobytes()) for row, vector in zip(batch, vectors, strict=True))

    return workshop.fetch("sentences", {"revision": checkpoint.revision, "cut": SENTENCE_TOKENS}, rows, compute)


@lru_cache(maxsize=1)
def _model(checkpoint: Checkpoint) -> tuple["Encoder", "TopLayer"]:
    from cup.model.encoder import Encoder

    encoder = Encoder(checkpoint.folder)
    return encoder, encoder.top_layer().requires_grad_(False)


METHOD = Method(propose, models={"sentence_model": locate_encoder})
