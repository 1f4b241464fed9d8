"""Weighted Sentences: a user's sentences by the mean idf of their words."""

import numpy as np
import polars as pl

from cup.profiles.idf import idf_of
from cup.profiles.method import Material, Method
from cup.profiles.sentences import review_sentences
from cup.profiles.words import first_uses

# A shorter sentence is scored as if padded to this length, or one rare word would beat any real remark.
FULL_SENTENCE_WORDS = 10
# No word counts for more than this, so a known misspelling or an odd name cannot carry its sentence.
HIGHEST_IDF = 2.5


def propose(material: Material) -> pl.DataFrame:
    sentences = review_sentences(material.likes, material.settings)
    words = sentences.words
    idf = idf_of(words.terms, material.settings)
    if material.settings.tidy:
        values = np.nan_to_num(idf).clip(max=HIGHEST_IDF)[words.ids]
        values *= first_uses(words.owners * len(words.terms) + words.ids)
        lengths = words.counts.clip(min=FULL_SENTENCE_WORDS)
    else:
        values, lengths = np.nan_to_num(idf)[words.ids], words.totals(np.isfinite(idf).astype(np.int64))
    weights = np.where(lengths > 0, np.bincount(words.owners, values, len(lengths)) / lengths.clip(min=1), -1)
    # Rounded, so that the order of additions cannot decide between equal sentences.
    return sentences.table[np.argsort(-weights.round(9), kind="stable")]


METHOD = Method(propose, reads=("idf_table",))
