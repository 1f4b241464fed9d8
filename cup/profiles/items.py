"""The text that stands for an item."""

import polars as pl

# Some catalogues have dozens of tags an item, which would leave no room for the description.
MOST_TAGS = 10


def title_and_tags() -> pl.Expr:
    tags = pl.col("tags").list.head(MOST_TAGS).list.join(", ")
    parts = [(part.replace("", None) + ".") for part in (pl.col("title"), tags)]
    return pl.concat_str(parts, separator=" ", ignore_nulls=True).fill_null("")


def item_texts(items: pl.DataFrame) -> pl.Series:
    text = (title_and_tags() + " " + pl.col("description")).str.strip_chars()
    return items.select(text=text).to_series()
