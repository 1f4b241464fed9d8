"""Cuts text into sentences and words. A sentence is always a literal part of its text."""

import polars as pl
import sentencex

from cup.settings.profiles import ProfileSettings

LINK = r"(?:https?://|www\.)\S+"
FORUM_MARKUP = r"\[/?(?:h\d|b|i|u|hr|url|list|olist|quote|spoiler|strike|code|table|t[rdh]|\*)(?:=[^\]]*)?\]"
WORD = r"\p{L}[\p{L}\p{M}]*(?:'\p{L}+)?"
LEAST_SHARE_OF_LETTERS = 0.6


def words_of(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all("’", "'", literal=True).str.extract_all(WORD)


def split_sentences(rows: pl.DataFrame, language: str) -> pl.DataFrame:
    """One row per sentence of the `text` column, in order. A line break also ends a sentence."""
    lines = rows.with_columns(pl.col("text").str.extract_all(r"\S[^\r\n]*")).explode("text").drop_nulls("text")
    sentences = pl.Series([sentencex.segment(language, line) for line in lines["text"]], dtype=pl.List(pl.String))
    split = lines.with_columns(text=sentences).explode("text").with_columns(pl.col("text").str.strip_chars())
    return split.filter(pl.col("text") != "")


def review_sentences(reviews: pl.DataFrame, settings: ProfileSettings) -> pl.DataFrame:
    """(user_id, item_id, text, words) for each sentence worth considering."""
    text = pl.col("text")
    rows = reviews.select("user_id", "item_id", "text")
    if not settings.tidy:
        return split_sentences(rows, settings.language).with_columns(words=words_of(text))
    rows = rows.with_columns(text.str.replace_all(f"(?i){LINK}|{FORUM_MARKUP}", "\n"))
    letters, marks = (text.str.len_chars() - text.str.count_matches(p) for p in (r"[^\p{L}\p{M}]", r"\s"))
    return (
        split_sentences(rows, settings.language)
        .with_columns(text.str.replace(r"^[^\p{L}\p{N}\"'“‘(\[¿¡$]+", ""))  # bullets
        .with_columns(words=words_of(text))
        .filter(letters >= LEAST_SHARE_OF_LETTERS * marks, text.str.contains(r"\p{L}{2}"))
        .filter(pl.struct("user_id", pl.col("words").list.join(" ")).is_first_distinct())
    )
