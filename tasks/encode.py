import polars as pl

from cup.hashing import hash_text
from cup.pipeline.job import Job
from cup.profiles.items import item_texts
from cup.tasks.stage_task import stage_task
from cup.training.token_states import CachedEncoder


@stage_task
def encode(job: Job) -> None:
    """Runs the frozen layers on every text that the cache lacks."""
    encoder = CachedEncoder(job.lake, job.checkpoint(), job.settings)
    texts = {"users": job.table("profiles")["text"].to_list(), "items": item_texts(job.table("items")).to_list()}
    for side, of_side in texts.items():
        encoder.store(side, of_side)
    listed = [(side, hash_text(text)) for side, of_side in texts.items() for text in of_side]
    job.out.write("texts", pl.DataFrame(listed, ["side", "hash"], orient="row"))
    job.out.needs = [shard for cache in encoder.caches.values() for shard in cache.used.values()]
    job.out.details["texts_encoded"] = sum(cache.computed for cache in encoder.caches.values())
