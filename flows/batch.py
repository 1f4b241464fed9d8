"""Recommendations for every user, in shards."""

from pathlib import Path

import polars as pl
from prefect import flow

from cup.export import check_destination, write_table
from cup.flows.deployed import lasting, lasting_lake
from cup.lake.lease import running
from cup.lake.published import published_model
from cup.pipeline.run import last_run
from cup.serving.bundle import Bundle
from cup.serving.stored_lists import store_lists
from cup.tasks.recommend import recommend_shard
from cup.tasks.shards import spread
from cup.tasks.stage_task import announce

USERS_PER_SHARD = 50_000


@flow(name="cup-recommend", persist_result=False)
def recommend(lake: str, k: int = 10, out: str | None = None, only_items: list[str] | None = None) -> None:
    """Writes the published model's top k for every user.

    Args:
        lake: An absolute path, or an s3:// URL.
        k: Items per user.
        out: A file on the worker. Unset, recommendations.parquet in the lake.
        only_items: Choose among these item ids, such as those in stock.
    """
    store = lasting_lake(lake)
    if out:
        check_destination(Path(lasting(out)))
    with running(store.storage):
        model = published_model(store)
        users = Bundle(store, model).users
        shards = [
            {"lake": lake, "model": model, "users": part["user_id"], "k": k, "only_items": only_items}
            for part in users.to_frame("user_id").iter_slices(USERS_PER_SHARD)
        ]
        lists = pl.concat(spread(recommend_shard, shards, last_run(store).settings.compute.dask_scheduler))
    if out:
        write_table(lists, Path(out))
    else:
        out = store_lists(store, lists)
    announce(f"Wrote {len(lists):,} recommendations to {out}.")
