"""Weighted Sentences: a user's sentences by the mean idf of their words."""

import polars as pl

from cup.profiles.idf import idf_of_words, idf_table
from cup.profiles.method import Material
from cup.profiles.sentences import review_sentences

# A shorter sentence is scored as if padded to this length, or one rare word would beat any real remark.
FULL_SENTENCE_WORDS = 10
# No word counts for more than this, so a known misspelling or an odd name cannot carry its sentence.
HIGHEST_IDF = 2.5


def propose(material: Material) -> pl.DataFrame:
    sentences = review_sentences(material.likes, material.settings)
    words, idf = idf_of_words(sentences, idf_table(material.settings)), pl.col("idf")
    if material.settings.tidy:
        first_use = pl.struct("sentence", "term").is_first_distinct()
        words = words.with_columns(idf.clip(upper_bound=HIGHEST_IDF).fill_null(0) * first_use)
        weight = idf.sum() / pl.len().clip(FULL_SENTENCE_WORDS)
    else:
        weight = idf.mean()
    # Rounded, so that the order of additions cannot decide between equal sentences.
    weights = words.group_by("sentence").agg(weight=weight.round(9))
    weighted = sentences.with_row_index("sentence").join(weights, on="sentence", how="left")
    return weighted.sort("weight", "sentence", descending=[True, False], nulls_last=True)
