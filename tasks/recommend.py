from functools import lru_cache

import polars as pl

from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.serving.bundle import Bundle
from cup.serving.recommender import Recommender
from cup.tasks.stage_task import lake_task


@lake_task
def recommend_shard(lake: str, model: Artifact, users: pl.Series, k: int, only_items: list[str] | None) -> pl.DataFrame:
    """Every shard reads the same model, whatever is published meanwhile."""
    return _open(lake, model.model_dump_json()).recommend(users, k, only_items=only_items)


@lru_cache(maxsize=1)
def _open(lake: str, manifest: str) -> Recommender:
    """Once for each process, not for each shard."""
    return Recommender(Bundle(Lake(lake), Artifact.model_validate_json(manifest)))
