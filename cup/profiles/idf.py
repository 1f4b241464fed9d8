"""How informative a word or phrase is: log10(books / books that contain it)."""

from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from cup.errors import CupError
from cup.hashing import hash_file
from cup.settings.profiles import ProfileSettings
from cup.words import Array

# wordfreq counts words, not books. Words come in bursts, so a book acts like this many independent draws.
DRAWS_PER_BOOK = 2000
# Below about one in ten million, wordfreq's words are mostly misspellings and other languages.
LEAST_FREQUENCY = 1e-7


def idf_of(terms: pl.Series, settings: ProfileSettings) -> Array:
    """NaN for a term that the table lacks: it is unknown, not rare."""
    if settings.idf_table is None:
        table = _from_wordfreq(settings.language)
    else:
        table = _from_file(settings.idf_table, _file(settings.idf_table).stat().st_ctime_ns)
    # A binary search, so that one user's few words cost little however large the table is.
    nearest = table[table["term"].search_sorted(terms).clip(upper_bound=len(table) - 1)]
    return np.where((nearest["term"] == terms).to_numpy(), nearest["idf"].to_numpy(), np.nan)


def table_revision(name: str) -> str:
    _read(name, rows=1)
    return hash_file(Path(name))


def _file(name: str) -> Path:
    if not Path(name).is_file():
        raise CupError(f"profiles.idf_table: there is no file {name}. Make one with `cup idf`.")
    return Path(name)


def _read(name: str, rows: int | None = None) -> pl.DataFrame:
    try:
        table = pl.read_parquet(_file(name), columns=["term", "idf"], n_rows=rows, glob=False)
        if table.is_empty():
            raise CupError(f"The idf table {name} is empty. Make one with `cup idf`.")
        return table.cast({"term": pl.String, "idf": pl.Float64}).with_columns(pl.col("term").fill_null(""))
    except (OSError, pl.exceptions.PolarsError) as error:
        raise CupError(f"{name} is not an idf table. Make one with `cup idf`.") from error


@lru_cache(maxsize=1)
def _from_file(name: str, changed: int) -> pl.DataFrame:
    return _read(name).sort("term").rechunk()


@cache
def _from_wordfreq(language: str) -> pl.DataFrame:
    import wordfreq

    try:
        frequencies = wordfreq.get_frequency_dict(language)
    except (LookupError, ValueError) as error:
        known = ", ".join(sorted(wordfreq.available_languages()))
        raise CupError(f"profiles.language={language!r} has no word list. Use one of: {known}.") from error
    frequency = pl.col("frequency")
    return (
        pl.DataFrame({"term": list(frequencies), "frequency": list(frequencies.values())})
        .filter(frequency >= LEAST_FREQUENCY)
        .select("term", idf=-(1 - (-DRAWS_PER_BOOK * frequency).exp()).log10())
        .sort("term")
        .rechunk()
    )
