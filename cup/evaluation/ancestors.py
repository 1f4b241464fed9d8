"""Keeps a warm run from being examined on what the models before it have learned."""

import polars as pl
import xxhash

from cup.evaluation.split import IN_TRAINING, TRAIN, VALIDATION, item_groups
from cup.settings.split import SplitSettings

LEARNED = pl.Schema({"pair": pl.UInt64(), "trained": pl.Boolean()})
"""The hashed pairs that a model or any ancestor was trained or, if not `trained`, validated on."""


def honour_ancestors(
    split: pl.DataFrame, learned: pl.DataFrame | None, items: pl.DataFrame, settings: SplitSettings
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The split, with no pair further from training than it ever was, and what has been learned after this run."""
    learned = LEARNED.to_frame() if learned is None else learned
    names = split["user_id"] + "\0" + split["item_id"]
    rows = split.with_columns(
        pair=pl.Series([xxhash.xxh3_64_intdigest(name.encode()) for name in names], dtype=pl.UInt64)
    )
    if len(learned):
        rows = _move_back(rows.join(learned, on="pair", how="left", maintain_order="left"), items, settings)
    today = rows.filter(pl.col("part") != "test").select("pair", trained=IN_TRAINING & ~pl.col("withheld"))
    return rows.select(split.columns), pl.concat([learned, today]).group_by("pair").max().sort("pair")


def _move_back(rows: pl.DataFrame, items: pl.DataFrame, settings: SplitSettings) -> pl.DataFrame:
    groups = item_groups(items, settings).select("item_id", "work_id", "author")
    rows = rows.join(groups, on="item_id", maintain_order="left")
    # An item that was trained on can no longer stand in for a new one.
    rows = rows.with_columns(withheld=pl.col("withheld") & ~pl.col("trained").any().over("work_id"))
    together = ("user_id", "withheld", "author" if settings.method.startswith("author") else "work_id")
    return rows.with_columns(
        part=pl.when(pl.col("trained").any().over(together))
        .then(TRAIN)
        .when((pl.col("part") == "test") & pl.col("trained").is_not_null().any().over(together))
        .then(VALIDATION)
        .otherwise("part")
    )
