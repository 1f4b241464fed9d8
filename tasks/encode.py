import polars as pl

from cup.lake.lake import Lake
from cup.lake.text_cache import cite
from cup.pipeline.job import Job
from cup.pipeline.run import Run
from cup.profiles.items import item_texts
from cup.tasks.shards import spread
from cup.tasks.stage_task import lake_task, stage_task
from cup.training.token_states import CachedEncoder

TEXTS_PER_SHARD = 1024


@stage_task
def encode(job: Job) -> None:
    """Runs the frozen layers on every text that the cache lacks."""
    encoder = CachedEncoder(job.lake, job.checkpoint(), job.settings)
    items = item_texts(job.table("items")).to_frame()
    texts = {
        "users": job.table("profiles").select("text", "tokens").unique("text"),
        "items": items.select("text", tokens=job.settings.encode.item_tokens).unique("text"),
    }
    missing = {
        # Texts of like length share a shard, so that its batches need little padding.
        side: table.filter(pl.col("text").is_in(encoder.caches[side].missing(table["text"]))).sort("tokens", "text")
        for side, table in texts.items()
    }
    encoder.check_room(*(sum(int(t["tokens"].cast(pl.Int64).sum()) for t in of.values()) for of in (texts, missing)))
    shards = [
        {"lake": job.lake.location, "run": job.run, "side": side, "texts": part["text"]}
        for side, table in missing.items()
        for part in table.iter_slices(TEXTS_PER_SHARD)
    ]
    job.out.details["texts_encoded"] = sum(spread(encode_shard, shards, job.settings.compute.dask_scheduler))
    cite(encoder.caches.values(), job.out)


@lake_task
def encode_shard(lake: str, run: Run, side: str, texts: pl.Series) -> int:
    encoder = CachedEncoder(Lake(lake), run.checkpoint(), run.settings)
    encoder.caches[side].store(encoder.encode(side, texts.to_list()))
    return len(texts)
