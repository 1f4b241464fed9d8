"""From scores to lists that hold one edition of each work and respect the cap per author."""

import numpy as np
import polars as pl

from cup.ranking.top_k import top_k
from cup.ranking.vectors import Floats

WIDENING = 4


def best_items(scores: Floats, items: pl.DataFrame, k: int, per_author: int | None) -> pl.DataFrame:
    """(row, column, score, rank) for up to k items in each row of scores. `items` describes the columns."""
    lists, pending, reach = [], np.arange(len(scores)), k
    while True:
        rows, columns = top_k(scores, reach)
        found = pl.DataFrame({"row": rows, "column": columns, "score": scores[rows, columns]})
        kept = _thin(found.hstack(items.select("work_id", "author")[columns]), per_author)
        ran_out = np.bincount(rows, minlength=len(scores)) < reach
        settled = ran_out | (np.bincount(kept["row"].to_numpy(), minlength=len(scores)) >= k)
        kept = kept.filter(settled[kept["row"].to_numpy()])
        lists.append(kept.with_columns(row=pending[kept["row"].to_numpy()]))
        if settled.all():
            break
        scores, pending, reach = scores[~settled], pending[~settled], reach * WIDENING
    ranked = pl.concat(lists).sort("row", maintain_order=True).select("row", "column", "score", rank=_place("row"))
    return ranked.filter(pl.col("rank") <= k)


def _thin(found: pl.DataFrame, per_author: int | None) -> pl.DataFrame:
    found = found.filter(pl.struct("row", "work_id").is_first_distinct())
    if per_author is None:
        return found
    return found.filter(pl.col("author").is_null() | (_place("row", "author") <= per_author))


def _place(*within: str) -> pl.Expr:
    return pl.col("column").cum_count().over(within).cast(pl.Int32)
