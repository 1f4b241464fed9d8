"""How informative a word or phrase is: log10(books / books that contain it)."""

from functools import cache

import polars as pl

from cup.errors import CupError
from cup.settings.profiles import ProfileSettings

# wordfreq counts words, not books. Words come in bursts, so a book acts like this many independent draws.
DRAWS_PER_BOOK = 2000
# Below about one in ten million, wordfreq's words are mostly misspellings and other languages.
LEAST_FREQUENCY = 1e-7


def idf_table(settings: ProfileSettings) -> pl.DataFrame:
    """(term, idf). A term that is absent is unknown, not rare."""
    if settings.idf_table is None:
        return _from_wordfreq(settings.language)
    try:
        return pl.read_parquet(settings.idf_table, columns=["term", "idf"], glob=False)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise CupError(f"{settings.idf_table} is not an idf table. Make one with `cup idf`.") from error


def idf_of_words(sentences: pl.DataFrame, idf: pl.DataFrame) -> pl.DataFrame:
    """(sentence, term, idf) for each word in order, where `sentence` is the row number."""
    words = sentences.select(term="words").with_row_index("sentence").explode("term").drop_nulls()
    return words.join(idf, on="term", how="left", maintain_order="left")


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
    )
