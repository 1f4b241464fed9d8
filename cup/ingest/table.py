"""What every file format is turned into: batches of text cells, with the line that each row came from."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from cup.errors import CupError
from cup.ingest.limits import MAX_COLUMNS

HEADER_ROWS = 100
BATCH_ROWS = 2**15

Fields = Mapping[str, Sequence[str]]
"""For each column wanted, the spellings that it has in the file."""

HeaderFit = Callable[[Sequence[str]], float]
"""How much a row of names looks like the header: 1 or more if it names every column that is needed."""


@dataclass(frozen=True)
class Table:
    names: list[str]
    batches: Callable[[Fields], Iterator[pl.DataFrame]]
    """Frames of the wanted columns as text (lists and objects as JSON), `line`, and `problem` for a broken row."""
    form: str
    """The format, in words."""
    all_names: Callable[[], list[str]] | None = None
    """Reads the whole file, in a format where each row names its own fields and `names` are the first rows'."""


def batch(cells: pl.DataFrame, fields: Fields, lines: Iterable[int], problems: Sequence[str] = ()) -> pl.DataFrame:
    """`problems` has "" for a sound row, and may be empty if all are."""
    numbers = pl.Series("line", lines, pl.Int64)
    problem = pl.Series([text or None for text in problems], dtype=pl.String) if any(problems) else None
    return pl.select(
        numbers,
        pl.lit(problem).cast(pl.String).alias("problem"),
        *(_first_given([cells[name] for name in names]).alias(column) for column, names in fields.items()),
    )


def _first_given(spellings: list[pl.Series]) -> pl.Expr:
    return pl.coalesce(spellings) if spellings else pl.lit(None, pl.String)


def wanted_names(fields: Fields) -> list[str]:
    return list(dict.fromkeys(name for names in fields.values() for name in names))


def find_header(rows: Sequence[Sequence[str]], fit: HeaderFit) -> int:
    """The first row that names the needed columns, or else the one that comes nearest."""
    filled = [number for number, row in enumerate(rows) if any(cell.strip() for cell in row)]
    return max(filled, key=lambda number: min(fit(rows[number]), 1), default=0)


def check_width(name: str, names: Sequence[str]) -> None:
    if len(names) > MAX_COLUMNS:
        raise CupError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns. Give one review or item a row.")
