"""What ids, ratings and times have in common."""

import polars as pl

# How databases, spreadsheets and pandas spell "no value". Ids and text are never read this way: NA is a name.
NO_VALUE = ["", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "\\n"]


def as_id(column: str) -> pl.Expr:
    text = pl.col(column).str.strip_chars()
    return pl.when(text != "").then(text)


def is_structure(ids: pl.Series) -> pl.Series:
    """A JSON list or object where one value belongs."""
    return ids.str.contains(r'^(?:\{"[^"]*": ?.*\}|\["[^"]*"(?:, ?"[^"]*")+\])$')


def tidy(cells: pl.Series) -> pl.Series:
    """Without padding or full-width digits, and null where there is no value."""
    text = pl.lit(cells).str.normalize("NFKC").str.strip_chars()
    return pl.select(pl.when(~text.str.to_lowercase().is_in(NO_VALUE)).then(text)).to_series()


def quoted(column: str) -> pl.Expr:
    """The start of a cell, for a message."""
    return pl.format("'{}'", pl.col(column).str.head(80))
