"""What ids, ratings and times have in common."""

import polars as pl

# How databases, spreadsheets and pandas spell "no value". Ids and text are never read this way: NA is a name.
NO_VALUE = ["", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "\\n"]
STRUCTURE = r'^(?:\{"[^"]*": ?.*\}|\["[^"]*"(?:, ?"[^"]*")+\])$'
# Like 9.78014E+12, which many different ids have become.
ROUNDED = r"^\d[.,]\d+E\+[12]\d$"


def as_id(column: str) -> pl.Expr:
    text = pl.col(column).str.strip_chars()
    return pl.when(text != "").then(text)


def id_problem(column: str) -> pl.Expr:
    """Why a cleaned id cannot be used, or null."""
    ids, name = pl.col(column), column.replace("_", " ")
    return (
        pl.when(ids.is_null())
        .then(pl.lit(f"no {name}"))
        .when(ids.str.contains(STRUCTURE))
        .then(pl.lit(f"the {name} is a list or an object"))
        .when(ids.str.contains(ROUNDED))
        .then(pl.lit(f"a spreadsheet has rounded the {name} (export ids as text)"))
    )


def tidy(cells: pl.Series) -> pl.Series:
    """Without padding or full-width digits, and null where there is no value."""
    text = pl.lit(cells).str.normalize("NFKC").str.strip_chars()
    return pl.select(pl.when(~text.str.to_lowercase().is_in(NO_VALUE)).then(text)).to_series()


def quoted(column: str) -> pl.Expr:
    """The start of a cell, for a message."""
    return pl.format("'{}'", pl.col(column).str.head(80).str.replace_all("\n", " "))
