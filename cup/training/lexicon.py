"""The catalogue's words, tags and authors as numbered features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from cup.ranking.bm25 import documents_of
from cup.ranking.pairs import incidence, rows_of
from cup.ranking.terms import count_terms, document_frequencies, smooth_idf, tf_idf, unit_rows, vocabulary_of
from cup.ranking.top_k import strongest
from cup.ranking.vectors import Floats, Matrix

WORDS_PER_TEXT, MOST_LEARNED = 64, 100_000
TAG_WEIGHT, AUTHOR_WEIGHT = 2.0, 0.5
# Rarer terms still match each other directly, but get no vector.
LEAST_ITEMS_TO_LEARN = 3
REVIEWS_PER_ITEM, CHARACTERS_PER_TEXT, ITEMS_PER_BLOCK = 50, 10_000, 4096


@dataclass(frozen=True)
class Described:
    """items x terms"""

    words: Matrix
    authors: Matrix
    learned: Matrix
    """Words, tags and authors, over the learned terms alone."""


@dataclass(frozen=True)
class Lexicon:
    table: pl.DataFrame
    """(term, idf), with the learned terms first. A tag starts with # and an author with @, as no word can."""
    learned: int

    @classmethod
    def of(cls, items: pl.DataFrame) -> Self:
        labels = pl.concat(_labels(items, mark)["term"] for mark in "#@").unique().sort()
        terms = pl.concat([vocabulary_of(_documents(items)), labels])
        words, tags, authors = _counts(items, terms)
        counts = words + tags + authors
        uses = document_frequencies(counts)
        order = np.argsort(-uses, kind="stable")
        table = pl.DataFrame({"term": terms, "idf": smooth_idf(counts)})[order].rechunk()
        return cls(table, min(int((uses >= LEAST_ITEMS_TO_LEARN).sum()), MOST_LEARNED))

    def __len__(self) -> int:
        return len(self.table)

    def describe(self, items: pl.DataFrame) -> Described:
        words, tags, authors = (tf_idf(counts, self._idf) for counts in _counts(items, self.table["term"]))
        learned = self.learnable(words) + (TAG_WEIGHT * tags + AUTHOR_WEIGHT * authors)[:, : self.learned]
        return Described(strongest(words, WORDS_PER_TEXT), authors, learned)

    def words(self, texts: pl.Series) -> Matrix:
        return tf_idf(count_terms(texts.str.head(CHARACTERS_PER_TEXT), self.table["term"]), self._idf)

    def learnable(self, words: Matrix) -> Matrix:
        return strongest(words[:, : self.learned], 2 * WORDS_PER_TEXT)

    def review_words(self, reviews: pl.DataFrame, items: int) -> Matrix:
        """items x learned terms: what stands out in each item's reviews."""
        sample = reviews.filter(pl.int_range(pl.len()).over("row") < REVIEWS_PER_ITEM).select("row", "text")
        rows, blocks = sample["row"].to_numpy(), []
        for start in range(0, items, ITEMS_PER_BLOCK):
            size = min(ITEMS_PER_BLOCK, items - start)
            own = np.flatnonzero((start <= rows) & (rows < start + size))
            belongs = incidence(rows[own] - start, np.arange(len(own)), (size, len(own)))
            blocks.append(self.learnable(unit_rows(belongs @ self.words(sample["text"].gather(own)))))
        return sparse.vstack(blocks, "csr")

    @cached_property
    def _idf(self) -> Floats:
        return self.table["idf"].to_numpy()


def _documents(items: pl.DataFrame) -> pl.Series:
    return documents_of(items).str.head(CHARACTERS_PER_TEXT)


def _labels(items: pl.DataFrame, mark: str) -> pl.DataFrame:
    """(row, term) for each tag, or for each author."""
    names = items.select(term="tags" if mark == "#" else "author").with_row_index("row")
    names = names.explode("term", empty_as_null=False) if mark == "#" else names
    return names.drop_nulls().with_columns(term=mark + pl.col("term").str.to_lowercase())


def _counts(items: pl.DataFrame, terms: pl.Series) -> tuple[Matrix, Matrix, Matrix]:
    tags, authors = (
        incidence(uses["row"].cast(pl.Int32).to_numpy(), rows_of(uses["term"], terms), (len(items), len(terms)))
        for uses in (_labels(items, mark) for mark in "#@")
    )
    return count_terms(_documents(items), terms), tags, authors
