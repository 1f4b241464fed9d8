"""The columns of the tables that stages hand to each other."""

import polars as pl

# One row per user and work, sorted by user_id and item_id. `text` is "" where there is none.
REVIEWS = pl.Schema(
    {
        "user_id": pl.String(),
        "item_id": pl.String(),
        "rating": pl.Float32(),
        "text": pl.String(),
        "timestamp": pl.Datetime("us", "UTC"),
        "liked": pl.Boolean(),
    }
)

# Sorted by item_id. `work_id` joins an item's editions and is never null; `author` and `isbn` may be.
ITEMS = pl.Schema(
    {
        "item_id": pl.String(),
        "title": pl.String(),
        "tags": pl.List(pl.String()),
        "description": pl.String(),
        "author": pl.String(),
        "work_id": pl.String(),
        "isbn": pl.String(),
    }
)

REJECTED = pl.Schema({"file": pl.String(), "line": pl.Int64(), "reason": pl.String()})
