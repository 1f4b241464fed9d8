"""Weighted Phrases: a user's 1-, 2- or 3-grams by tf-idf."""

import numpy as np
import polars as pl

from cup.profiles.idf import idf_of
from cup.profiles.method import Material, Method
from cup.profiles.sentences import WORD, review_sentences
from cup.profiles.weighted_sentences import HIGHEST_IDF
from cup.profiles.words import Array, Words, numbered, run_starts
from cup.settings.profiles import ProfileSettings

# A word in nearly every book, such as "the" or "very", neither starts nor ends a tidy phrase.
LOWEST_EDGE_IDF = 0.15
# Punctuation and numbers count as unknown words, so that no phrase runs across them.
WORD_OR_BREAK = rf"{WORD}|^-+$|[^\p{{L}}\p{{M}}-]+"


def propose(material: Material) -> pl.DataFrame:
    settings = material.settings
    sentences = review_sentences(material.likes, settings, WORD if settings.ngram == 1 else WORD_OR_BREAK)
    owners, phrases, texts, idf = _phrases(sentences.words, settings)
    users = sentences.users()[owners]
    keys = users * len(texts) + phrases
    uses = np.argsort(keys, kind="stable")
    first = run_starts(keys[uses])
    # In a tidy profile, a phrase said ten times in one sentence was said once.
    counted = first | run_starts(owners[uses]) if settings.tidy else np.ones(len(uses))
    weights = np.zeros(len(uses))
    weights[uses[first]] = np.bincount(first.cumsum() - 1, counted) * idf[uses[first]]
    best = np.sort(uses[first])
    best = best[np.lexsort((-weights[best], users[best]))]
    return sentences.table.drop("text")[owners[best]].with_columns(text=texts.gather(phrases[best]))


def _phrases(words: Words, settings: ProfileSettings) -> tuple[Array, Array, pl.Series, Array]:
    """Each run of known words within a sentence: its sentence, its place among the texts, those texts, its idf."""
    length, is_word = settings.ngram, words.terms.str.contains(r"^\p{L}").to_numpy()
    idf = np.where(is_word, idf_of(words.terms, settings), np.nan)
    may_end = may_start = np.isfinite(idf)
    if settings.tidy:
        idf, may_end = idf.clip(max=HIGHEST_IDF), idf >= LOWEST_EDGE_IDF
        may_start = may_end & (words.terms.str.len_chars().to_numpy() > 1)
    starts = np.flatnonzero(may_start[words.ids[: max(len(words.ids) - length + 1, 0)]])
    ends = starts + length - 1
    starts = starts[may_end[words.ids[ends]] & (words.owners[starts] == words.owners[ends])]
    means = np.sum([idf[words.ids[starts + step]] for step in range(length)], axis=0) / length
    starts, means = starts[np.isfinite(means)], means[np.isfinite(means)]
    if length == 1:
        return words.owners[starts], words.ids[starts], words.terms, means
    parts = (pl.lit(words.terms.gather(words.ids[starts + step])) for step in range(length))
    phrases, texts = numbered(pl.select(pl.concat_str(parts, separator=" ")).to_series())
    if settings.idf_table:  # a table may know the phrase itself; wordfreq has single words only
        listed = idf_of(texts, settings)[phrases]
        means = np.where(np.isfinite(listed), listed, means)
    return words.owners[starts], phrases, texts, means


METHOD = Method(propose, separator=", ", reads=("idf_table", "ngram"))
