"""Cuts text into sentences and words. A sentence is always a literal part of its text."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
import sentencex

from cup.settings.profiles import ProfileSettings
from cup.words import Array, Words

LINK = r"(?:https?://|www\.|[a-z0-9.-]+\.(?:com|org|net)/)\S+"
FORUM_MARKUP = r"\[/?(?:h\d|b|i|u|hr|url|list|olist|quote|spoiler|strike|code|table|t[rdh]|\*)(?:=[^\]]*)?\]"
BULLET = r"^[^\p{L}\p{N}\"'“‘(\[¿¡$]+"
WORD = r"\p{L}[\p{L}\p{M}]*(?:'\p{L}+)?"
LEAST_SHARE_OF_LETTERS = 0.6
# A held key or a drum roll. Scripts that put no spaces between words have no case, and are left alone.
NO_WORD = r"[\p{Lu}\p{Ll}]{30}"
# A chant has under half as many distinct words as words. So may a very long sentence, which needs only this many.
ENOUGH_DISTINCT_WORDS = 30


@dataclass(frozen=True)
class Sentences:
    table: pl.DataFrame
    """(user_id, item_id, text)"""
    words: Words
    distinct: Words
    """The same words, each once a sentence."""

    def users(self) -> Array:
        """A number for each sentence's user."""
        return self.table["user_id"].rle_id().to_numpy().astype(np.int32)


def normalised(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all("’", "'", literal=True)


def review_texts(reviews: pl.DataFrame, settings: ProfileSettings) -> pl.DataFrame:
    """The reviews that have any words, for the methods that read them whole."""
    text = _without_markup(reviews["text"]) if settings.tidy else reviews["text"]
    return reviews.with_columns(text.str.strip_chars()).filter(pl.col("text").str.contains(r"\p{L}"))


def split_sentences(rows: pl.DataFrame, language: str) -> pl.DataFrame:
    """One row per sentence of the `text` column, in order. A line break also ends a sentence."""
    paragraphs = rows["text"].fill_null("").str.strip_chars_start().str.replace_all(r"[\r\n]\s*", "\n\n")
    found = [sentencex.segment(language, text) for text in paragraphs.to_list()]
    sentences = pl.Series("text", list(chain.from_iterable(found)), pl.String).str.strip_chars()
    owners = np.arange(len(rows)).repeat(list(map(len, found)))
    return rows[owners].with_columns(sentences).filter(sentences != "")


def review_sentences(reviews: pl.DataFrame, settings: ProfileSettings, word: str = WORD) -> Sentences:
    """The sentences worth considering, from reviews that are grouped by user. `word` is a word's pattern."""
    text = _without_markup(reviews["text"]) if settings.tidy else reviews["text"]
    table = split_sentences(pl.DataFrame([reviews["user_id"], reviews["item_id"], text]), settings.language)
    if settings.tidy:
        table = table.with_columns(pl.col("text").str.replace(BULLET, ""))
    # Patterns run over the distinct runs between spaces, which are a twentieth of the text.
    runs, run = Words.of(table["text"].str.split(" ")), pl.col("text")
    facts = runs.terms.to_frame().select(
        words=normalised(run).str.extract_all(word),
        letters=(run.str.len_chars() - run.str.count_matches(r"[^\p{L}\p{M}]")) * ~run.str.contains(NO_WORD),
        marks=run.str.len_chars() - run.str.count_matches(r"\s"),
        wordlike=run.str.contains(r"\p{L}{2}"),
    )
    words = runs.refined(Words.of(facts["words"]))
    sentences = Sentences(table, words, words.distinct())
    if not settings.tidy:
        return sentences
    letters, marks, wordlike = (runs.totals(facts[name].to_numpy().astype(np.int32)) for name in facts.columns[1:])
    kept = (letters >= LEAST_SHARE_OF_LETTERS * marks) & (wordlike > 0)
    kept &= sentences.distinct.counts >= (words.counts / 2).clip(max=ENOUGH_DISTINCT_WORDS)
    # Only the few sentences that have the same words as another are checked for having them in the same order.
    users = sentences.users().astype(np.uint64)
    alike = kept & pl.Series(words.totals(words.terms.hash().to_numpy()) + users).is_duplicated().to_numpy()
    kept[alike] = pl.Series(words.keep(alike).fingerprints() + users[alike]).is_first_distinct()
    return Sentences(table.filter(kept), words.keep(kept), sentences.distinct.keep(kept))


def _without_markup(texts: pl.Series) -> pl.Series:
    return texts.str.replace_all(f"(?i){LINK}|{FORUM_MARKUP}", "\n")
