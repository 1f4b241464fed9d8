from dataclasses import asdict

import polars as pl

from cup.pipeline.job import Job
from cup.profiles.items import item_texts
from cup.ranking.pairs import Axes
from cup.tasks.stage_task import stage_task
from cup.training.negatives import read_pools
from cup.training.token_states import CachedEncoder


@stage_task
def train(job: Job) -> None:
    """Trains the towers, and stores their weights and every user's and item's vector."""
    # Imported here so that a run with nothing to train does not load torch.
    from safetensors.torch import load_file, save_file

    from cup.model.reader import Texts
    from cup.training.fit import Lessons, fit, profile_texts

    reviews, items, profiles = job.table("reviews"), job.table("items"), job.table("profiles")
    axes, cached = Axes.of(reviews, items), CachedEncoder(job.lake, job.checkpoint(), job.settings)
    lessons = Lessons(
        axes,
        reviews,
        profile_texts(profiles, cached.states("users", profiles["text"].to_list())),
        Texts.one_each(cached.states("items", item_texts(items).to_list())),
        read_pools(job.path("negatives"), axes),
        job.table("validation") if job.has("validation") else None,
    )
    start = load_file(job.path("start", "towers.safetensors")) if job.has("start") else None
    fitted = fit(cached.encoder, lessons, job.settings, start)
    save_file(fitted.weights, job.out.folder / "towers.safetensors")
    fitted.users.save(job.out.folder / "user_vectors.safetensors")
    fitted.items.save(job.out.folder / "item_vectors.safetensors")
    job.out.write("history", pl.DataFrame([asdict(epoch) for epoch in fitted.history]))
