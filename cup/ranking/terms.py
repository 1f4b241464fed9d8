"""Texts as sparse counts of their words."""

import numpy as np
import polars as pl
from scipy import sparse

from cup.ranking.pairs import Lookup, incidence, rows_of
from cup.ranking.vectors import Floats, Matrix
from cup.words import Words

TEXTS_PER_BATCH, FEW_TEXTS = 20_000, 100
TERMS_PER_LOOKUP = 8


def vocabulary_of(texts: pl.Series) -> pl.Series:
    found = [_terms(_runs(batch).terms).explode(empty_as_null=False).unique() for batch in _batches(texts)]
    return pl.concat(found).unique().sort().rename("term")


def count_terms(texts: pl.Series, vocabulary: pl.Series) -> Matrix:
    """texts x vocabulary. Other words are passed over."""
    if len(texts) <= FEW_TEXTS:
        return _count(texts.fill_null(""), vocabulary)
    # The pattern and the look-up then run over a twentieth of the text.
    counts = [runs.matrix(np.float32) @ _count(runs.terms, vocabulary) for runs in map(_runs, _batches(texts))]
    return sparse.vstack(counts, "csr").sorted_indices()


def document_frequencies(counts: Matrix) -> Floats:
    return np.bincount(counts.indices, minlength=counts.shape[1]).astype(np.float32)


def smooth_idf(counts: Matrix) -> Floats:
    idf: Floats = np.log((1 + counts.shape[0]) / (1 + document_frequencies(counts))) + 1
    return idf


def tf_idf(counts: Matrix, idf: Floats) -> Matrix:
    """Rows of unit length, with a logarithmic count."""
    weighted = counts.copy()
    weighted.data = (1 + np.log(counts.data)) * idf[counts.indices]
    return unit_rows(weighted)


def unit_rows(matrix: Matrix) -> Matrix:
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    return Matrix(sparse.diags_array(1 / np.maximum(lengths, 1e-12)) @ matrix, dtype=np.float32)


def _runs(texts: pl.Series) -> Words:
    """What stands between spaces."""
    return Words.of(texts.fill_null("").str.split(" "))


def _terms(texts: pl.Series) -> pl.Series:
    return texts.str.to_lowercase().str.extract_all(r"[\p{L}\p{M}\p{N}]+")


def _count(texts: pl.Series, vocabulary: pl.Series) -> Matrix:
    terms = _terms(texts)
    uses = terms.explode(empty_as_null=False)
    # A search query's few words are looked up, since a join would pass over the whole vocabulary.
    few = TERMS_PER_LOOKUP * len(uses) < len(vocabulary) and vocabulary.is_sorted()
    columns = Lookup(vocabulary)(uses).astype(np.int32) if few else rows_of(uses, vocabulary)
    rows = np.arange(len(texts), dtype=np.int32).repeat(terms.list.len().to_numpy())
    return incidence(rows, columns, (len(texts), len(vocabulary)))


def _batches(texts: pl.Series) -> list[pl.Series]:
    return [texts.slice(start, TEXTS_PER_BATCH) for start in range(0, max(len(texts), 1), TEXTS_PER_BATCH)]
