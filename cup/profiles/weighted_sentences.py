"""Weighted Sentences: a user's sentences by the mean idf of their words."""

import numpy as np
import polars as pl

from cup.profiles.idf import idf_of
from cup.profiles.method import Material, Method
from cup.profiles.sentences import Sentences, review_sentences
from cup.profiles.words import Array, first_uses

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
        known = words.totals(np.isfinite(idf).astype(np.int64))
        sums = np.bincount(words.owners, np.nan_to_num(idf)[words.ids], len(known))
        return sentences.table[_best_first(np.where(known > 0, sums / known.clip(min=1), -1))]
    values = np.nan_to_num(idf).clip(max=HIGHEST_IDF)[words.ids] * words.firsts
    sums = np.bincount(words.owners, values, len(words.counts))
    order = _best_first(sums / words.counts.clip(min=FULL_SENTENCE_WORDS))
    echo = (_news(sentences, values, order) - LEAST_NEWS * sums).round(9) <= 0
    return sentences.table[order[np.argsort(echo[order], kind="stable")]]


def _best_first(weights: Array) -> Array:
    """Rounded, so that the order of additions cannot decide between equal sentences."""
    return np.argsort(-weights.round(9), kind="stable")


def _news(sentences: Sentences, values: Array, order: Array) -> Array:
    """For each sentence, the value of the words that no sentence of its user has earlier in the order."""
    words, ranks = sentences.words, np.argsort(order)
    in_order = np.argsort(ranks[words.owners], kind="stable")
    new = in_order[first_uses((sentences.users()[words.owners] * len(words.terms) + words.ids)[in_order])]
    return np.bincount(words.owners[new], values[new], len(order))


METHOD = Method(propose, reads=("idf_table",))
