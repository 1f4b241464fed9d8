"""Weighted Phrases: a user's 1-, 2- or 3-grams by tf-idf."""

import polars as pl

from cup.profiles.idf import idf_of_words, idf_table
from cup.profiles.method import Material
from cup.profiles.sentences import review_sentences
from cup.profiles.weighted_sentences import HIGHEST_IDF

# A word in nearly every book, such as "the" or "very", neither starts nor ends a tidy phrase.
LOWEST_EDGE_IDF = 0.15


def propose(material: Material) -> pl.DataFrame:
    settings = material.settings
    sentences, table = review_sentences(material.likes, settings), idf_table(settings)
    phrases = _phrases(idf_of_words(sentences, table), settings.ngram, settings.tidy)
    if settings.ngram > 1:  # a table may know the phrase itself; wordfreq has single words only
        listed = phrases.join(table, left_on="text", right_on="term", how="left", maintain_order="left")
        phrases = listed.with_columns(idf=pl.coalesce("idf_right", "idf"))
    uses = sentences.select("user_id", "item_id")[phrases["sentence"]].hstack(phrases.select("text", "idf"))
    if settings.tidy:  # a word said ten times in one sentence was said once
        uses = uses.filter(phrases.select(pl.struct("sentence", "text").is_first_distinct()).to_series())
    weighted = uses.group_by("user_id", "text", maintain_order=True).agg(
        pl.col("item_id").first(), weight=pl.len() * pl.col("idf").first()
    )
    return weighted.sort("weight", descending=True, maintain_order=True)


def _phrases(words: pl.DataFrame, length: int, tidy: bool) -> pl.DataFrame:
    """Each run of known words within a sentence, with the mean idf of those words."""
    terms, idfs = ([pl.col(name).shift(-step) for step in range(length)] for name in ("term", "idf"))
    usable = pl.col("sentence") == pl.col("sentence").shift(1 - length)
    if tidy:
        idfs = [idf.clip(upper_bound=HIGHEST_IDF) for idf in idfs]
        usable &= (idfs[0] >= LOWEST_EDGE_IDF) & (idfs[-1] >= LOWEST_EDGE_IDF) & (terms[0].str.len_chars() > 1)
    idf = pl.sum_horizontal(idfs, ignore_nulls=False) / length
    phrases = words.select("sentence", text=pl.concat_str(terms, separator=" "), idf=pl.when(usable).then(idf))
    return phrases.drop_nulls()
