"""Writes a seeded sample of the users who can be evaluated, for a comparison that fits a small machine.

python -m benchmarks.sample DATA USERS OUT.parquet
"""

import sys
from pathlib import Path

import polars as pl

from cup.hashing import draw


def sample(folder, size):
    """All reviews of `size` users who liked items by three authors or more."""
    reviews, items = (pl.read_parquet(Path(folder, f"{name}.parquet")) for name in ("reviews", "items"))
    likes = reviews.filter(pl.col("rating") >= 4).join(items, on="item_id")
    users = likes.group_by("user_id").agg(pl.col("author").n_unique()).filter(pl.col("author") >= 3)["user_id"]
    chosen = users.gather(pl.Series(draw(users, 0, "sample")).arg_sort()).head(size)
    return reviews.filter(pl.col("user_id").is_in(chosen.implode()))


if __name__ == "__main__":
    folder, size, out = sys.argv[1:]
    sample(folder, int(size)).write_parquet(out)
