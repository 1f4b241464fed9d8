from collections.abc import Iterator

from cup.lake.lake import Lake
from cup.model.tokenizer import load_tokenizer
from cup.pipeline.job import Job
from cup.pipeline.run import Run
from cup.profiles.build import METHODS
from cup.profiles.portable import checked_table
from cup.profiles.refresh import refresh_profiles
from cup.profiles.shards import Made, Shard
from cup.profiles.workshop import Workshop
from cup.tasks.shards import spread
from cup.tasks.stage_task import lake_task, stage_task


@stage_task
def profiles(job: Job) -> None:
    """Boils each user's reviews down to a profile, unless the last run has."""
    settings = job.settings.profiles

    def build(shards: list[Shard]) -> Iterator[Made]:
        # A remote method stays here, where its key is and where its estimate can be read.
        scheduler = None if METHODS[settings.method].remote else job.settings.compute.dask_scheduler
        shared = {"lake": job.lake.location, "run": job.run}
        return spread(profiles_shard, [shared | {"shard": shard} for shard in shards], scheduler)

    recipe = job.run.recipe(job.step, job.upstream)
    checked_table(settings, job.run.revisions)
    refresh_profiles(job.lake, recipe, job.table("reviews"), job.table("items"), settings, build, job.out)


@lake_task
def profiles_shard(lake: str, run: Run, shard: Shard) -> Made:
    tokenizer = load_tokenizer(run.checkpoint().folder)
    return shard.build(run.settings.profiles, tokenizer, Workshop(Lake(lake), run.revisions))
