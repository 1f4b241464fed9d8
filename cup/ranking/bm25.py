"""BM25 search as one sparse product, with the scores of rank-bm25's BM25Okapi."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from cup.ranking.terms import count_terms, document_frequencies, vocabulary_of
from cup.ranking.top_k import blocks, mask, top_k
from cup.ranking.vectors import Floats, Matrix, Rows, Vectors
from cup.threads import in_threads

SATURATION, LENGTH_WEIGHT, IDF_FLOOR = 1.5, 0.75, 0.25  # BM25Okapi's k1, b and epsilon
SHORTLIST = 100


def documents_of(items: pl.DataFrame) -> pl.Series:
    fields = pl.concat_str("title", "author", pl.lit(queries_of(items)), separator=" ", ignore_nulls=True)
    return items.select(fields).to_series()


def queries_of(items: pl.DataFrame) -> pl.Series:
    """An item as a query by example: its tags and description, or its title if it has neither."""
    about = (pl.col("tags").list.join(" ") + " " + pl.col("description")).str.strip_chars()
    return items.select(pl.coalesce(about.replace("", None), "title")).to_series()


@dataclass(frozen=True)
class SearchIndex:
    vocabulary: pl.Series
    weights: Matrix
    """terms x documents. A stored zero still marks a match."""

    @classmethod
    def build(cls, documents: pl.Series) -> Self:
        vocabulary = vocabulary_of(documents)
        counts = count_terms(documents, vocabulary)
        holding = document_frequencies(counts).astype(np.float64)
        idf = np.log(len(documents) - holding + 0.5) - np.log(holding + 0.5)
        idf[idf < 0] = IDF_FLOOR * idf.sum() / max(len(idf), 1)
        lengths = counts.sum(axis=1)
        damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / (lengths.mean() or 1))
        uses, damping = counts.data, np.repeat(damping, np.diff(counts.indptr))
        counts.data = (idf[counts.indices] * uses * (SATURATION + 1) / (uses + damping)).astype(np.float32)
        return cls(vocabulary, counts.T.tocsr())

    @classmethod
    def load(cls, path_of: Callable[[str], Path]) -> Self:
        vocabulary = pl.read_parquet(path_of("search_terms.parquet"), glob=False)["term"].set_sorted()
        return cls(vocabulary, Vectors.load(path_of("search_weights.safetensors")).sparse)

    def save(self, folder: Path) -> None:
        self.vocabulary.to_frame().write_parquet(folder / "search_terms.parquet")
        Vectors.of(self.weights).save(folder / "search_weights.safetensors")

    def scores(self, queries: pl.Series) -> Floats:
        """queries x documents, with minus infinity where they share no word."""
        return self._scores(count_terms(queries, self.vocabulary))

    def shortlists(self, queries: pl.Series, banned: Matrix, size: int = SHORTLIST) -> tuple[Rows, Rows]:
        """(query, document) of each query's best matches that are not banned for it."""
        counts = count_terms(queries, self.vocabulary)

        def best(block: slice) -> Rows:
            rows, documents = top_k(mask(self._scores(counts[block]), banned[block]), size)
            return np.stack([rows + block.start, documents])

        rows, documents = np.hstack([np.empty((2, 0), np.int64), *in_threads(best, blocks(*banned.shape))])
        return rows, documents

    def _scores(self, counts: Matrix) -> Floats:
        scores: Floats = (counts @ self.weights).toarray()
        unmatched = scores == 0 if self._all_positive else (counts @ self._presence).toarray() == 0
        scores[unmatched] = -np.inf
        return scores

    @cached_property
    def _all_positive(self) -> bool:
        """On a tiny catalogue it is not so, and a match can score zero or less."""
        return bool((self.weights.data > 0).all())

    @cached_property
    def _presence(self) -> Matrix:
        weights = self.weights
        return Matrix((np.ones_like(weights.data), weights.indices, weights.indptr), shape=weights.shape)
