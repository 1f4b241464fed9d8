"""Weighted Sentences: a user's sentences by the mean idf of their words."""

import numpy as np
import polars as pl

from cup.profiles.idf import idf_of
from cup.profiles.method import Material, Method
from cup.profiles.sentences import Sentences, review_sentences
from cup.words import Array, first_uses

# A shorter sentence is scored as if padded to this length, or one rare word would beat any real remark.
FULL_SENTENCE_WORDS = 10
# No word counts for more than this, so a known misspelling or an odd name cannot carry its sentence.
HIGHEST_IDF = 2.5
# A sentence with less of its weight in words that the user's better sentences lack is an echo, and goes last.
LEAST_NEWS = 1 / 3


def propose(material: Material) -> pl.DataFrame:
    sentences = review_sentences(material.likes, material.settings)
    words = sentences.words
    idf = idf_of(words.terms, material.settings)
    if not material.settings.tidy:
        known, sums = words.totals(np.isfinite(idf).astype(np.int32)), words.totals(np.nan_to_num(idf))
        return sentences.table[_best_first(np.where(known > 0, sums / known.clip(min=1), -1))]
    values = np.nan_to_num(idf).clip(max=HIGHEST_IDF)
    sums = sentences.distinct.totals(values)
    order = _best_first(sums / words.counts.clip(min=FULL_SENTENCE_WORDS))
    order = order[np.argsort(sentences.users()[order], kind="stable")]
    echo = (_news(sentences, values, order) - LEAST_NEWS * sums[order]).round(9) <= 0
    return sentences.table[order[np.argsort(echo, kind="stable")]]


def _best_first(weights: Array) -> Array:
    """Rounded, so that the order of additions cannot decide between equal sentences."""
    return np.argsort(-weights.round(9), kind="stable")


def _news(sentences: Sentences, values: Array, order: Array) -> Array:
    """For each sentence of an order that goes user by user, the value of the words that its user has not yet used."""
    uses = sentences.distinct.matrix()[order].tocsc()
    uses.data = first_uses(uses, sentences.users()[order])
    return np.asarray(uses @ values)


METHOD = Method(propose, reads=("idf_table",))
