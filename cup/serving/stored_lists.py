"""The lake's recommendations.parquet, which other programs read."""

import io

import polars as pl

from cup.lake.lake import Lake

STORED_LISTS = "recommendations.parquet"


def store_lists(lake: Lake, lists: pl.DataFrame) -> str:
    """Replaces the file in one step, and returns its place."""
    lists.write_parquet(content := io.BytesIO())
    lake.storage.replace(STORED_LISTS, content.getvalue())
    return f"{lake.location}/{STORED_LISTS}"
