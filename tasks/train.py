import shutil
from functools import partial

import polars as pl

from cup.model.readings import READINGS
from cup.pipeline.job import Job
from cup.pipeline.steps import REFIT
from cup.profiles.items import item_texts
from cup.ranking.pairs import Axes
from cup.tasks.stage_task import stage_task
from cup.training.negatives import read_pools
from cup.training.token_states import CachedEncoder


@stage_task
def train(job: Job) -> None:
    """Trains the model, and stores its weights and every user's and item's vector."""
    # Imported here so that a run with nothing to train does not load torch.
    from cup.training.lessons import Lessons, people_of
    from cup.training.models import MODELS

    reviews, items, profiles = job.table("reviews"), job.table("items"), job.table("profiles")
    axes, cached = Axes.of(reviews, items), CachedEncoder(job.lake, job.checkpoint(), job.settings)
    lessons = Lessons(
        cached.encoder,
        axes,
        people_of(axes, reviews, profiles, cached.texts("users", profiles["text"].to_list())),
        cached.texts("items", item_texts(items).to_list()),
        read_pools(job.path("negatives"), axes),
        job.table("validation") if job.has("validation") else None,
    )
    savepoints = job.lake.savepoints / job.run.recipe(job.step, job.upstream).ref.key
    start = partial(job.path, "start") if job.has("start") else None
    fitted = MODELS[job.settings.train.model].fit(lessons, job.settings, start, savepoints)
    fitted.model.save(job.out.folder)
    if job.step.name.startswith(REFIT):  # no model starts from it
        (job.out.folder / READINGS).unlink(missing_ok=True)
    fitted.model.users(lessons.people, items, fitted.items).save(job.out.folder / "user_vectors.safetensors")
    fitted.items.save(job.out.folder / "item_vectors.safetensors")
    job.out.write("history", pl.DataFrame(fitted.history, schema_overrides={"validation": pl.Float64}))
    job.out.details.update(fitted.details)
    shutil.rmtree(savepoints, ignore_errors=True)
