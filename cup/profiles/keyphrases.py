"""Turns what a language model wrote into candidate pieces."""

import polars as pl

# Commas inside a number, as in "Warhammer 40,000", separate nothing.
PHRASE = r"(?:\d,\d{3}|[^,;\r\n|•，、；])+"
NUMBERING = r"^\s*(?:\d{1,3}[.)]\s+|[-–—+#]+\s*)"
LABEL = r"^[^:]{0,120}:(?:\s+|$)"
EDGES = " \t.\"'“”‘’[]{}"


def keyphrases(written: pl.DataFrame) -> pl.DataFrame:
    """One row for each phrase of the `text` column. A user's texts take turns, so that they share the budget."""
    text = pl.col("text")
    phrases = (
        written.with_row_index("origin")
        .with_columns(text.str.replace_all(r"[*`]|[\p{Cc}--\s]", "").str.extract_all(PHRASE))
        .explode("text")
        .with_columns(text.str.replace(NUMBERING, "").str.replace(LABEL, "").str.strip_chars(EDGES))
        .filter(text.str.contains(r"\p{L}"))
    )
    in_turn = phrases.sort(pl.int_range(pl.len()).over("origin"), "origin")
    return in_turn.filter(pl.struct("user_id", text.str.to_lowercase()).is_first_distinct())
