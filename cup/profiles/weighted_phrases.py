"""Weighted Phrases: a user's 1-, 2- or 3-grams by tf-idf."""

import numpy as np
import polars as pl

from cup.profiles.idf import idf_of
from cup.profiles.method import Material, Method
from cup.profiles.sentences import WORD, review_sentences
from cup.profiles.weighted_sentences import HIGHEST_IDF
from cup.settings.profiles import ProfileSettings
from cup.words import Array, Words, first_uses, numbered, run_starts

# A word in nearly every book, such as "the" or "very", neither starts nor ends a tidy phrase.
LOWEST_EDGE_IDF = 0.15
# Punctuation and numbers ("2nd" too) count as unknown words, so that no phrase runs across them.
WORD_OR_BREAK = rf"{WORD}|^-+$|\d\w*|[^\p{{L}}\p{{M}}\d-]+"


def propose(material: Material) -> pl.DataFrame:
    settings = material.settings
    sentences = review_sentences(material.likes, settings, WORD_OR_BREAK)
    phrases, idf = _phrases(sentences.words, settings)
    uses, users = phrases.matrix(), sentences.users()
    uses.data = np.arange(len(phrases.ids), dtype=np.int32)
    uses = uses.tocsc()
    new = first_uses(uses, users)
    # In a tidy profile, a phrase said ten times in one sentence was said once.
    counted = new | run_starts(uses.indices) if settings.tidy else np.ones(len(new), bool)
    times = np.zeros(len(new), np.int32)
    times[uses.data[new]] = np.add.reduceat(counted, np.flatnonzero(new), dtype=np.int32)
    best = np.flatnonzero(times)
    owners, ids = phrases.owners[best], phrases.ids[best]
    # One whole number sorts several times quicker than two keys. Of equal phrases, the first used stays ahead.
    keys = (users[owners].astype(np.int64) << 40) - (times[best] * idf[ids] * 2**16).astype(np.int64)
    order = np.argsort(keys, kind="stable")
    return sentences.table.drop("text")[owners[order]].with_columns(text=phrases.terms.gather(ids[order]))


def _phrases(words: Words, settings: ProfileSettings) -> tuple[Words, Array]:
    """Each sentence's runs of known words, and the idf of each distinct one."""
    length, is_word = settings.ngram, words.terms.str.contains(r"^\p{L}").to_numpy()
    idf = np.where(is_word, idf_of(words.terms, settings), np.nan)
    may_end = may_start = np.isfinite(idf)
    if settings.tidy:
        idf, may_end = idf.clip(max=HIGHEST_IDF), idf >= LOWEST_EDGE_IDF
        may_start = may_end & (words.terms.str.len_chars().to_numpy() > 1)
    starts = np.flatnonzero(may_start[words.ids[: max(len(words.ids) - length + 1, 0)]])
    if length == 1:
        return Words(words.terms, words.ids[starts], np.diff(starts.searchsorted(words.starts))), idf
    ends = starts + length - 1
    starts = starts[may_end[words.ids[ends]] & (words.owners[starts] == words.owners[ends])]
    means = np.sum([idf[words.ids[starts + step]] for step in range(length)], axis=0) / length
    starts, means = starts[np.isfinite(means)], means[np.isfinite(means)]
    parts = (pl.lit(words.terms.gather(words.ids[starts + step])) for step in range(length))
    ids, texts = numbered(pl.select(pl.concat_str(parts, separator=" ")).to_series())
    # A table may know the phrase itself; wordfreq has single words only.
    listed = idf_of(texts, settings) if settings.idf_table else np.full(len(texts), np.nan)
    unlisted = np.isnan(listed[ids])
    listed[ids[unlisted]] = means[unlisted]
    return Words(texts, ids, np.diff(starts.searchsorted(words.starts))), listed


METHOD = Method(propose, separator=", ", reads=("idf_table", "ngram"))
