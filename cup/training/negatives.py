"""Each user's pool of unreviewed items, with how far each counts as a positive."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from cup.model.pools import Pools
from cup.ranking.pairs import Axes
from cup.ranking.top_k import blocks
from cup.ranking.vectors import Floats, Matrix, Rows
from cup.settings.training import NegativesSettings

ROWS_PER_READ = 2**20


def write_negatives(
    reviews: pl.DataFrame, items: pl.DataFrame, factors: Floats, settings: NegativesSettings, path: Path
) -> None:
    """(user_id, item_id, positive_weight, negative_weight), sorted, and written a block of users at a time."""
    tables = (table.to_arrow() for table in _pool_tables(reviews, items, factors, settings))
    first = next(tables)
    with pq.ParquetWriter(path, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def read_pools(path: Path, axes: Axes) -> Pools:
    sizes, items, weights = (np.zeros(len(axes.users), np.int64), [np.empty(0, np.int32)], [np.empty(0, np.float32)])
    for batch in pq.ParquetFile(path).iter_batches(ROWS_PER_READ):
        table = pl.DataFrame(batch)
        user_rows, item_rows = axes.rows(table)
        sizes += np.bincount(user_rows, minlength=len(sizes))
        items.append(item_rows.astype(np.int32))
        weights.append(table["positive_weight"].to_numpy())
    return Pools(np.concatenate([[0], sizes.cumsum()]), np.concatenate(items), np.concatenate(weights))


def mean_relatedness(likes: Matrix, pools: Rows, factors: Floats) -> Floats:
    """For users x pool items: the mean over the user's likes of a dot product that is cut off at 0."""
    relatedness, counts = np.zeros(pools.shape, np.float32), np.diff(likes.indptr)
    for count in np.unique(counts[counts > 0]):  # users with equally many likes make one batched product
        users = np.flatnonzero(counts == count)
        liked = likes.indices[likes.indptr[users, None] + np.arange(count)]
        products = factors[liked] @ factors[pools[users]].mT
        relatedness[users] = products.clip(0, 1).mean(axis=1)
    return relatedness


def _pool_tables(
    reviews: pl.DataFrame, items: pl.DataFrame, factors: Floats, settings: NegativesSettings
) -> Iterator[pl.DataFrame]:
    axes, random = Axes.of(reviews, items), np.random.default_rng(settings.seed)
    likes, reviewed = axes.likes(reviews), axes.reviewed(reviews)
    for block in blocks(len(axes.users), settings.pool * factors.shape[1]):
        pools = np.sort(random.integers(len(items), size=(block.stop - block.start, settings.pool)), axis=1)
        users = np.broadcast_to(np.arange(len(pools))[:, None], pools.shape)
        is_repeat = np.diff(pools, axis=1, prepend=-1) == 0
        is_reviewed = reviewed[block][users.ravel(), pools.ravel()].reshape(pools.shape) > 0
        kept = ~is_repeat & ~is_reviewed & (np.diff(likes[block].indptr) > 0)[:, None]
        weighted = settings.method == "weighted"
        weights = mean_relatedness(likes[block], pools, factors) if weighted else np.zeros(pools.shape, np.float32)
        yield pl.DataFrame(
            {
                "user_id": axes.users.gather(users[kept] + block.start),
                "item_id": items["item_id"].gather(pools[kept]),
                "positive_weight": weights[kept],
                "negative_weight": 1 - weights[kept],
            }
        )
